#include "driver/analysis/dataflow/thread_state.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* The inputs that one execution of an instruction has gathered so far. */
typedef struct {
    uint32_t values[MEASURES];   /* The longest chain among its operands in registers. */
    uint32_t accesses[MEASURES]; /* The longest chain among its addresses and loaded values. */
    uint32_t loaded;             /* The source of the loaded value. */
} Inputs;

ThreadState *thread_state_new(SourceGraph *graph, uint32_t measures)
{
    ThreadState *thread_state = g_new(ThreadState, 1);
    *thread_state =
        (ThreadState){graph, measures, .shadow = shadow_new(), .stack_arrays = byte_set_make()};
    for (uint32_t m = 0; m < measures; m++)
        thread_state->chains[m] = chains_make();
    return thread_state;
}

void thread_state_free(ThreadState *thread_state)
{
    for (uint32_t m = 0; m < thread_state->measures; m++)
        chains_clear(&thread_state->chains[m]);
    shadow_free(thread_state->shadow);
    byte_set_clear(&thread_state->stack_arrays);
    g_free(thread_state);
}

void thread_state_begin_call(ThreadState *thread_state, uint64_t call)
{
    thread_state->call = call;
    for (uint32_t m = 0; m < thread_state->measures; m++)
        thread_state->chains[m].floor = thread_state->chains[m].longest;
    memset(thread_state->cells, 0, sizeof thread_state->cells);
}

static void keep_values(ShadowValue *values, size_t count, void *data)
{
    ThreadState *thread_state = data;
    for (uint32_t m = 0; m < thread_state->measures; m++)
        for (size_t i = 0; i < count; i++)
            if (values[i].nodes[m] >= thread_state->chains[m].old)
                chains_keep(&thread_state->chains[m], &values[i].nodes[m]);
}

static void forward_values(ShadowValue *values, size_t count, void *data)
{
    ThreadState *thread_state = data;
    for (uint32_t m = 0; m < thread_state->measures; m++)
        for (size_t i = 0; i < count; i++)
            if (values[i].nodes[m] >= thread_state->chains[m].old)
                chains_forward(&thread_state->chains[m], &values[i].nodes[m]);
}

static G_GNUC_NO_INLINE void collect(ThreadState *thread_state)
{
    bool whole = false;
    for (uint32_t m = 0; m < thread_state->measures; m++)
        whole |= thread_state->chains[m].old >= thread_state->chains[m].old_limit;
    for (uint32_t m = 0; m < thread_state->measures; m++)
        chains_begin_collection(&thread_state->chains[m], whole);
    keep_values(thread_state->cells, CELL_COUNT, thread_state);
    shadow_visit(thread_state->shadow, whole, keep_values, thread_state);
    for (uint32_t m = 0; m < thread_state->measures; m++)
        chains_compact(&thread_state->chains[m]);
    forward_values(thread_state->cells, CELL_COUNT, thread_state);
    shadow_visit(thread_state->shadow, whole, forward_values, thread_state);
    for (uint32_t m = 0; m < thread_state->measures; m++)
        chains_end_collection(&thread_state->chains[m], whole, thread_state->shadow->value_count);
    shadow_forget_changes(thread_state->shadow);
}

INLINE void add_edge(ThreadState *thread_state, uint32_t *known, uint32_t from, uint32_t to,
                     uint32_t operand)
{
    if (G_UNLIKELY(*known != from)) {
        *known = from;
        graph_add_edge(thread_state->graph, from, to, operand);
    }
}

INLINE void add_test(ThreadState *thread_state, StaticInstruction *insn, uint32_t tested)
{
    if (G_UNLIKELY(insn->known_tested != tested)) {
        insn->known_tested = tested;
        graph_add_test(thread_state->graph, tested, insn->source);
    }
}

INLINE void lengthen(const ThreadState *thread_state, uint32_t *nodes, const ShadowValue *value,
                     uint32_t measures)
{
    for (uint32_t m = 0; m < measures; m++)
        nodes[m] = chains_longer(&thread_state->chains[m], nodes[m], value->nodes[m]);
}

INLINE bool is_on_stack(const ThreadState *thread_state, uint64_t address)
{
    return address >= thread_state->stack_low && address < thread_state->stack_high;
}

/* A repeated instruction moves through memory by itself. */
INLINE void note_stack_access(ThreadState *thread_state, StaticInstruction *insn, StackAccess *last,
                              uint64_t address, uint64_t size)
{
    if (insn->is_at_sp)
        return;
    const uint64_t offset = address - thread_state->region_sp;
    const bool has_moved = last->call == thread_state->call && last->offset != offset;
    if (has_moved && !last->has_moved)
        byte_set_add(&thread_state->stack_arrays, last->offset, last->size);
    if (has_moved || !insn->is_regular)
        byte_set_add(&thread_state->stack_arrays, offset, size);
    *last = (StackAccess){thread_state->call, offset, size, has_moved};
}

INLINE void load(ThreadState *thread_state, StaticInstruction *insn, uint64_t address,
                 uint64_t size, Inputs *inputs, uint32_t measures)
{
    const uint32_t own = insn->source + 1;
    const Chains *chains = &thread_state->chains[BY_COUNT];
    const uint64_t floor = chains_length(chains, chains->floor);
    const bool is_local = is_on_stack(thread_state, address);
    const uint64_t start = address;
    if (is_local)
        note_stack_access(thread_state, insn, &insn->stack_load, address, size);
    /* If a single store in this call wrote a local variable, the load passes that store's source
     * on. */
    uint32_t source = own;
    bool is_first = true;
    for (const uint64_t end = address + size; address < end; is_first = false) {
        const ShadowPage *page = shadow_page(thread_state->shadow, address);
        const ShadowValue *value = shadow_value(page, address);
        if (!value) {
            source = own;
            address = (address | (SHADOW_LINE - 1)) + 1;
            continue;
        }
        address = ((address >> page->grain_bits) + 1) << page->grain_bits;
        const bool is_fresh = chains_length(chains, value->nodes[BY_COUNT]) > floor;
        source =
            is_local && is_fresh && (is_first || source == value->source) ? value->source : own;
        if (!is_fresh)
            continue;
        lengthen(thread_state, inputs->accesses, value, measures);
        if (source == own || address < end)
            add_edge(thread_state, &insn->known_stored, value->source, own, OPERAND_MEMORY);
    }
    inputs->loaded = source;
    if (source != own)
        return;
    if (insn->loaded_in != thread_state->call)
        graph_use(thread_state->graph, own, USE_LOADED);
    else if (insn->loaded_from != start)
        graph_use(thread_state->graph, own, USE_VARYING);
    insn->loaded_in = thread_state->call;
    insn->loaded_from = start;
}

INLINE void store(ThreadState *thread_state, StaticInstruction *insn, uint64_t address,
                  uint64_t size, ShadowValue result)
{
    if (is_on_stack(thread_state, address))
        note_stack_access(thread_state, insn, &insn->stack_store, address, size);
    shadow_write(thread_state->shadow, address, size, result);
    if (!is_on_stack(thread_state, address) || address >= thread_state->region_sp)
        graph_use(thread_state->graph, result.source, USE_OUTPUT);
}

/* Does an irregular instruction's loads into `inputs` or, if that is NULL, its stores of
 * `result`. */
static G_GNUC_NO_INLINE void access_irregular(ThreadState *thread_state, StaticInstruction *insn,
                                              const uint64_t *values, Inputs *inputs,
                                              const ShadowValue *result)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(&insn->site->instruction, values, true, accesses);
    for (const Access *access = accesses; access < accesses + count; access++) {
        uint64_t mask = access->byte_mask;
        do {
            const uint64_t address = access->address + (mask ? (uint64_t)__builtin_ctzll(mask) : 0);
            const uint64_t size = mask ? 1 : access->count * access->size;
            if (inputs && access->reads)
                load(thread_state, insn, address, size, inputs, thread_state->measures);
            else if (!inputs && access->writes)
                store(thread_state, insn, address, size, *result);
        } while (mask &= mask - 1);
    }
}

/* Returns the one source of a move's inputs, or UINT32_MAX if the move mixes several. */
INLINE uint32_t moved_source(const ThreadState *thread_state, const Dependences *dependences,
                             uint32_t source)
{
    for (uint32_t i = 0; i < dependences->input_count; i++) {
        const uint32_t other = thread_state->cells[dependences->inputs[i]].source;
        if (other && source && other != source)
            return UINT32_MAX;
        source = other ? other : source;
    }
    return source;
}

INLINE uint32_t find_source(ThreadState *thread_state, StaticInstruction *insn, uint32_t loaded)
{
    const Dependences *dependences = &insn->dependences;
    uint32_t source = insn->is_move ? moved_source(thread_state, dependences, loaded) : UINT32_MAX;
    if (source == UINT32_MAX) {
        source = insn->source;
        for (uint32_t i = 0; i < dependences->input_count; i++)
            add_edge(thread_state, &insn->known[i],
                     thread_state->cells[dependences->inputs[i]].source, source,
                     dependences->operands[i]);
        add_edge(thread_state, &insn->known_load, loaded, source, OPERAND_MEMORY);
    }
    if (insn->is_branch)
        add_test(thread_state, insn, source);
    else if (insn->has_target)
        graph_use(thread_state->graph, source,
                  insn->returns ? USE_ADDRESS : USE_ADDRESS | USE_TARGET);
    return source;
}

INLINE uint32_t extend(Chains *chains, const StaticInstruction *insn, const Inputs *inputs,
                       uint32_t measure, bool counted)
{
    const uint32_t value = inputs->values[measure];
    const uint32_t access = inputs->accesses[measure];
    const uint32_t wait = measure == BY_LATENCY && counted ? insn->load_latency : 0;
    const bool waits = chains_length(chains, access) + wait > chains_length(chains, value);
    const uint32_t parent = waits ? access : value;
    if (!counted)
        return parent;
    return chains_extend(chains, parent, insn->site->id,
                         measure == BY_LATENCY ? insn->latency + waits * wait : 1);
}

/* Rotates the x87 register stack. */
static G_GNUC_NO_INLINE void rotate_x87_stack(ShadowValue *stack, uint32_t down)
{
    ShadowValue before[CELL_STACK_DEPTH];
    memcpy(before, stack, sizeof before);
    for (uint32_t i = 0; i < CELL_STACK_DEPTH; i++)
        stack[(i + down) % CELL_STACK_DEPTH] = before[i];
}

INLINE void write_cells(ThreadState *thread_state, const Dependences *dependences,
                        ShadowValue result)
{
    ShadowValue *stack = &thread_state->cells[CELL_STACK];
    if (G_UNLIKELY(dependences->pushes))
        rotate_x87_stack(stack, dependences->pushes);
    for (uint32_t i = 0, count = dependences->output_count; i < count; i++)
        thread_state->cells[dependences->outputs[i]] = result;
    if (G_UNLIKELY(dependences->pops))
        rotate_x87_stack(stack, CELL_STACK_DEPTH - dependences->pops);
    if (G_UNLIKELY(dependences->swaps)) {
        const ShadowValue top = stack[0];
        stack[0] = stack[dependences->swaps];
        stack[dependences->swaps] = top;
    }
}

INLINE ShadowValue evaluate(ThreadState *thread_state, StaticInstruction *insn,
                            const uint64_t *values, bool counted, uint32_t measures)
{
    const Dependences *dependences = &insn->dependences;
    Inputs inputs = {0};
    for (uint32_t m = 0; m < measures; m++)
        inputs.values[m] = inputs.accesses[m] = thread_state->chains[m].floor;
    for (uint32_t i = 0; i < dependences->input_count; i++)
        lengthen(thread_state, inputs.values, &thread_state->cells[dependences->inputs[i]],
                 measures);
    for (uint32_t i = 0; G_UNLIKELY(i < dependences->condition_count); i++) {
        const ShadowValue *flag = &thread_state->cells[dependences->conditions[i]];
        lengthen(thread_state, inputs.values, flag, measures);
        add_test(thread_state, insn, flag->source);
    }
    for (uint32_t i = 0; i < dependences->address_count; i++) {
        const ShadowValue *part = &thread_state->cells[dependences->addresses[i]];
        lengthen(thread_state, inputs.accesses, part, measures);
        if (G_UNLIKELY(insn->known_addresses[i % KNOWN_ADDRESSES] != part->source)) {
            insn->known_addresses[i % KNOWN_ADDRESSES] = part->source;
            graph_add_address(thread_state->graph, part->source, insn->source);
        }
    }
    /* The irregular path gets copies of `inputs` and `result`, so that the compiler can keep the
     * originals in registers. */
    if (G_UNLIKELY(!insn->is_regular)) {
        Inputs copy = inputs;
        access_irregular(thread_state, insn, values, &copy, NULL);
        inputs = copy;
    } else {
        for (uint32_t i = 0; i < insn->operand_count; i++)
            if (insn->operands[i].reads)
                load(thread_state, insn, values[i], insn->operands[i].size, &inputs, measures);
    }

    ShadowValue result = {.source = find_source(thread_state, insn, inputs.loaded)};
    for (uint32_t m = 0; m < measures; m++)
        result.nodes[m] = extend(&thread_state->chains[m], insn, &inputs, m, counted);
    return result;
}

INLINE void commit(ThreadState *thread_state, StaticInstruction *insn, const uint64_t *values,
                   ShadowValue result)
{
    write_cells(thread_state, &insn->dependences, result);
    if (G_UNLIKELY(!insn->is_regular)) {
        access_irregular(thread_state, insn, values, NULL, (ShadowValue[]){result});
        return;
    }
    for (uint32_t i = 0; i < insn->operand_count; i++)
        if (insn->operands[i].writes)
            store(thread_state, insn, values[i], insn->operands[i].size, result);
}

/* Executes an instruction that has pieces, and leaves room in the chains for the rest of its basic
 * block. */
static G_GNUC_NO_INLINE void execute_pieces(ThreadState *thread_state,
                                            const StaticInstruction *insn, uint64_t address,
                                            bool counted)
{
    if (!chains_have_room(&thread_state->chains[BY_COUNT], MAX_PIECES + BLOCK_MAX_LENGTH))
        collect(thread_state);
    ShadowValue results[MAX_PIECES];
    uint64_t values[MAX_PIECES] = {0};
    const uint32_t count = insn->piece_count;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = address + insn->pieces[i].offset;
        results[i] =
            evaluate(thread_state, &insn->pieces[i], &values[i], counted, thread_state->measures);
    }
    for (uint32_t i = 0; i < count; i++)
        commit(thread_state, &insn->pieces[i], &values[i], results[i]);
}

void thread_state_run(ThreadState *thread_state, StaticInstruction *const *insns, uint32_t length,
                      const uint64_t *values, bool counted)
{
    /* All measures have the same number of young nodes, so checking one is enough. */
    if (G_UNLIKELY(!chains_have_room(&thread_state->chains[BY_COUNT], length)))
        collect(thread_state);
    for (StaticInstruction *const *insn = insns; insn < insns + length;
         values += (*insn++)->value_count) {
        if (G_UNLIKELY((*insn)->piece_count))
            execute_pieces(thread_state, *insn, *values, counted);
        else if (thread_state->measures == 1)
            commit(thread_state, *insn, values, evaluate(thread_state, *insn, values, counted, 1));
        else
            commit(thread_state, *insn, values,
                   evaluate(thread_state, *insn, values, counted, MEASURES));
    }
}
