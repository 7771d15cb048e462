#include "driver/engine/fast/code_cache.h"

#include <string.h>

#include "driver/engine/fast/arena.h"
#include "driver/engine/fast/emit.h"
#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/shared.h"
#include "driver/engine/fast/translate.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/syscalls/syscalls.h"
#include "driver/util/host_facts.h"

/* Waking up for a request costs as much as translating several blocks that are never run. */
enum {
    BLOCKS_AHEAD = 6,
    FLAVORS = FLAVOR_SILENT + 1,
    BLOCK_MAX_BYTES = BLOCK_MAX_LENGTH * INSTRUCTION_MAX_BYTES
};

typedef struct Link {
    Exit exit;
    struct Link *next;
} Link;

/* One address in one flavor. */
typedef struct {
    Translation *translation; /* or NULL */
    Link *links;              /* the jumps that lead there */
} Spot;

struct Cache {
    Trace *trace;
    Arena *arena;
    GHashTable *spots[FLAVORS]; /* address → Spot */
    GPtrArray *translations;    /* by their place in the arena */
    GHashTable *modules;        /* those with a translation */
    GPtrArray *blocks;          /* by id */
    GPtrArray *counted;
    bool stamps;
};

static void free_spot(void *data)
{
    Spot *spot = data;
    for (Link *link; (link = spot->links); g_free(link))
        spot->links = link->next;
    g_free(spot);
}

Cache *cache_new(Trace *trace, Arena *arena)
{
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){trace,
                     arena,
                     .translations = g_ptr_array_new_with_free_func(g_free),
                     .modules = g_hash_table_new(NULL, NULL),
                     .blocks = g_ptr_array_new(),
                     .counted = g_ptr_array_new()};
    for (size_t i = 0; i < FLAVORS; i++)
        cache->spots[i] = g_hash_table_new_full(NULL, NULL, NULL, free_spot);
    return cache;
}

void cache_free(Cache *cache)
{
    for (size_t i = 0; i < FLAVORS; i++)
        g_hash_table_unref(cache->spots[i]);
    g_ptr_array_unref(cache->translations);
    g_hash_table_unref(cache->modules);
    g_ptr_array_unref(cache->blocks);
    g_ptr_array_unref(cache->counted);
    g_free(cache);
}

const BasicBlock *const *cache_blocks(const Cache *cache)
{
    return (const BasicBlock *const *)cache->blocks->pdata;
}

void cache_name_block(Cache *cache, const BasicBlock *block)
{
    if (block->id >= cache->blocks->len)
        g_ptr_array_set_size(cache->blocks, (int)block->id + 1);
    cache->blocks->pdata[block->id] = (void *)block;
}

const GPtrArray *cache_counted(const Cache *cache)
{
    return cache->counted;
}

static Spot *spot_at(Cache *cache, uint64_t address, Flavor flavor)
{
    Spot *spot = g_hash_table_lookup(cache->spots[flavor], GSIZE_TO_POINTER(address));
    if (!spot) {
        spot = g_new0(Spot, 1);
        g_hash_table_insert(cache->spots[flavor], GSIZE_TO_POINTER(address), spot);
    }
    return spot;
}

static void aim(const Spot *spot, const Link *link)
{
    jump_aim(link->exit.jump, spot->translation ? spot->translation->entry : link->exit.stub);
}

static void settle_spot(Spot *spot, Translation *translation)
{
    spot->translation = translation;
    for (const Link *link = spot->links; link; link = link->next)
        aim(spot, link);
}

/* Whether the status flags are overwritten before anything can read them. */
static bool flags_are_dead(const Cache *cache, uint64_t address)
{
    Image *image = cache->trace->image;
    const BasicBlock *block = image_is_fixed(image, address) ? image_block(image, address) : NULL;
    for (uint32_t i = 0; block && i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        if (instruction->reads & REGISTER_BIT(X86_FLAGS))
            return false;
        if (instruction->overwrites & REGISTER_BIT(X86_FLAGS))
            return true;
    }
    return false;
}

static void use_counters(Cache *cache, Recipe *recipe)
{
    const Site *last = block_last(recipe->block);
    const Flow flow = last->instruction.flow;
    recipe->logging = LOG_COUNTER;
    recipe->counter = 2 * cache->counted->len;
    g_ptr_array_add(cache->counted, (void *)recipe->block);
    if (flow == FLOW_RETURN || last->instruction.indirect)
        return;
    const bool jumps = flow == FLOW_JUMP || flow == FLOW_CALL;
    recipe->dead_flags = flags_are_dead(cache, jumps ? site_target(last) : site_next(last));
    if (flow == FLOW_BRANCH)
        recipe->dead_flags |= flags_are_dead(cache, site_target(last)) << 1;
}

static void choose_block(Cache *cache, Recipe *recipe, const BasicBlock *block)
{
    const Trace *trace = cache->trace;
    const bool counts = recipe->flavor == FLAVOR_COUNTED;
    const bool totals = cache->arena->shared->wants_totals && !block->irregular &&
                        block->sites[0]->instruction.flow != FLOW_SYSCALL &&
                        cache->counted->len < COUNTERS / 2;
    const uint32_t length = translate_length(block, counts && !totals, recipe->addresses);
    if (length == 0)
        return;
    recipe->block = code_slice(trace->code, block, 0, length);
    for (uint32_t i = 0; recipe->is_guarded && i < length; i++)
        if (target_has_trap_byte(trace->target, block->sites[i]->address))
            recipe->breakpoints |= UINT64_C(1) << i;
    if (counts && totals) {
        use_counters(cache, recipe);
    } else if (counts) {
        recipe->logging = LOG_RECORD;
        cache_name_block(cache, recipe->block);
    }
}

static bool is_system_call(const Recipe *recipe)
{
    return recipe->block && recipe->block->sites[0]->instruction.flow == FLOW_SYSCALL;
}

static Opening choose_opening(const Cache *cache, const Recipe *recipe)
{
    const Hook *hook = hooks_find(cache->trace, recipe->address);
    const Idiom idiom =
        recipe->block ? image_idiom_at(cache->trace->image, recipe->address) : IDIOM_NONE;
    if ((hook && hook_needs_stop(hook)) || idiom == IDIOM_SWITCH)
        return OPENING_TRAP;
    if (idiom == IDIOM_STACK_CALL ||
        (idiom == IDIOM_STACK_JUMP && switches_watch_jumps(cache->trace))) {
        Value value = arena_look_up(cache->arena, TOPIC_HOOK, recipe->address);
        value.hook.is_stack_call = idiom == IDIOM_STACK_CALL;
        value.hook.is_stack_jump = idiom == IDIOM_STACK_JUMP;
        arena_publish(cache->arena, TOPIC_HOOK, recipe->address, value);
        return OPENING_HOOK;
    }
    if (hook && (hook->allocator || (hook->enters && recipe->flavor != FLAVOR_COUNTED)))
        return OPENING_HOOK;
    if (recipe->address == recipe->section.arming && recipe->logging == LOG_RECORD)
        return OPENING_SECTION;
    return is_system_call(recipe) ? OPENING_SYSTEM_CALL : OPENING_NONE;
}

/* A jump into data has to fault, which stepping sees to; and a guard has to read the code. */
static bool can_guard(const Cache *cache, uint64_t address, GPid task)
{
    g_autoptr(GArray) mappings = procfs_mappings(task);
    const Mapping *mapping = procfs_mapping_at(mappings, address);
    if (!mapping || !mapping->executable || !mapping->readable)
        return false;
    syscalls_watch_code(cache->trace, (CodeRange){mapping->start, mapping->end});
    return true;
}

static Recipe make_recipe(Cache *cache, uint64_t address, Flavor flavor, GPid task)
{
    const Trace *trace = cache->trace;
    Recipe recipe = {address, .flavor = (uint8_t)flavor,
                     .addresses = code_has_addresses(trace->code), .is_stamped = cache->stamps,
                     .is_guarded = !image_is_fixed(trace->image, address)};
    const Module *module = image_module_at(trace->image, address);
    g_hash_table_add(cache->modules, (void *)module);
    const Hook *hook = hooks_find(trace, address);
    if ((module->is_vdso || (hook && hook->binds)) && flavor == FLAVOR_COUNTED) {
        arena_publish(cache->arena, TOPIC_HOOK, address,
                      (Value){.hook = {.is_vdso = module->is_vdso, .binds = !module->is_vdso}});
        recipe.opening = OPENING_HOOK;
        return recipe;
    }
    const BasicBlock *block = !recipe.is_guarded || can_guard(cache, address, task)
                                  ? image_block(trace->image, address)
                                  : NULL;
    if (block)
        choose_block(cache, &recipe, block);
    const CriticalSection *section = image_section_at(trace->image, address);
    if (section)
        recipe.section = *section;
    if (section && block &&
        (!recipe.block || block->sites[0]->instruction.reads >> X86_GS_BASE & 1 ||
         section->arming == section->start)) {
        g_autofree char *place = image_describe(trace->image, address);
        target_fail(
            trace->target,
            "the fast engine cannot run '%s' in the restartable sequence in %s; use --engine step",
            block->sites[0]->instruction.text, place);
    }
    recipe.opening = (uint8_t)choose_opening(cache, &recipe);
    return recipe;
}

/* Appends the addresses that are likely to be needed next. */
static bool make(Cache *cache, uint64_t address, Flavor flavor, GPid task, GArray *next)
{
    Arena *arena = cache->arena;
    Recipe recipe = make_recipe(cache, address, flavor, task);
    if (!arena_has_room(arena, TRANSLATION_MAX_BYTES))
        return false;
    recipe.start = arena->space.address;
    const Copy copy = translate(&recipe, arena->space.bytes);
    space_use(&arena->space, copy.end - recipe.start);
    Translation *translation = g_new(Translation, 1);
    *translation = (Translation){recipe, copy.entry, copy.body, copy.end};
    g_ptr_array_add(cache->translations, translation);

    for (uint32_t i = 0; i < copy.exit_count; i++) {
        Spot *target = spot_at(cache, copy.exits[i].target, flavor);
        target->links = g_memdup2(&(Link){copy.exits[i], target->links}, sizeof(Link));
        aim(target, target->links);
        g_array_append_val(next, copy.exits[i].target);
    }
    if (recipe.block && block_last(recipe.block)->instruction.flow == FLOW_CALL)
        g_array_append_vals(next, &(uint64_t){site_next(block_last(recipe.block))}, 1);
    settle_spot(spot_at(cache, address, flavor), translation);
    arena_publish(
        arena, flavor, address,
        (Value){.translation = {(uint32_t)(copy.pad - ARENA_CODE), (uint8_t)(copy.entry - copy.pad),
                                (uint8_t)(copy.body - copy.pad), is_system_call(&recipe)}});
    return true;
}

const Translation *cache_translate(Cache *cache, uint64_t address, Flavor flavor, GPid task)
{
    const Spot *spot = spot_at(cache, address, flavor);
    if (spot->translation)
        return spot->translation;
    g_autoptr(GArray) next = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const Image *image = cache->trace->image;
    bool sound = make(cache, address, flavor, task, next);
    for (uint32_t i = 0, made = 0; sound && i < next->len; i++) {
        const uint64_t ahead = g_array_index(next, uint64_t, i);
        /* A restartable sequence aborts where a copy is missing. */
        const bool is_due = section_contains(image_section_at(image, ahead), ahead) ||
                            (made < BLOCKS_AHEAD && image_is_fixed(image, ahead));
        if (!is_due || spot_at(cache, ahead, flavor)->translation)
            continue;
        sound = make(cache, ahead, flavor, task, next);
        made++;
    }
    return spot->translation;
}

static int compare_place(const void *address, const void *element)
{
    const Translation *translation = *(Translation *const *)element;
    const uint64_t at = *(const uint64_t *)address;
    return (at >= translation->end) - (at < translation->recipe.start);
}

const Translation *cache_holding(const Cache *cache, uint64_t address)
{
    const GPtrArray *all = cache->translations;
    Translation **found =
        all->len ? bsearch(&address, all->pdata, all->len, sizeof(void *), compare_place) : NULL;
    return found ? *found : NULL;
}

static void drop(Cache *cache, uint64_t address, Flavor flavor, uint64_t after)
{
    Spot *spot = g_hash_table_lookup(cache->spots[flavor], GSIZE_TO_POINTER(address));
    const Recipe *recipe = spot && spot->translation ? &spot->translation->recipe : NULL;
    if (recipe && (recipe->block ? site_next(block_last(recipe->block)) : address + 1) <= after)
        return;
    if (recipe) {
        settle_spot(spot, NULL);
        arena_publish(cache->arena, flavor, address, (Value){0});
    }
    /* Even if it is gone: a thread may have put it back there as it was being dropped. */
    if (spot)
        SHARED_STORE(cache->arena->shared->jump_tables[flavor][address % JUMP_TABLE_SIZE],
                     runtime_address(runtime_miss));
}

void cache_forget(Cache *cache, uint64_t start, uint64_t end)
{
    const uint64_t reach = BLOCK_MAX_BYTES;
    if (end - start > reach) {
        for (uint32_t i = 0; i < cache->translations->len; i++) {
            const Recipe *recipe = &((const Translation *)cache->translations->pdata[i])->recipe;
            if (recipe->address + reach >= start && recipe->address < end)
                drop(cache, recipe->address, recipe->flavor, start);
        }
    } else if (g_hash_table_contains(cache->modules, image_module_at(cache->trace->image, start))) {
        for (uint64_t address = start - MIN(start, reach); address < end; address++)
            for (Flavor flavor = 0; flavor < (Flavor)FLAVORS; flavor++)
                drop(cache, address, flavor, start);
    }
}

void cache_order_threads(Cache *cache)
{
    if (!cache->stamps && cache->trace->options->heap) {
        cache->stamps = true;
        cache_forget(cache, 0, UINT64_MAX);
    }
}

/* `pages` keeps what has been read, by page number. Each entry reaches on into the next page. */
static bool is_stale(Target *target, GHashTable *pages, const BasicBlock *block)
{
    const uint64_t number = block->sites[0]->address / MACHINE_PAGE;
    GByteArray *page = g_hash_table_lookup(pages, GSIZE_TO_POINTER(number));
    if (!page) {
        page = g_byte_array_set_size(g_byte_array_new(), MACHINE_PAGE + BLOCK_MAX_BYTES);
        g_byte_array_set_size(
            page, (guint)target_read(target, number * MACHINE_PAGE, page->data, page->len));
        g_hash_table_insert(pages, GSIZE_TO_POINTER(number), page);
    }
    for (uint32_t i = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        const uint64_t at = block->sites[i]->address - number * MACHINE_PAGE;
        if (at + instruction->length <= page->len &&
            memcmp(page->data + at, instruction->bytes, instruction->length) != 0)
            return true;
    }
    return false;
}

uint64_t cache_find_stale(Cache *cache)
{
    g_autoptr(GHashTable) pages =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
    for (uint32_t i = 0; i < cache->translations->len; i++) {
        const Translation *translation = cache->translations->pdata[i];
        const Recipe *recipe = &translation->recipe;
        if (recipe->block && !recipe->is_guarded &&
            is_stale(cache->trace->target, pages, recipe->block) &&
            spot_at(cache, recipe->address, recipe->flavor)->translation == translation)
            return recipe->address;
    }
    return 0;
}
