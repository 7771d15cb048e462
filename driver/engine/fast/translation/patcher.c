#include "driver/engine/fast/translation/patcher.h"

#include <string.h>

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/byte_search.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/translate.h"
#include "driver/gdb/local/attaching.h"
#include "driver/gdb/local/patches.h"
#include "driver/gdb/memory.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"
#include "driver/util/host_facts.h"

enum {
    MAX_MOVED = 256, /* The most instructions that a trampoline takes over. */
    MAX_TRAMPOLINE = 64 + MAX_MOVED * 32,
    OPCODE_SHORT_JUMP = 0xeb,
};

/* Where a thread in a trampoline would be without it. */
typedef struct {
    uint64_t address, sp_shift;
} Resumption;

/* A displaced instruction is at `address` now, because of the patch at `entry`. */
typedef struct {
    uint64_t entry, address;
} Copy;

struct Patcher {
    Image *image;
    Decoder *decoder;
    Arena *arena;
    GHashTable *candidates; /* Module → GArray of JumpCandidate */
    GHashTable *pointers;   /* Module → the set from scan_pointers_past_entries() */
    /* These map the addresses of each trampoline's first and second instruction to its hook's
     * address. */
    GHashTable *trampolines, *calls;
    GHashTable *resumptions; /* address → Resumption, for the trampolines' other instructions */
    GHashTable *copies;      /* original address → Copy */
};

Patcher *patcher_new(Image *image, Decoder *decoder, Arena *arena)
{
    Patcher *patcher = g_new(Patcher, 1);
    *patcher =
        (Patcher){image,
                  decoder,
                  arena,
                  g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                  g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
                  g_hash_table_new(NULL, NULL),
                  g_hash_table_new(NULL, NULL),
                  g_hash_table_new_full(NULL, NULL, NULL, g_free),
                  g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return patcher;
}

void patcher_free(Patcher *patcher)
{
    g_hash_table_unref(patcher->candidates);
    g_hash_table_unref(patcher->pointers);
    g_hash_table_unref(patcher->trampolines);
    g_hash_table_unref(patcher->calls);
    g_hash_table_unref(patcher->resumptions);
    g_hash_table_unref(patcher->copies);
    g_free(patcher);
}

static bool is_inside_jump(uint64_t address, uint64_t entry)
{
    return address > entry && address < entry + JUMP_SIZE;
}

static const Function *function_at(const Module *module, uint64_t address)
{
    return binary_function_at(module->binary, address - module->bias);
}

/* Searches the bytes for opcodes, which takes a millisecond. Decoding a library would take a
 * second. */
static void find_long_jumps(const Patcher *patcher, const Module *module, const Segment *segment,
                            GArray *candidates)
{
    enum { CHUNK = 1 << 16 };
    uint8_t bytes[CHUNK + JUMP_SIZE + SCAN_PADDING] = {0};
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(JumpCandidate));
    for (uint64_t at = 0; at < segment->size; at += CHUNK) {
        const uint64_t start = module->bias + segment->address + at;
        /* Chunks overlap, so that each instruction lies wholly in one. */
        const size_t size = target_read(patcher->arena->target, start, bytes,
                                        MIN(segment->size - at, CHUNK + JUMP_SIZE));
        scan_long_jumps(bytes, size, start, g_array_set_size(found, 0));
        for (uint32_t i = 0; i < found->len; i++) {
            const JumpCandidate candidate = g_array_index(found, JumpCandidate, i);
            const Function *function = function_at(module, candidate.target);
            if (function && is_inside_jump(candidate.target, module->bias + function->address))
                g_array_append_val(candidates, candidate);
        }
    }
}

static GArray *find_candidates(Patcher *patcher, const Module *module, uint64_t entry)
{
    GArray *all = g_hash_table_lookup(patcher->candidates, module);
    if (!all) {
        all = g_array_new(FALSE, FALSE, sizeof(JumpCandidate));
        size_t count = 0;
        const Segment *segments = binary_segments(module->binary, &count);
        for (size_t i = 0; i < count; i++)
            if (segments[i].executable)
                find_long_jumps(patcher, module, &segments[i], all);
        g_hash_table_insert(patcher->candidates, (void *)module, all);
    }
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(JumpCandidate));
    for (uint32_t i = 0; i < all->len; i++)
        if (is_inside_jump(g_array_index(all, JumpCandidate, i).target, entry))
            g_array_append_val(candidates, g_array_index(all, JumpCandidate, i));

    uint8_t near[2 * (INT8_MAX + JUMP_SIZE)];
    uint64_t start = entry - sizeof near / 2;
    if (!image_is_fixed(patcher->image, start))
        start = entry & ~(uint64_t)4095;
    const size_t size = target_read(patcher->arena->target, start, near, sizeof near);
    for (size_t at = 0; at + 2 <= size; at++) {
        const JumpCandidate candidate = {start + at + 2,
                                         start + at + 2 + (uint64_t)(int8_t)near[at + 1]};
        if ((near[at] == OPCODE_SHORT_JUMP || (near[at] & 0xf0) == X86_JCC ||
             (near[at] & 0xfc) == X86_LOOPNE) &&
            is_inside_jump(candidate.target, entry))
            g_array_append_val(candidates, candidate);
    }
    return candidates;
}

/* Returns the Sites of the instructions that begin from `start` up to `end`. */
static GPtrArray *decode_range(Image *image, uint64_t start, uint64_t end)
{
    GPtrArray *sites = g_ptr_array_new();
    for (const BasicBlock *block; start < end && (block = image_block(image, start));) {
        for (uint32_t i = 0; i < block->length && start < end; i++) {
            g_ptr_array_add(sites, (void *)block->sites[i]);
            start = site_next(block->sites[i]);
        }
    }
    return sites;
}

static const Site *last_site(const GPtrArray *sites)
{
    return sites->len ? sites->pdata[sites->len - 1] : NULL;
}

static bool jumps_directly(const Site *site)
{
    const Flow flow = site->instruction.flow;
    return flow == FLOW_BRANCH || (flow == FLOW_JUMP && !site->instruction.indirect);
}

/* Returns whether the candidate is an instruction, or may be one, and not just bytes inside
 * others. */
static bool is_real(Image *image, const Module *module, const JumpCandidate *candidate)
{
    const Function *function = function_at(module, candidate->end - 1);
    if (!function)
        return true;
    g_autoptr(GPtrArray) sites =
        decode_range(image, module->bias + function->address, candidate->end);
    const Site *site = last_site(sites);
    return !site || site_target(site) == candidate->target;
}

/* Returns whether the patch may overwrite this instruction. One that may have to be stepped, or at
 * which a thread may have to be placed, needs its original bytes. */
static bool can_cover(const Site *site, uint64_t entry, const Function *function)
{
    const Instruction *instruction = &site->instruction;
    if (site->function != function)
        return !site->function &&
               (instruction->class == CLASS_NOP || strcmp(instruction->opcode, "int3") == 0);
    return !translate_declines(site) && instruction->class != CLASS_UNCLASSIFIED &&
           instruction->flow != FLOW_SYSCALL && instruction->shape != SHAPE_REPEATED &&
           instruction->shape != SHAPE_GATHER &&
           (instruction->flow != FLOW_CALL || !is_inside_jump(site_next(site), entry));
}

/* A function that loops back into the patched bytes is moved as a whole. No path may then lead from
 * the moved code back to the original. */
static bool stays_within(const Site *site, uint64_t entry, uint64_t end)
{
    const Flow flow = site->instruction.flow;
    return flow != FLOW_CALL && !site->instruction.indirect &&
           (!jumps_directly(site) || (site_target(site) >= entry && site_target(site) < end));
}

static bool is_pointed_to(Patcher *patcher, const Module *module, uint64_t address)
{
    GHashTable *pointers = g_hash_table_lookup(patcher->pointers, module);
    if (!pointers) {
        pointers = scan_pointers_past_entries(module->binary, JUMP_SIZE);
        g_hash_table_insert(patcher->pointers, (void *)module, pointers);
    }
    return g_hash_table_contains(pointers, GSIZE_TO_POINTER(address - module->bias));
}

/* Returns whether `table` may be a jump table, of offsets from itself, with a case at `address`.
 * The table is taken to end at the first entry that leads out of the code. */
static bool is_case_in(const Module *module, uint64_t table, uint64_t address)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module->binary, table - module->bias, &size);
    int32_t distance = 0;
    for (size_t at = 0; bytes && at + sizeof distance <= size; at += sizeof distance) {
        memcpy(&distance, bytes + at, sizeof distance);
        if (table + (uint64_t)distance == address)
            return true;
        if (!function_at(module, table + (uint64_t)distance))
            break;
    }
    return false;
}

/* Returns whether an indirect jump in the function may lead to one of `covered` other than the
 * first. This decodes the function without keeping Sites, as most of it may never run. */
static bool has_label_in_jump(Patcher *patcher, const GPtrArray *covered)
{
    const Site *first = covered->pdata[0];
    const Module *module = first->module;
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module->binary, first->function->address, &size);
    size = bytes && covered->len > 1 ? MIN(size, first->function->size) : 0;
    bool jumps = false, is_named = false;
    Site site;
    for (size_t at = 0; at < size; at += site.instruction.length) {
        site.address = first->address + at;
        decoder_decode_in(patcher->decoder, 0, bytes + at, size - at, site.address - module->bias,
                          &site.instruction);
        jumps |= site.instruction.flow == FLOW_JUMP && site.instruction.indirect;
        const uint64_t constant = site_constant(&site);
        if (!module_contains(module, constant) || constant == first->address)
            continue;
        /* From the address of one label, differences between labels lead to any other. */
        is_named |= function_at(module, constant) == first->function;
        for (uint32_t i = 1; i < covered->len; i++)
            is_named |= is_case_in(module, constant, ((const Site *)covered->pdata[i])->address);
    }
    for (uint32_t i = 1; jumps && i < covered->len; i++)
        is_named |= is_pointed_to(patcher, module, ((const Site *)covered->pdata[i])->address);
    return jumps && is_named;
}

/* Returns the Sites that have to move to the trampoline, or NULL if the function cannot be
 * patched. */
static GPtrArray *choose_moved(Patcher *patcher, const Module *module, uint64_t entry)
{
    const Function *function = function_at(module, entry);
    g_autoptr(GPtrArray) covered = decode_range(patcher->image, entry, entry + JUMP_SIZE);
    if (covered->len == 0 || has_label_in_jump(patcher, covered))
        return NULL;
    g_autoptr(GArray) candidates = find_candidates(patcher, module, entry);
    bool loops = false;
    for (uint32_t i = 0; i < candidates->len; i++) {
        const JumpCandidate *candidate = &g_array_index(candidates, JumpCandidate, i);
        if (!is_real(patcher->image, module, candidate))
            continue;
        if (function_at(module, candidate->end - 1) != function)
            return NULL;
        loops = true;
    }
    const uint64_t end = entry + MAX(loops ? function->size : 0, JUMP_SIZE);
    g_autoptr(GPtrArray) sites = decode_range(patcher->image, entry, end);
    if (sites->len == 0 || sites->len > MAX_MOVED || site_next(last_site(sites)) < end)
        return NULL;
    for (uint32_t i = 0; i < sites->len; i++) {
        const Site *site = sites->pdata[i];
        if ((site->address < entry + JUMP_SIZE && !can_cover(site, entry, function)) ||
            (loops && !stays_within(site, entry, end)))
            return NULL;
    }
    return g_steal_pointer(&sites);
}

static bool is_near(uint64_t from, uint64_t to)
{
    return ABS((int64_t)(to - from)) < INT32_MAX - MAX_TRAMPOLINE;
}

static bool move_site(Emitter *out, const Site *site, uint64_t target)
{
    const Instruction *instruction = &site->instruction;
    if (instruction->flow == FLOW_CALL && instruction->indirect)
        return false;
    if (instruction->flow != FLOW_CALL && !jumps_directly(site))
        return emit_relocated(out, instruction, site->address);
    if (!is_near(out->address, target))
        return false;
    if (instruction->flow == FLOW_BRANCH) {
        const uint8_t opcode = x86_branch_opcode(instruction);
        return opcode < X86_LOOPNE && emit_branch(out, opcode, target).bytes;
    }
    if (instruction->flow == FLOW_CALL) {
        emit_address(out, X86_RSP, memory_at(X86_RSP, -8), 8);
        emit_store_constant(out, memory_at(X86_RSP, 0), (uint32_t)site_next(site));
        emit_store_constant(out, memory_at(X86_RSP, 4), (uint32_t)(site_next(site) >> 32));
    }
    emit_jump(out, target);
    return true;
}

/* The instructions are written twice, as the first pass finds out where each of them goes. */
static bool move_sites(Emitter *out, const GPtrArray *sites, uint64_t places[MAX_MOVED + 1])
{
    const Emitter start = *out;
    for (uint32_t pass = 0; pass < 2; pass++) {
        *out = start;
        for (uint32_t i = 0; i < sites->len; i++) {
            const Site *site = sites->pdata[i];
            uint64_t target = site_target(site);
            for (uint32_t j = 1; pass > 0 && j < sites->len; j++)
                if (((const Site *)sites->pdata[j])->address == site_target(site))
                    target = places[j];
            places[i] = out->address;
            if (!move_site(out, site, target))
                return false;
        }
    }
    places[sites->len] = out->address;
    emit_jump(out, site_next(last_site(sites)));
    return true;
}

static void add_resumption(Patcher *patcher, uint64_t pc, Resumption resumption)
{
    g_hash_table_insert(patcher->resumptions, GSIZE_TO_POINTER(pc),
                        g_memdup2(&resumption, sizeof resumption));
}

/* A moved call is several instructions, of which the first makes room for the return address. */
static void add_resumptions(Patcher *patcher, const GPtrArray *sites, const uint64_t *places)
{
    for (uint32_t i = 0; i < sites->len; i++) {
        const Site *site = sites->pdata[i];
        add_resumption(patcher, places[i], (Resumption){site->address});
        for (uint64_t pc = places[i] + 1; site->instruction.flow == FLOW_CALL && pc < places[i + 1];
             pc++)
            add_resumption(patcher, pc, (Resumption){site->address, sizeof pc});
    }
    add_resumption(patcher, places[sites->len], (Resumption){site_next(last_site(sites))});
}

/* Only a function that is moved as a whole has sites that begin past the jump. */
static bool vacate(Target *target, const GPtrArray *sites, uint64_t entry)
{
    const Site *last = last_site(sites);
    const uint64_t end = entry + JUMP_SIZE;
    return target_vacate(target, entry, end, last->address < end ? end : site_next(last));
}

static CodeSpace *near_space(Arena *arena, const Site *last)
{
    for (CodeSpace *space = arena->near; space < arena->near + ARENA_NEAR_SPACES; space++)
        if (space->left >= MAX_TRAMPOLINE && is_near(space->address, site_next(last)))
            return space;
    return NULL;
}

uint64_t patcher_hook(Patcher *patcher, uint64_t address)
{
    const Module *module = image_module_at(patcher->image, address);
    const Function *function = module->binary ? function_at(module, address) : NULL;
    if (!function || module->bias + function->address != address ||
        !image_is_fixed(patcher->image, address))
        return 0;
    g_autoptr(GPtrArray) sites = choose_moved(patcher, module, address);
    CodeSpace *space = sites ? near_space(patcher->arena, last_site(sites)) : NULL;
    if (!space || !vacate(patcher->arena->target, sites, address))
        return 0;

    Emitter out = {space->address, space->bytes};
    const uint64_t constants[] = {address, runtime_address(runtime_hook)};
    emit_copy(&out, (const uint8_t *)constants, sizeof constants);
    const uint64_t trampoline = out.address;
    emit_address(&out, X86_RSP, memory_at(X86_RSP, -RED_ZONE_SIZE), 8);
    const uint64_t call = out.address;
    emit_call_through(&out, memory_at(REGISTER_PC, (int64_t)(trampoline - sizeof *constants)));
    g_assert(out.address - space->address == TRAMPOLINE_HOOK);
    const uint64_t after_call = out.address;
    emit_address(&out, X86_RSP, memory_at(X86_RSP, RED_ZONE_SIZE), 8);
    const uint64_t bypass = out.address;
    uint64_t places[MAX_MOVED + 1] = {0};
    if (!move_sites(&out, sites, places))
        return 0;
    add_resumption(patcher, after_call, (Resumption){address, RED_ZONE_SIZE});
    add_resumptions(patcher, sites, places);
    code_space_use(space, out.address - space->address);
    g_hash_table_insert(patcher->trampolines, GSIZE_TO_POINTER(trampoline),
                        GSIZE_TO_POINTER(address));
    g_hash_table_insert(patcher->calls, GSIZE_TO_POINTER(call), GSIZE_TO_POINTER(address));

    uint8_t jump[JUMP_SIZE];
    emit_jump(&(Emitter){address, jump}, trampoline);
    if (!target_patch(patcher->arena->target, address, jump, sizeof jump))
        return 0;
    for (uint32_t i = 1; i < sites->len; i++)
        g_hash_table_insert(patcher->copies,
                            GSIZE_TO_POINTER(((const Site *)sites->pdata[i])->address),
                            g_memdup2(&(Copy){address, places[i]}, sizeof(Copy)));
    return bypass;
}

uint64_t patcher_origin(const Patcher *patcher, uint64_t pc, uint64_t *sp_shift)
{
    void *hook = g_hash_table_lookup(patcher->calls, GSIZE_TO_POINTER(pc));
    *sp_shift = hook ? RED_ZONE_SIZE : 0;
    return GPOINTER_TO_SIZE(hook ? hook
                                 : g_hash_table_lookup(patcher->trampolines, GSIZE_TO_POINTER(pc)));
}

uint64_t patcher_resumption(const Patcher *patcher, uint64_t pc, uint64_t *sp_shift)
{
    const Resumption *found = g_hash_table_lookup(patcher->resumptions, GSIZE_TO_POINTER(pc));
    *sp_shift = found ? found->sp_shift : 0;
    return found ? found->address : 0;
}

uint64_t patcher_moved_to(const Patcher *patcher, uint64_t address)
{
    const Copy *copy = g_hash_table_lookup(patcher->copies, GSIZE_TO_POINTER(address));
    return copy && target_has_patch(patcher->arena->target, copy->entry) ? copy->address : 0;
}
