/* Each thread has a store buffer of its own, which sees that thread's counted accesses in order. */
#include "driver/analysis/stalls/stalls.h"

#include "driver/analysis/stalls/denormals.h"
#include "driver/analysis/stalls/store_buffer.h"
#include "driver/program/operand_values.h"

/* One memory operand of a basic block. */
typedef struct {
    uint16_t position; /* This is the index of its instruction. */
    uint16_t value, size;
    bool reads, writes;
} WatchedAccess;

/* An instruction with RealInputs. Those of the next one begin at `end`. */
typedef struct {
    uint16_t position, first_word;
    uint32_t end;
    /* Denormals count as zero, and cost nothing, if this word has the bit `zeroing`. */
    uint32_t control_word, zeroing;
} WatchedArithmetic;

typedef struct {
    const BasicBlock *block;
    GArray *accesses, *arithmetic, *inputs;
    StallCounters counters[]; /* Each instruction has its own. */
} WatchedBlock;

typedef struct {
    StoreBuffer buffer;
    uint64_t time, calls;
} ThreadStalls;

typedef struct {
    ProfileBuilder *builder;
    Decoder *decoder; /* The Code's own belongs to another thread. */
    GArray *blocks;   /* A pointer to each WatchedBlock, by its basic block's id. */
    GArray *threads;  /* The ThreadStalls of each thread, by its id. */
} Stalls;

static void free_block(void *slot)
{
    WatchedBlock *watched = *(WatchedBlock **)slot;
    if (!watched)
        return;
    g_array_unref(watched->accesses);
    g_array_unref(watched->arithmetic);
    g_array_unref(watched->inputs);
    g_free(watched);
}

static void *start(AnalysisSetup *setup)
{
    Stalls *stalls = g_new(Stalls, 1);
    *stalls = (Stalls){setup->builder, decoder_new(code_arch(setup->code), NULL),
                       g_array_new(FALSE, TRUE, sizeof(WatchedBlock *)),
                       g_array_new(FALSE, TRUE, sizeof(ThreadStalls))};
    g_array_set_clear_func(stalls->blocks, free_block);
    return stalls;
}

/* A processor loads a pair or a list of registers one by one, so no one store need have them all.
 * An atomic instruction waits for all stores anyway. */
static void watch_accesses(WatchedBlock *watched, uint16_t position, uint16_t value)
{
    const Instruction *instruction = &watched->block->sites[position]->instruction;
    const bool may_wait =
        !instruction->listed && instruction->move_count < 2 && instruction->class != CLASS_ATOMIC;
    for (uint16_t i = 0; i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        const WatchedAccess access = {position, (uint16_t)(value + i), operand->size,
                                      operand->reads && may_wait, operand->writes};
        g_array_append_val(watched->accesses, access);
    }
}

static void watch_float_control(WatchedArithmetic *arithmetic, const CapturePlan *plan,
                                const Decoder *decoder)
{
    for (const CapturedPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        if (part->source == SOURCE_FLOAT_CONTROL) {
            arithmetic->control_word = arithmetic->first_word + part->word;
            arithmetic->zeroing = decoder_convention(decoder)->denormals_are_zero;
        }
    }
}

static void prepare(void *state, const BasicBlock *block)
{
    Stalls *stalls = state;
    WatchedBlock *watched = g_malloc0(sizeof *watched + block->length * sizeof(StallCounters));
    *watched = (WatchedBlock){block, g_array_new(FALSE, FALSE, sizeof(WatchedAccess)),
                              g_array_new(FALSE, FALSE, sizeof(WatchedArithmetic)),
                              g_array_new(FALSE, FALSE, sizeof(RealInput))};
    *ARRAY_SLOT(stalls->blocks, WatchedBlock *, block->id) = watched;
    for (uint16_t i = 0, value = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        if (!block->irregular)
            watch_accesses(watched, i, value);
        value += instruction_value_count(&site->instruction, true);
        const uint32_t before = watched->inputs->len;
        denormals_find_inputs(site, stalls->decoder, watched->inputs);
        if (watched->inputs->len == before)
            continue;
        WatchedArithmetic arithmetic = {i, (uint16_t)block_captured_words(block, i).first,
                                        watched->inputs->len};
        watch_float_control(&arithmetic, site->captures, stalls->decoder);
        g_array_append_val(watched->arithmetic, arithmetic);
    }
}

static inline uint32_t count_forwards(WatchedBlock *watched, ThreadStalls *thread,
                                      const uint64_t *values)
{
    uint32_t failed = 0;
    for (uint32_t i = 0; i < watched->accesses->len; i++) {
        const WatchedAccess *access = &g_array_index(watched->accesses, WatchedAccess, i);
        const uint64_t address = values[access->value], time = thread->time + access->position;
        if (access->reads && store_buffer_blocks(&thread->buffer, address, access->size, time)) {
            watched->counters[access->position].failed_forwards++;
            failed++;
        }
        if (access->writes)
            store_buffer_add(&thread->buffer, address, access->size, time);
    }
    thread->time += watched->block->length;
    return failed;
}

static inline uint32_t count_denormals(WatchedBlock *watched, const uint64_t *values)
{
    uint32_t found = 0;
    for (uint32_t i = 0, next = 0; i < watched->arithmetic->len; i++) {
        const WatchedArithmetic *arithmetic =
            &g_array_index(watched->arithmetic, WatchedArithmetic, i);
        bool has_any = false;
        for (; next < arithmetic->end; next++) {
            const RealInput input = g_array_index(watched->inputs, RealInput, next);
            has_any |= real_input_is_denormal(input, values + arithmetic->first_word) &&
                       (input.mask_bit == UNMASKED || values[0] >> input.mask_bit & 1);
        }
        has_any &= !(values[arithmetic->control_word] & arithmetic->zeroing);
        watched->counters[arithmetic->position].denormals += has_any;
        found += has_any;
    }
    return found;
}

static inline void take_one(const Stalls *stalls, const EventContext *context, ThreadStalls *thread,
                            const Run *run, const uint64_t *values)
{
    WatchedBlock *watched = g_array_index(stalls->blocks, WatchedBlock *, run_block_id(run));
    const uint32_t failed = count_forwards(watched, thread, values);
    const uint32_t denormals = count_denormals(watched, values);
    if (G_UNLIKELY(failed || denormals)) {
        StallCounters *counters = &context_counters(context, run)->stalls;
        counters->failed_forwards += failed;
        counters->denormals += denormals;
    }
}

/* The caller's code between two calls is not seen, and is taken to leave the buffer empty. */
static ThreadStalls *thread_of(const Stalls *stalls, const EventContext *context)
{
    ThreadStalls *thread = ARRAY_SLOT(stalls->threads, ThreadStalls, context->thread);
    if (thread->calls != context->calls)
        *thread = (ThreadStalls){.calls = context->calls};
    return thread;
}

static void take_runs(void *state, const EventContext *context, const Run *runs, size_t count)
{
    ThreadStalls *thread = thread_of(state, context);
    for (const Run *run = runs; run < runs + count; run++)
        take_one(state, context, thread, run, run->values);
}

static void take_repeats(void *state, const EventContext *context, const Repeats *repeats)
{
    ThreadStalls *thread = thread_of(state, context);
    for (size_t i = 0; i < repeats->count; i++)
        take_one(state, context, thread, repeats->first,
                 repeats->first->values + i * repeats->stride);
}

static void finish(void *state, const EventContext *context)
{
    const Stalls *stalls = state;
    for (uint32_t id = 0; id < stalls->blocks->len; id++) {
        const WatchedBlock *watched = g_array_index(stalls->blocks, WatchedBlock *, id);
        for (uint32_t i = 0; watched && i < watched->block->length; i++) {
            const StallCounters *own = &watched->counters[i];
            if (own->failed_forwards == 0 && own->denormals == 0)
                continue;
            StallCounters *sum =
                &builder_row(stalls->builder, watched->block->sites[i])->counters.stalls;
            sum->failed_forwards += own->failed_forwards;
            sum->denormals += own->denormals;
        }
    }
}

static void free_stalls(void *state)
{
    Stalls *stalls = state;
    g_array_unref(stalls->blocks);
    g_array_unref(stalls->threads);
    decoder_free(stalls->decoder);
    g_free(stalls);
}

static const AnalysisOption options[] = {
    {PART_STALLS, "Count failed store forwarding and denormal operands", .is_in_all = true,
     .needs_addresses = true, .captures = CAPTURE_FACTORS},
    {0},
};

const Analysis stalls_analysis = {
    .part = PART_STALLS,
    .options = options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .repeats = take_repeats,
    .finish = finish,
    .free = free_stalls,
    .can_run_apart = true,
};
