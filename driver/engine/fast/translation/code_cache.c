#include "driver/engine/fast/translation/code_cache.h"

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/translate.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/breakpoints.h"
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
#include "driver/util/address_table.h"
#include "driver/util/compare.h"
#include "driver/util/slabs.h"

enum {
    BLOCKS_AHEAD = 24, /* Code that is further from a request is too unlikely to run. */
    TRANSLATED_MODES = FAST_FOLLOWED + 1,
    BLOCK_MAX_BYTES = BLOCK_MAX_LENGTH * INSTRUCTION_MAX_BYTES
};

typedef struct IncomingJump {
    TranslationExit exit;
    struct IncomingJump *next;
} IncomingJump;

/* What the cache knows of one address in one mode. */
typedef struct {
    Translation *translation; /* This is NULL while the address has no translation. */
    IncomingJump *incoming;   /* The exits of other translations that lead here. */
} CodeCacheEntry;

struct CodeCache {
    Trace *trace;
    Arena *arena;
    AddressTable *entries[TRANSLATED_MODES]; /* address → CodeCacheEntry */
    GPtrArray *translations; /* Every Translation, in the order of their addresses. */
    GHashTable *modules;     /* The Modules that have a translation. */
    GPtrArray *blocks;       /* See code_cache_blocks(). */
    GPtrArray *counted;
    Slabs slabs; /* It holds the entries, their incoming jumps, and the Translations. */
    bool stamps;
    /* The code that may follow the last request, nearest first. */
    struct {
        GArray *addresses;
        uint32_t next, made;
        FastMode mode;
    } ahead;
};

CodeCache *code_cache_new(Trace *trace, Arena *arena)
{
    CodeCache *cache = g_new(CodeCache, 1);
    *cache = (CodeCache){trace,
                         arena,
                         .translations = g_ptr_array_new(),
                         .modules = g_hash_table_new(NULL, NULL),
                         .blocks = g_ptr_array_new(),
                         .counted = g_ptr_array_new(),
                         .ahead.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    for (size_t i = 0; i < TRANSLATED_MODES; i++)
        cache->entries[i] = address_table_new();
    return cache;
}

void code_cache_free(CodeCache *cache)
{
    for (size_t i = 0; i < TRANSLATED_MODES; i++)
        address_table_free(cache->entries[i]);
    g_ptr_array_unref(cache->translations);
    g_hash_table_unref(cache->modules);
    g_ptr_array_unref(cache->blocks);
    g_ptr_array_unref(cache->counted);
    g_array_unref(cache->ahead.addresses);
    slabs_clear(&cache->slabs);
    g_free(cache);
}

const BasicBlock *const *code_cache_blocks(const CodeCache *cache)
{
    return (const BasicBlock *const *)cache->blocks->pdata;
}

void code_cache_name_block(CodeCache *cache, const BasicBlock *block)
{
    if (block->id >= cache->blocks->len)
        g_ptr_array_set_size(cache->blocks, (int)block->id + 1);
    cache->blocks->pdata[block->id] = (void *)block;
}

const GPtrArray *code_cache_counted(const CodeCache *cache)
{
    return cache->counted;
}

static CodeCacheEntry *entry_at(CodeCache *cache, uint64_t address, FastMode mode)
{
    CodeCacheEntry *entry = address_table_get(cache->entries[mode], address);
    if (!entry) {
        entry = slabs_take(&cache->slabs, sizeof *entry);
        address_table_set(cache->entries[mode], address, entry);
    }
    return entry;
}

static void link_jump(const CodeCacheEntry *entry, const IncomingJump *incoming)
{
    jump_aim(incoming->exit.jump,
             entry->translation ? entry->translation->entry : incoming->exit.stub);
}

static void set_translation(CodeCacheEntry *entry, Translation *translation)
{
    entry->translation = translation;
    for (const IncomingJump *incoming = entry->incoming; incoming; incoming = incoming->next)
        link_jump(entry, incoming);
}

static void use_counters(CodeCache *cache, TranslationSpec *spec)
{
    const Site *last = block_last(spec->block);
    const Flow flow = last->instruction.flow;
    spec->logging = LOG_COUNTER;
    spec->counter = 2 * cache->counted->len;
    g_ptr_array_add(cache->counted, (void *)spec->block);
    if (flow == FLOW_RETURN || last->instruction.indirect)
        return;
    Image *image = cache->trace->image;
    const bool jumps = flow == FLOW_JUMP || flow == FLOW_CALL;
    spec->dead_flags = image_flags_are_dead(image, jumps ? site_target(last) : site_next(last));
    if (flow == FLOW_BRANCH)
        spec->dead_flags |= image_flags_are_dead(image, site_target(last)) << 1;
}

static void choose_block(CodeCache *cache, TranslationSpec *spec, const BasicBlock *block)
{
    const Trace *trace = cache->trace;
    const bool counts = spec->mode == FAST_COUNTED;
    const bool totals = cache->arena->shared->wants_totals && !block->irregular &&
                        block->sites[0]->instruction.flow != FLOW_SYSCALL &&
                        cache->counted->len < COUNTERS / 2;
    const uint32_t length = translate_length(block, counts && !totals, spec->addresses);
    if (length == 0)
        return;
    spec->block = code_slice(trace->code, block, 0, length);
    for (uint32_t i = 0; spec->is_guarded && i < length; i++)
        if (target_has_trap_byte(trace->target, block->sites[i]->address))
            spec->breakpoints |= UINT64_C(1) << i;
    if (counts && totals) {
        use_counters(cache, spec);
    } else if (counts) {
        spec->logging = LOG_RECORD;
        code_cache_name_block(cache, spec->block);
    }
}

static bool is_system_call(const TranslationSpec *spec)
{
    return spec->block && spec->block->sites[0]->instruction.flow == FLOW_SYSCALL;
}

static Prologue choose_prologue(const CodeCache *cache, const TranslationSpec *spec)
{
    const Hook *hook = hooks_find(cache->trace, spec->address);
    const Idiom idiom =
        spec->block ? image_idiom_at(cache->trace->image, spec->address) : IDIOM_NONE;
    if ((hook && hook_needs_stop(hook)) || idiom == IDIOM_SWITCH)
        return PROLOGUE_TRAP;
    if (idiom == IDIOM_STACK_CALL ||
        (idiom == IDIOM_STACK_JUMP && switches_watch_jumps(cache->trace))) {
        DirectoryValue value = arena_look_up(cache->arena, TOPIC_HOOK, spec->address);
        value.hook.is_stack_call = idiom == IDIOM_STACK_CALL;
        value.hook.is_stack_jump = idiom == IDIOM_STACK_JUMP;
        arena_publish(cache->arena, TOPIC_HOOK, spec->address, value);
        return PROLOGUE_HOOK;
    }
    if (hook && (hook->allocator || (hook->enters && spec->mode != FAST_COUNTED)))
        return PROLOGUE_HOOK;
    if (spec->address == spec->section.arming && spec->logging == LOG_RECORD)
        return PROLOGUE_SECTION;
    return is_system_call(spec) ? PROLOGUE_SYSTEM_CALL : PROLOGUE_NONE;
}

/* Returns whether writable or anonymous code can be translated. It must be readable, for the guard,
 * and executable: a jump into data has to fault, which it does when it is stepped. */
static bool can_guard(const CodeCache *cache, uint64_t address, GPid task)
{
    Mapping mapping;
    if (!procfs_find_mapping(task, address, &mapping))
        return false;
    g_free(mapping.path);
    if (!mapping.executable || !mapping.readable)
        return false;
    syscalls_watch_code(cache->trace, (CodeRange){mapping.start, mapping.end});
    return true;
}

/* `block` is NULL if the code cannot be read or guarded. */
static TranslationSpec make_spec(CodeCache *cache, uint64_t address, FastMode mode,
                                 const BasicBlock *block)
{
    const Trace *trace = cache->trace;
    TranslationSpec spec = {
        address, .mode = (uint8_t)mode, .addresses = code_has_addresses(trace->code),
        .is_stamped = cache->stamps, .is_guarded = !image_is_fixed(trace->image, address)};
    const Module *module = image_module_at(trace->image, address);
    g_hash_table_add(cache->modules, (void *)module);
    const Hook *hook = hooks_find(trace, address);
    if ((module->is_vdso || (hook && hook->binds)) && mode == FAST_COUNTED) {
        arena_publish(
            cache->arena, TOPIC_HOOK, address,
            (DirectoryValue){.hook = {.is_vdso = module->is_vdso, .binds = !module->is_vdso}});
        spec.prologue = PROLOGUE_HOOK;
        return spec;
    }
    if (block)
        choose_block(cache, &spec, block);
    const RseqSection *section = image_section_at(trace->image, address);
    if (section)
        spec.section = *section;
    if (section && block &&
        (!spec.block || block->sites[0]->instruction.reads >> X86_GS_BASE & 1 ||
         section->arming == section->start)) {
        g_autofree char *place = image_describe(trace->image, address);
        target_fail(
            trace->target,
            "the fast engine cannot run '%s' in the restartable sequence in %s; use --engine step",
            block->sites[0]->instruction.text, place);
    }
    spec.prologue = (uint8_t)choose_prologue(cache, &spec);
    return spec;
}

/* Translates one basic block, and notes the addresses that are likely to be needed next. */
static bool add_translation(CodeCache *cache, uint64_t address, FastMode mode,
                            const BasicBlock *block)
{
    GArray *next = cache->ahead.addresses;
    Arena *arena = cache->arena;
    TranslationSpec spec = make_spec(cache, address, mode, block);
    if (!arena_has_room(arena, TRANSLATION_MAX_BYTES))
        return false;
    spec.start = arena->space.address;
    const TranslationLayout layout = translate(&spec, arena->space.bytes);
    code_space_use(&arena->space, layout.end - spec.start);
    Translation *translation = slabs_take(&cache->slabs, sizeof *translation);
    *translation = (Translation){spec, layout.entry, layout.body, layout.end};
    g_ptr_array_add(cache->translations, translation);

    for (uint32_t i = 0; i < layout.exit_count; i++) {
        CodeCacheEntry *target = entry_at(cache, layout.exits[i].target, mode);
        IncomingJump *incoming = slabs_take(&cache->slabs, sizeof *incoming);
        *incoming = (IncomingJump){layout.exits[i], target->incoming};
        target->incoming = incoming;
        link_jump(target, target->incoming);
        g_array_append_val(next, layout.exits[i].target);
    }
    if (spec.block && block_last(spec.block)->instruction.flow == FLOW_CALL)
        g_array_append_vals(next, &(uint64_t){site_next(block_last(spec.block))}, 1);
    set_translation(entry_at(cache, address, mode), translation);
    arena_publish(arena, mode, address,
                  (DirectoryValue){.translation = {(uint32_t)(layout.pad - ARENA_CODE),
                                                   (uint8_t)(layout.entry - layout.pad),
                                                   (uint8_t)(layout.body - layout.pad),
                                                   is_system_call(&spec)}});
    return true;
}

static bool translate_now(CodeCache *cache, uint64_t address, FastMode mode, GPid task)
{
    Image *image = cache->trace->image;
    const bool is_usable = image_is_fixed(image, address) || can_guard(cache, address, task);
    return add_translation(cache, address, mode, is_usable ? image_block(image, address) : NULL);
}

const Translation *code_cache_translate(CodeCache *cache, uint64_t address, FastMode mode,
                                        GPid task)
{
    const CodeCacheEntry *entry = entry_at(cache, address, mode);
    if (entry->translation)
        return entry->translation;
    Image *image = cache->trace->image;
    /* Code can be changed unseen: through another mapping, or by a raw system call. */
    image_forget_reads(image);
    GArray *next = g_array_set_size(cache->ahead.addresses, 0);
    cache->ahead.next = cache->ahead.made = 0;
    cache->ahead.mode = mode;
    image_batch_reads(image, true);
    bool ok = translate_now(cache, address, mode, task);
    /* A missing translation would abort a restartable sequence, so all of one is translated. */
    for (uint32_t i = 0; ok && i < next->len; i++) {
        const uint64_t ahead = g_array_index(next, uint64_t, i);
        if (section_contains(image_section_at(image, ahead), ahead) &&
            !entry_at(cache, ahead, mode)->translation)
            ok = translate_now(cache, ahead, mode, task);
    }
    image_batch_reads(image, false);
    return entry->translation;
}

/* A restartable sequence is left for a request, since a running thread must not enter one that is
 * only partly translated. It is found as its first basic block is decoded. */
static bool try_translating(CodeCache *cache, uint64_t address, FastMode mode)
{
    Image *image = cache->trace->image;
    if (entry_at(cache, address, mode)->translation || !image_is_fixed(image, address))
        return false;
    const BasicBlock *block = image_block(image, address);
    return block && !image_section_at(image, address) &&
           add_translation(cache, address, mode, block);
}

bool code_cache_translate_ahead(CodeCache *cache)
{
    const GArray *addresses = cache->ahead.addresses;
    bool is_made = false;
    image_batch_reads(cache->trace->image, true);
    while (!is_made && cache->ahead.next < addresses->len && cache->ahead.made < BLOCKS_AHEAD)
        is_made = try_translating(cache, g_array_index(addresses, uint64_t, cache->ahead.next++),
                                  cache->ahead.mode);
    image_batch_reads(cache->trace->image, false);
    cache->ahead.made += is_made;
    return is_made;
}

void code_cache_note_stop(CodeCache *cache)
{
    g_array_set_size(cache->ahead.addresses, 0);
    image_forget_reads(cache->trace->image);
}

const Translation *code_cache_find(const CodeCache *cache, uint64_t address)
{
    const Translation *const *all = (const Translation *const *)cache->translations->pdata;
    const size_t count = cache->translations->len;
    const size_t index = PARTITION_POINT(i, count, all[i]->end <= address);
    return index < count && all[index]->spec.start <= address ? all[index] : NULL;
}

static void drop(CodeCache *cache, uint64_t address, FastMode mode, uint64_t after)
{
    CodeCacheEntry *entry = address_table_get(cache->entries[mode], address);
    const TranslationSpec *spec = entry && entry->translation ? &entry->translation->spec : NULL;
    if (spec && (spec->block ? site_next(block_last(spec->block)) : address + 1) <= after)
        return;
    if (spec) {
        set_translation(entry, NULL);
        arena_publish(cache->arena, mode, address, (DirectoryValue){0});
    }
    /* The jump table is reset even if the translation was gone already, because a thread may have
     * put it back there just as it was being dropped. */
    if (entry)
        SHARED_STORE(cache->arena->shared->jump_tables[mode][address % JUMP_TABLE_SIZE],
                     runtime_address(runtime_miss));
}

void code_cache_forget(CodeCache *cache, uint64_t start, uint64_t end)
{
    const uint64_t reach = BLOCK_MAX_BYTES;
    if (end - start > reach) {
        for (uint32_t i = 0; i < cache->translations->len; i++) {
            const TranslationSpec *spec =
                &((const Translation *)cache->translations->pdata[i])->spec;
            if (spec->address + reach >= start && spec->address < end)
                drop(cache, spec->address, spec->mode, start);
        }
    } else if (g_hash_table_contains(cache->modules, image_module_at(cache->trace->image, start))) {
        for (uint64_t address = start - MIN(start, reach); address < end; address++)
            for (FastMode mode = 0; mode < (FastMode)TRANSLATED_MODES; mode++)
                drop(cache, address, mode, start);
    }
}

void code_cache_order_threads(CodeCache *cache)
{
    if (!cache->stamps && cache->trace->options->heap) {
        cache->stamps = true;
        code_cache_forget(cache, 0, UINT64_MAX);
    }
}

uint64_t code_cache_find_stale(CodeCache *cache)
{
    image_forget_reads(cache->trace->image);
    for (uint32_t i = 0; i < cache->translations->len; i++) {
        const Translation *translation = cache->translations->pdata[i];
        const TranslationSpec *spec = &translation->spec;
        if (spec->block && !spec->is_guarded &&
            image_block_is_stale(cache->trace->image, spec->block) &&
            entry_at(cache, spec->address, spec->mode)->translation == translation)
            return spec->address;
    }
    return 0;
}
