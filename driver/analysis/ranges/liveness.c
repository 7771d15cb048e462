#include "driver/analysis/ranges/liveness.h"

#include <string.h>

#include "driver/analysis/ranges/lanes.h"
#include "driver/record/profile_builder.h"
#include "driver/symbols/functions/function_result.h"

/* The registers' bytes, with a bit for each. */
typedef struct {
    uint8_t bits[FILE_MEMORY / 8];
    uint8_t flags; /* These groups of flags are live. */
    bool is_queued;
} LiveSet;

/* The same while an instruction is being looked at, with temporaries and a bool for each byte. */
typedef struct {
    bool bytes[FILE_SIZE];
    uint8_t flags;
} Live;

static void use(Live *live, Slice slice)
{
    memset(live->bytes + slice.start, true, slice.size);
}

static void use_general(Live *live, RegisterSet registers)
{
    for (; registers; registers &= registers - 1)
        use(live, slice_general((uint32_t)__builtin_ctzll(registers), 8));
}

static void use_all(Live *live)
{
    use(live, (Slice){0, FILE_MEMORY});
    live->flags = UINT8_MAX;
}

static void use_wide(Live *live, WideRegister wide)
{
    if (wide.kind == WIDE_VECTOR)
        use(live, slice_vector(wide.number, wide.bytes));
}

/* Returns the count of a shift by a constant, negated if it is to the left, and otherwise 0. */
static int32_t constant_shift(const LiftedSite *lifted, uint32_t position)
{
    const MicroOperation *step = &g_array_index(lifted->steps, MicroOperation, position);
    if (step->kind != MICRO_OPERATION || step->variant < VARIANT_LEFT ||
        step->variant > VARIANT_RIGHT_SIGNED || step->to.size != step->from[0].size)
        return 0;
    for (uint32_t i = 0; lifted->lanes && i < lifted->lanes->len; i++) {
        const Lane *lane = &g_array_index(lifted->lanes, Lane, i);
        const LaneInput *count = &lane->inputs[1];
        if (lane->position == position && count->kind == INPUT_CONSTANT &&
            count->mask < 8U * step->to.size)
            return step->variant == VARIANT_LEFT ? -(int32_t)count->mask : (int32_t)count->mask;
    }
    return 0;
}

/* Compilers extend a sign, and move lanes, with shifts that drop the junk. */
static void use_shifted(Live *live, const MicroOperation *step, const bool *results, uint32_t size,
                        int32_t shift)
{
    const int32_t top = 8 * step->from[0].size - 1;
    for (int32_t i = 0; i < (int32_t)size; i++) {
        const int32_t low = 8 * i + shift, high = low + 7;
        if (!results[i] || high < 0 || (low > top && step->variant == VARIANT_RIGHT))
            continue;
        live->bytes[step->from[0].start + CLAMP(low, 0, top) / 8] = true;
        live->bytes[step->from[0].start + MIN(high, top) / 8] = true;
    }
}

/* `results` says which bytes of the result are live, and `size` where the last of them ends. */
static void use_inputs(Live *live, const MicroOperation *step, const bool *results, uint32_t size)
{
    const bool is_operation = step->kind == MICRO_OPERATION;
    const bool is_bytewise =
        step->kind == MICRO_COPY || step->kind == MICRO_SELECT ||
        (is_operation && step->variant >= VARIANT_AND && step->variant <= VARIANT_NOT);
    for (uint32_t k = 0; k < G_N_ELEMENTS(step->from); k++) {
        const Slice from = step->from[k];
        if (is_bytewise && k < 2 && from.size == step->to.size)
            for (uint32_t i = 0; i < size; i++)
                live->bytes[from.start + i] |= results[i];
        else if (is_operation && step_is_modular(step) &&
                 (k == 0 || step->operation != OPERATION_SHIFT))
            use(live, slice_part(from, 0, MIN(size, from.size)));
        else
            use(live, from);
    }
}

/* Returns the number of the result's bytes up to the last that is live. */
static uint32_t step_back(Live *live, const MicroOperation *step, int32_t shift)
{
    bool *to = live->bytes + step->to.start, results[FILE_SIZE];
    const bool *last = memrchr(to, true, step->to.size);
    const uint32_t size = last ? (uint32_t)(last - to) + 1 : 0;
    memcpy(results, to, size);
    if (step->kind != MICRO_KEEP)
        memset(to, false, size);
    bool matters = size > 0 || step->kind == MICRO_STORE || step->kind == MICRO_BRANCH;
    if (step->kind == MICRO_SET_FLAGS) {
        matters = live->flags & step->flags;
        live->flags &= ~step->flags;
    } else if (matters) {
        live->flags |= step->flags;
    }
    if (shift)
        use_shifted(live, step, results, size, shift);
    else if (matters)
        use_inputs(live, step, results, size);
    return size;
}

static void site_back(Live *live, const LiftedSite *lifted)
{
    const Instruction *instruction = &lifted->site->instruction;
    memset(live->bytes + FILE_MEMORY, false, FILE_SIZE - FILE_MEMORY);
    for (uint32_t i = lifted->steps->len; i-- > 0;) {
        const uint32_t size = step_back(live, &g_array_index(lifted->steps, MicroOperation, i),
                                        constant_shift(lifted, i));
        lifted->used_bytes[i] = (uint8_t)MIN(MAX(size, lifted->used_bytes[i]), UINT8_MAX);
    }
    use_general(live, instruction->needs);
    use_wide(live, instruction->mask);
    use_wide(live, instruction->gather_index);
    if (instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_TRAP ||
        instruction->class == CLASS_UNCLASSIFIED || instruction->class == CLASS_SYSTEM)
        use_all(live);
    else if (lifted->is_opaque || instruction->stores_flags || instruction->flow == FLOW_RETURN)
        use_general(live, instruction->reads);
    if (instruction->stores_flags)
        live->flags = UINT8_MAX;
}

/* A floating-point number comes back in general registers where there is no hardware for it. */
static void use_result(Live *live, const Site *site, const Convention *convention)
{
    const Module *module = site->module;
    const FunctionResult result =
        module && module->binary && builder_reads_debug_info(module)
            ? binary_function_result(module->binary, site->address - module->bias)
            : (FunctionResult){RESULT_OTHER};
    if (result.kind == RESULT_OTHER) {
        use_all(live);
        return;
    }
    if (result.size > convention->pointer_size)
        use(live, (Slice){FILE_GENERAL, FILE_VECTORS});
    else if (result.kind == RESULT_INTEGER || convention->link != REGISTER_NONE)
        use(live, slice_general(convention->result, result.size));
    if (result.kind == RESULT_FLOAT) {
        /* RISC-V's fa0 has the number of a0. */
        use(live, slice_vector(convention->result, result.size));
        use(live, (Slice){FILE_X87, FILE_MEMORY - FILE_X87});
    }
}

/* Returns whether the set has grown. */
static bool add_to(LiveSet *set, const LiveSet *more)
{
    uint8_t added = more->flags & ~set->flags;
    set->flags |= more->flags;
    for (size_t i = 0; i < sizeof set->bits; i++) {
        added |= more->bits[i] & ~set->bits[i];
        set->bits[i] |= more->bits[i];
    }
    return added != 0;
}

/* A product with this gathers eight bools into its top byte, or spreads a byte over the top bits of
 * eight. Both reverse the order. */
#define SPREAD UINT64_C(0x8040201008040201)

static LiveSet pack(const Live *live)
{
    LiveSet set = {.flags = live->flags};
    for (size_t i = 0; i < sizeof set.bits; i++) {
        uint64_t eight = 0;
        memcpy(&eight, &live->bytes[8 * i], sizeof eight);
        set.bits[i] = (uint8_t)(eight * SPREAD >> 56);
    }
    return set;
}

static LiveSet live_before(const FlowBlock *block, const LiveSet *after)
{
    Live live;
    live.flags = after->flags;
    for (size_t i = 0; i < sizeof after->bits; i++) {
        const uint64_t eight = after->bits[i] * SPREAD >> 7 & UINT64_MAX / UINT8_MAX;
        memcpy(&live.bytes[8 * i], &eight, sizeof eight);
    }
    for (uint32_t i = block->block->length; i-- > 0;)
        site_back(&live, block->sites[i]);
    return pack(&live);
}

static LiveSet live_outside(const FlowBlock *block, const Convention *convention)
{
    if (!block->escapes && !block->ends_region)
        return (LiveSet){.flags = 0};
    Live live = {.flags = 0};
    if (block->escapes)
        use_all(&live);
    else
        use_result(&live, block_last(block->block), convention);
    return pack(&live);
}

void liveness_find(const GPtrArray *blocks, const Convention *convention)
{
    LiveSet *after = g_new0(LiveSet, blocks->len);
    GQueue queue = G_QUEUE_INIT;
    for (uint32_t id = blocks->len; id-- > 0;) {
        if (!blocks->pdata[id])
            continue;
        after[id] = live_outside(blocks->pdata[id], convention);
        after[id].is_queued = true;
        g_queue_push_tail(&queue, blocks->pdata[id]);
    }
    for (const FlowBlock *block; (block = g_queue_pop_head(&queue));) {
        after[block->block->id].is_queued = false;
        const LiveSet before = live_before(block, &after[block->block->id]);
        for (uint32_t i = 0; i < block->predecessors->len; i++) {
            FlowBlock *predecessor = block->predecessors->pdata[i];
            LiveSet *set = &after[predecessor->block->id];
            if (add_to(set, &before) && !set->is_queued) {
                set->is_queued = true;
                g_queue_push_tail(&queue, predecessor);
            }
        }
    }
    g_free(after);
}
