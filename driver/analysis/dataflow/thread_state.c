#include "driver/analysis/dataflow/thread_state.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* What an execution has taken in so far. */
typedef struct {
    uint32_t values[MEASURES];   /* the longest chain among its operands in registers */
    uint32_t accesses[MEASURES]; /* and among its addresses and what it loads */
    uint32_t loaded;             /* the source of that */
} Intake;

Strand *strand_new(Graph *graph, uint32_t measures)
{
    Strand *strand = g_new(Strand, 1);
    *strand = (Strand){graph, measures, .shadow = shadow_new()};
    for (uint32_t m = 0; m < measures; m++)
        strand->chains[m] = chains_make();
    return strand;
}

void strand_free(Strand *strand)
{
    for (uint32_t m = 0; m < strand->measures; m++)
        chains_clear(&strand->chains[m]);
    shadow_free(strand->shadow);
    g_free(strand);
}

void strand_begin_call(Strand *strand, uint64_t call)
{
    strand->call = call;
    for (uint32_t m = 0; m < strand->measures; m++)
        strand->chains[m].floor = strand->chains[m].longest;
    memset(strand->cells, 0, sizeof strand->cells);
}

static void keep_values(Value *values, size_t count, void *data)
{
    Strand *strand = data;
    for (uint32_t m = 0; m < strand->measures; m++)
        for (size_t i = 0; i < count; i++)
            if (values[i].links[m] >= strand->chains[m].old)
                chains_keep(&strand->chains[m], &values[i].links[m]);
}

static void forward_values(Value *values, size_t count, void *data)
{
    Strand *strand = data;
    for (uint32_t m = 0; m < strand->measures; m++)
        for (size_t i = 0; i < count; i++)
            if (values[i].links[m] >= strand->chains[m].old)
                chains_forward(&strand->chains[m], &values[i].links[m]);
}

static G_GNUC_NO_INLINE void collect(Strand *strand)
{
    bool whole = false;
    for (uint32_t m = 0; m < strand->measures; m++)
        whole |= strand->chains[m].old >= strand->chains[m].old_limit;
    for (uint32_t m = 0; m < strand->measures; m++)
        chains_begin_collection(&strand->chains[m], whole);
    keep_values(strand->cells, CELL_COUNT, strand);
    shadow_visit(strand->shadow, whole, keep_values, strand);
    for (uint32_t m = 0; m < strand->measures; m++)
        chains_compact(&strand->chains[m]);
    forward_values(strand->cells, CELL_COUNT, strand);
    shadow_visit(strand->shadow, whole, forward_values, strand);
    for (uint32_t m = 0; m < strand->measures; m++)
        chains_end_collection(&strand->chains[m], whole, strand->shadow->value_count);
    shadow_forget_changes(strand->shadow);
}

INLINE void add_edge(Strand *strand, uint32_t *known, uint32_t from, uint32_t to, uint32_t operand)
{
    if (G_UNLIKELY(*known != from)) {
        *known = from;
        graph_add_edge(strand->graph, from, to, operand);
    }
}

INLINE void lengthen(const Strand *strand, uint32_t *links, const Value *value, uint32_t measures)
{
    for (uint32_t m = 0; m < measures; m++)
        links[m] = chains_longer(&strand->chains[m], links[m], value->links[m]);
}

INLINE bool is_on_stack(const Strand *strand, uint64_t address)
{
    return address >= strand->stack_low && address < strand->stack_high;
}

INLINE void load(Strand *strand, Step *step, uint64_t address, uint64_t size, Intake *intake,
                 uint32_t measures)
{
    const uint32_t own = step->source + 1;
    const Chains *chains = &strand->chains[BY_COUNT];
    const uint64_t floor = chains_length(chains, chains->floor);
    const bool is_local = is_on_stack(strand, address);
    const uint64_t start = address;
    /* A local variable that one store of this call has written passes its source on. */
    uint32_t source = own;
    bool is_first = true;
    for (const uint64_t end = address + size; address < end; is_first = false) {
        const ShadowPage *page = shadow_page(strand->shadow, address);
        if (!page->values) {
            source = own;
            address = (address | (SHADOW_PAGE - 1)) + 1;
            continue;
        }
        const Value *value = &page->values[address % SHADOW_PAGE >> page->grain_bits];
        address = ((address >> page->grain_bits) + 1) << page->grain_bits;
        const bool is_fresh = chains_length(chains, value->links[BY_COUNT]) > floor;
        source =
            is_local && is_fresh && (is_first || source == value->source) ? value->source : own;
        if (!is_fresh)
            continue;
        lengthen(strand, intake->accesses, value, measures);
        if (source == own || address < end)
            add_edge(strand, &step->known_stored, value->source, own, OPERAND_MEMORY);
    }
    intake->loaded = source;
    if (source != own)
        return;
    if (step->loaded_in == strand->call && step->loaded_from != start)
        graph_use(strand->graph, own, USE_VARYING);
    step->loaded_in = strand->call;
    step->loaded_from = start;
}

INLINE void store(Strand *strand, uint64_t address, uint64_t size, Value result)
{
    shadow_write(strand->shadow, address, size, result);
    if (!is_on_stack(strand, address) || address >= strand->region_sp)
        graph_use(strand->graph, result.source, USE_OUTPUT);
}

/* Loads into `intake`, or if that is NULL stores `result`. */
static G_GNUC_NO_INLINE void access_irregular(Strand *strand, Step *step, const uint64_t *values,
                                              Intake *intake, const Value *result)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(&step->site->instruction, values, true, accesses);
    for (const Access *access = accesses; access < accesses + count; access++) {
        uint64_t mask = access->byte_mask;
        do {
            const uint64_t address = access->address + (mask ? (uint64_t)__builtin_ctzll(mask) : 0);
            const uint64_t size = mask ? 1 : access->count * access->size;
            if (intake && access->reads)
                load(strand, step, address, size, intake, strand->measures);
            else if (!intake && access->writes)
                store(strand, address, size, *result);
        } while (mask &= mask - 1);
    }
}

/* The one source that a move has, or UINT32_MAX if it mixes several. */
INLINE uint32_t moved_source(const Strand *strand, const Dependences *dependences, uint32_t source)
{
    for (uint32_t i = 0; i < dependences->input_count; i++) {
        const uint32_t other = strand->cells[dependences->inputs[i]].source;
        if (other && source && other != source)
            return UINT32_MAX;
        source = other ? other : source;
    }
    return source;
}

INLINE uint32_t find_source(Strand *strand, Step *step, uint32_t loaded)
{
    const Dependences *dependences = &step->dependences;
    uint32_t source = step->is_move ? moved_source(strand, dependences, loaded) : UINT32_MAX;
    if (source == UINT32_MAX) {
        source = step->source;
        for (uint32_t i = 0; i < dependences->input_count; i++)
            add_edge(strand, &step->known[i], strand->cells[dependences->inputs[i]].source, source,
                     dependences->operands[i]);
        add_edge(strand, &step->known_load, loaded, source, OPERAND_MEMORY);
    }
    if (step->is_branch || step->has_target)
        graph_use(strand->graph, source, step->is_branch ? USE_BRANCH : USE_ADDRESS);
    return source;
}

INLINE uint32_t extend(Chains *chains, const Step *step, const Intake *intake, uint32_t measure,
                       bool counted)
{
    const uint32_t value = intake->values[measure];
    const uint32_t access = intake->accesses[measure];
    const uint32_t wait = measure == BY_LATENCY && counted ? step->load_latency : 0;
    const bool waits = chains_length(chains, access) + wait > chains_length(chains, value);
    const uint32_t parent = waits ? access : value;
    if (!counted)
        return parent;
    return chains_extend(chains, parent, step->site->id,
                         measure == BY_LATENCY ? step->latency + waits * wait : 1);
}

static G_GNUC_NO_INLINE void turn_stack(Value *stack, uint32_t down)
{
    Value before[CELL_STACK_DEPTH];
    memcpy(before, stack, sizeof before);
    for (uint32_t i = 0; i < CELL_STACK_DEPTH; i++)
        stack[(i + down) % CELL_STACK_DEPTH] = before[i];
}

INLINE void write_cells(Strand *strand, const Dependences *dependences, Value result)
{
    Value *stack = &strand->cells[CELL_STACK];
    if (G_UNLIKELY(dependences->pushes))
        turn_stack(stack, dependences->pushes);
    for (uint32_t i = 0, count = dependences->output_count; i < count; i++)
        strand->cells[dependences->outputs[i]] = result;
    if (G_UNLIKELY(dependences->pops))
        turn_stack(stack, CELL_STACK_DEPTH - dependences->pops);
    if (G_UNLIKELY(dependences->swaps)) {
        const Value top = stack[0];
        stack[0] = stack[dependences->swaps];
        stack[dependences->swaps] = top;
    }
}

INLINE Value evaluate(Strand *strand, Step *step, const uint64_t *values, bool counted,
                      uint32_t measures)
{
    const Dependences *dependences = &step->dependences;
    Intake intake = {0};
    for (uint32_t m = 0; m < measures; m++)
        intake.values[m] = intake.accesses[m] = strand->chains[m].floor;
    for (uint32_t i = 0; i < dependences->input_count; i++)
        lengthen(strand, intake.values, &strand->cells[dependences->inputs[i]], measures);
    for (uint32_t i = 0; G_UNLIKELY(i < dependences->condition_count); i++) {
        const Value *flag = &strand->cells[dependences->conditions[i]];
        lengthen(strand, intake.values, flag, measures);
        graph_use(strand->graph, flag->source, USE_BRANCH);
    }
    for (uint32_t i = 0; i < dependences->address_count; i++) {
        const Value *part = &strand->cells[dependences->addresses[i]];
        lengthen(strand, intake.accesses, part, measures);
        graph_use(strand->graph, part->source, USE_ADDRESS);
    }
    /* By way of copies, so that the compiler can keep these two in registers. */
    if (G_UNLIKELY(!step->is_regular)) {
        Intake copy = intake;
        access_irregular(strand, step, values, &copy, NULL);
        intake = copy;
    } else {
        for (uint32_t i = 0; i < step->operand_count; i++)
            if (step->operands[i].reads)
                load(strand, step, values[i], step->operands[i].size, &intake, measures);
    }

    Value result = {.source = find_source(strand, step, intake.loaded)};
    for (uint32_t m = 0; m < measures; m++)
        result.links[m] = extend(&strand->chains[m], step, &intake, m, counted);
    return result;
}

INLINE void commit(Strand *strand, Step *step, const uint64_t *values, Value result)
{
    write_cells(strand, &step->dependences, result);
    if (G_UNLIKELY(!step->is_regular)) {
        access_irregular(strand, step, values, NULL, (Value[]){result});
        return;
    }
    for (uint32_t i = 0; i < step->operand_count; i++)
        if (step->operands[i].writes)
            store(strand, values[i], step->operands[i].size, result);
}

/* Leaves room for the rest of a block. */
static G_GNUC_NO_INLINE void execute_pieces(Strand *strand, const Step *step, uint64_t address,
                                            bool counted)
{
    if (!chains_have_room(&strand->chains[BY_COUNT], STEP_MAX_PIECES + BLOCK_MAX_LENGTH))
        collect(strand);
    Value results[STEP_MAX_PIECES];
    uint64_t values[STEP_MAX_PIECES] = {0};
    const uint32_t count = step->piece_count;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = address + step->pieces[i].offset;
        results[i] = evaluate(strand, &step->pieces[i], &values[i], counted, strand->measures);
    }
    for (uint32_t i = 0; i < count; i++)
        commit(strand, &step->pieces[i], &values[i], results[i]);
}

void strand_run(Strand *strand, Step *const *steps, uint32_t length, const uint64_t *values,
                bool counted)
{
    /* Each measure has as many young links. */
    if (G_UNLIKELY(!chains_have_room(&strand->chains[BY_COUNT], length)))
        collect(strand);
    for (Step *const *step = steps; step < steps + length; values += (*step++)->value_count) {
        if (G_UNLIKELY((*step)->piece_count))
            execute_pieces(strand, *step, *values, counted);
        else if (strand->measures == 1)
            commit(strand, *step, values, evaluate(strand, *step, values, counted, 1));
        else
            commit(strand, *step, values, evaluate(strand, *step, values, counted, MEASURES));
    }
}
