/* Basic blocks may be cut differently from one call to the next, so calls are compared by
 * instruction: each that accesses memory, changes the flow or is the target of an indirect jump,
 * with its outcome and its addresses. The end of a call is compared too. */
#include "driver/analysis/constant_time/constant_time.h"

#include "driver/analysis/constant_time/reference.h"
#include "driver/record/memory/address_map.h"
#include "driver/util/compare.h"

enum { MAX_REFERENCE_BYTES = 512 << 20, LEAST_STACK_BYTES = 16 << 10 };
enum { LEAST_ALIGNMENT = 32, MOST_ALIGNMENT = 4096 };
/* A step is twice the id of a site, plus one if its branch is taken, or else this. */
#define STEP_END UINT64_MAX

typedef struct {
    ReferenceCursor cursor;
    uint64_t number, instructions;
    uint64_t shift;            /* Its stack lies this much above that of the reference. */
    const Site *last_transfer; /* The last instruction that changed the flow, or NULL. */
    const Site *last;          /* The last instruction of all, or NULL. */
    uint64_t alignments;       /* It has aligned some value to each power of two in this mask. */
    bool is_inlined;
    bool is_given_up; /* The rest of it cannot be compared. */
} Call;

typedef struct {
    const AnalysisSetup *setup;
    GHashTable *references; /* The Reference of each function or inlined copy. */
    GHashTable *calls;      /* The latest Call on each ReplayedStack. */
    GPtrArray *sites;       /* The sites that have run, by id. */
    size_t reference_bytes;
    const char *obstacle; /* Why there can be no verdict that the calls are alike. */
    const Site *culprit;  /* This is NULL until a call differs. */
    ProfileDifference difference;
} ConstantTime;

static void free_reference(void *data)
{
    Reference *reference = data;
    g_byte_array_unref(reference->bytes);
    g_free(reference);
}

static void *start(AnalysisSetup *setup)
{
    ConstantTime *state = g_new(ConstantTime, 1);
    *state = (ConstantTime){setup, g_hash_table_new_full(NULL, NULL, NULL, free_reference),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free), g_ptr_array_new()};
    return state;
}

static void prepare(void *data, const BasicBlock *block)
{
    const ConstantTime *state = data;
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        if (site->id >= state->sites->len)
            g_ptr_array_set_size(state->sites, (int)site->id + 1);
        state->sites->pdata[site->id] = (void *)site;
    }
}

/* Returns the outermost inlined copy whose call begins at `first`, or NULL for a real call. */
static const MarkedCopy *called_copy(const Site *first)
{
    const MarkedCopy *copy = first->roles & ROLE_CHOSEN ? NULL : first->copy;
    while (copy && copy->outer)
        copy = copy->outer;
    return copy;
}

static Reference *reference_of(const ConstantTime *state, const EventContext *context,
                               const Site *first)
{
    const MarkedCopy *copy = called_copy(first);
    const void *code = copy ? (const void *)copy : first->function;
    Reference *reference = g_hash_table_lookup(state->references, code);
    if (!reference) {
        reference = g_new(Reference, 1);
        *reference = (Reference){g_byte_array_new(), 0, context->call, context->entry_sp};
        g_hash_table_insert(state->references, (void *)code, reference);
    }
    return reference;
}

static bool differs(ConstantTime *state, const Call *call, const Site *site, const char *kind)
{
    state->culprit = site;
    state->difference = (ProfileDifference){kind, PROFILE_NONE, call->number,
                                            call->cursor.reference->first_call, call->instructions};
    return false;
}

/* The call is at `site` and the reference at `other`, either of which is NULL at its end. */
static bool blame(ConstantTime *state, Call *call, const Site *site, const Site *other)
{
    if (site && other && site->address == other->address)
        return differs(state, call, site, "branch");
    if (call->last && call->last->instruction.indirect)
        return differs(state, call, call->last, "branch");
    /* The earlier of two instructions with a condition is the one that the other call skipped. */
    const Site *first = !other || (site && site->address < other->address) ? site : other;
    g_assert(first);
    if (first->instruction.is_predicated)
        return differs(state, call, first,
                       first->instruction.flow == FLOW_NEXT ? "length" : "branch");
    if (!call->is_inlined)
        return differs(state, call, call->last_transfer ? call->last_transfer : first, "branch");
    state->obstacle = "the compiler has unrolled an inlined copy, or mixed it with its host's "
                      "code; keep the function from being inlined";
    call->is_given_up = true;
    return false;
}

static bool check_step(ConstantTime *state, Call *call, const Site *site, bool is_taken)
{
    const uint64_t step = site ? 2 * (uint64_t)site->id + is_taken : STEP_END;
    const uint64_t expected = reference_next(&call->cursor, LANE_SITE, step);
    return expected == step ||
           blame(state, call, site,
                 expected == STEP_END ? NULL : state->sites->pdata[expected / 2]);
}

static void end_call(ConstantTime *state, Call *call)
{
    if (!state->culprit && !call->is_given_up)
        check_step(state, call, NULL, false);
}

static Call *call_of(ConstantTime *state, const EventContext *context, const Site *first)
{
    ReplayedStack *stack = context->replay->logged.stack;
    Call *call = g_hash_table_lookup(state->calls, stack);
    if (call && call->number == context->call)
        return call;
    if (call)
        end_call(state, call);
    Reference *reference = reference_of(state, context, first);
    reference->calls++;
    call = g_new(Call, 1);
    *call = (Call){{reference},
                   context->call,
                   .shift = context->entry_sp - reference->entry_sp,
                   .is_inlined = called_copy(first) != NULL};
    g_hash_table_insert(state->calls, stack, call);
    return call;
}

static bool is_on_stack(const ConstantTime *state, uint64_t address)
{
    return address_map_owner(state->setup->address_map, address, address + 1).area == AREA_STACK;
}

static bool is_just_below(uint64_t address, uint64_t sp)
{
    return sp - address - 1 < LEAST_STACK_BYTES;
}

/* Data that is aligned moves by the shift rounded up or down to its alignment. */
static bool moves_with_stack(const Call *call, uint64_t moved)
{
    for (uint64_t alignment = LEAST_ALIGNMENT; alignment <= call->alignments; alignment *= 2)
        if (call->alignments & alignment && (moved == (call->shift & -alignment) ||
                                             moved == ((call->shift + alignment - 1) & -alignment)))
            return true;
    return moved == call->shift;
}

/* The call's own frames have to move with the stack, and the rest of a stack may. A coroutine's
 * stack is no AREA_STACK, so its top counts as one too. */
static bool is_same_place(const ConstantTime *state, const Call *call, uint64_t address,
                          uint64_t expected)
{
    if (call->shift == 0)
        return address == expected;
    const uint64_t first_sp = call->cursor.reference->entry_sp, sp = first_sp + call->shift;
    if (moves_with_stack(call, address - expected))
        return address == expected || sp - address <= LEAST_STACK_BYTES ||
               is_on_stack(state, address);
    return address == expected &&
           !(is_just_below(address, sp) && is_just_below(address, first_sp) &&
             is_on_stack(state, address));
}

static bool check_address(ConstantTime *state, Call *call, const Site *site, uint64_t address)
{
    const uint64_t expected = reference_next(&call->cursor, LANE_ADDRESS, address);
    if (is_same_place(state, call, address, expected))
        return true;
    differs(state, call, site, "access");
    state->difference.address = address;
    state->difference.other_address = expected;
    return false;
}

static bool check_extent(ConstantTime *state, Call *call, const Site *site, uint64_t number)
{
    return reference_next(&call->cursor, LANE_OTHER, number) == number ||
           differs(state, call, site, "length");
}

static bool check_irregular(ConstantTime *state, Call *call, const Site *site,
                            const uint64_t *values)
{
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(&site->instruction, values, true, all);
    bool agrees = check_extent(state, call, site, count);
    for (const Access *access = all; agrees && access < all + count; access++)
        agrees = check_extent(state, call, site, access->count) &&
                 check_extent(state, call, site, access->byte_mask) &&
                 check_address(state, call, site, access->address);
    return agrees;
}

/* A thread-local variable, such as the stack protector's, lies elsewhere in each thread. */
static bool is_thread_constant(const MemoryOperand *operand)
{
    return operand->segment != REGISTER_NONE && operand->base == REGISTER_NONE &&
           operand->index == REGISTER_NONE;
}

static bool check_instruction(ConstantTime *state, Call *call, const Site *site,
                              const uint64_t *values, bool is_taken)
{
    if (!check_step(state, call, site, is_taken))
        return false;
    const Instruction *instruction = &site->instruction;
    if (instruction->flow != FLOW_NEXT)
        call->last_transfer = site;
    if (instruction->shape != SHAPE_REGULAR)
        return check_irregular(state, call, site, values);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!is_thread_constant(&instruction->operands[i]) &&
            !check_address(state, call, site, values[i]))
            return false;
    return true;
}

static bool is_shift(const Site *site)
{
    return site && site->instruction.operation_count > 0 &&
           site->instruction.operations[0].kind == OPERATION_SHIFT;
}

/* Compilers align a pointer with a mask or, without optimisation, by shifting it down and up. */
static void note_alignment(Call *call, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const uint64_t alignment = -(uint64_t)instruction->moves[i].constant;
        if (instruction->moves[i].kind == MOVE_MASK && alignment <= MOST_ALIGNMENT &&
            __builtin_popcountll(alignment) == 1)
            call->alignments |= alignment;
    }
    if (is_shift(site) && is_shift(call->last))
        call->alignments |= 2 * MOST_ALIGNMENT - LEAST_ALIGNMENT;
}

static bool check_run(ConstantTime *state, Call *call, const Run *run)
{
    const uint64_t *values = run->values;
    for (uint32_t i = 0; i < run->block->length; i++) {
        const Site *site = run->block->sites[i];
        const Instruction *instruction = &site->instruction;
        /* An instruction whose condition fails shows only if it would have done one of these. */
        if (instruction->operand_count > 0 || instruction->flow != FLOW_NEXT ||
            (call->last && call->last->instruction.indirect)) {
            const bool is_taken = i + 1 == run->block->length && run_is_taken(run);
            if (!check_instruction(state, call, site, values, is_taken))
                return false;
        }
        values += instruction_value_count(instruction, true);
        if (call->shift)
            note_alignment(call, site);
        call->instructions++;
        call->last = site;
    }
    return true;
}

static void take_runs(void *data, const EventContext *context, const Run *runs, size_t count)
{
    ConstantTime *state = data;
    if (!context->call && !runs->block->is_in_copy)
        state->obstacle = "some of the counted code ran outside any call, as in an OpenMP thread";
    if (state->culprit || !context->call)
        return;
    Call *call = call_of(state, context, runs->block->sites[0]);
    const GByteArray *bytes = call->cursor.reference->bytes;
    const size_t before = bytes->len;
    for (const Run *run = runs; run < runs + count && !state->culprit && !call->is_given_up;
         run++) {
        if (state->reference_bytes > MAX_REFERENCE_BYTES && reference_is_at_end(&call->cursor)) {
            state->obstacle =
                "a call is too long to keep in 512 MB, and only its start was checked";
            call->is_given_up = true;
        } else {
            check_run(state, call, run);
        }
    }
    state->reference_bytes += bytes->len - before;
}

static const char *find_obstacle(const ConstantTime *state, const Profile *profile)
{
    if (profile->call_details.per_call.calls < 2)
        return "it takes two whole calls, with different secrets";
    GHashTableIter references;
    g_hash_table_iter_init(&references, state->references);
    for (void *reference; g_hash_table_iter_next(&references, NULL, &reference);)
        if (((const Reference *)reference)->calls < 2)
            return "one of the chosen functions, or one of its clones or inlined copies, was "
                   "called only once";
    return state->obstacle;
}

static int compare_calls(const void *left, const void *right)
{
    return COMPARE(((const Call *)left)->number, ((const Call *)right)->number);
}

static void end_last_calls(ConstantTime *state)
{
    g_autoptr(GList) calls = g_list_sort(g_hash_table_get_values(state->calls), compare_calls);
    for (const GList *each = calls; each; each = each->next)
        end_call(state, each->data);
}

static void finish_last(void *data)
{
    ConstantTime *state = data;
    Profile *profile = builder_profile(state->setup->builder);
    if (profile->call_details.per_call.calls == profile->calls)
        end_last_calls(state);
    ProfileConstantTime *result = &profile->constant_time;
    result->reason = state->culprit ? NULL : find_obstacle(state, profile);
    result->verdict = state->culprit ? CALLS_DIFFER : result->reason ? NO_VERDICT : CALLS_AGREE;
    if (!state->culprit)
        return;
    result->difference = state->difference;
    result->difference.instruction = builder_instruction(state->setup->builder, state->culprit);
}

static void free_state(void *data)
{
    ConstantTime *state = data;
    g_hash_table_unref(state->references);
    g_hash_table_unref(state->calls);
    g_ptr_array_unref(state->sites);
    g_free(state);
}

static const AnalysisOption options[] = {
    {PART_CONSTANT_TIME, "Check that all calls run the same instructions on the same addresses",
     .needs_addresses = true},
    {0},
};

const Analysis constant_time_analysis = {
    .part = PART_CONSTANT_TIME,
    .options = options,
    .start = start,
    .prepare = prepare,
    .runs = take_runs,
    .finish_last = finish_last,
    .free = free_state,
};
