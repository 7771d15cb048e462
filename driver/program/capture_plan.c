#include "driver/program/capture_plan.h"

#include <string.h>

/* What is known, before a micro-operation, of the source of a byte in the register file. */
typedef enum __attribute__((packed)) { BYTE_OTHER, BYTE_CONSTANT, BYTE_CONDITION } ByteSource;

/* What has to be known of one micro-operation. */
enum { WANTS_FIRST = 1, WANTS_SECOND = 2, WANTS_THIRD = 4, WANTS_CONDITION = 8 };

enum { GENERAL_BYTES = 8, MMX_BYTES = 8, PREDICATE_BITS = 64, LEAST_PREDICATE_BITS = 16 };

bool micro_is_arithmetic(const MicroOperation *step)
{
    static const bool kinds[OPERATION_COUNT] = {
        [OPERATION_ADD] = true,    [OPERATION_SUB] = true,  [OPERATION_MUL] = true,
        [OPERATION_DIV] = true,    [OPERATION_SQRT] = true, [OPERATION_SHIFT] = true,
        [OPERATION_MINMAX] = true, [OPERATION_ABS] = true};
    return step->kind == MICRO_OPERATION && kinds[step->operation];
}

bool micro_minds_denormals(const MicroOperation *step)
{
    return step->kind == MICRO_OPERATION && (step->type == TYPE_F32 || step->type == TYPE_F64) &&
           (step->operation == OPERATION_MUL || step->operation == OPERATION_DIV ||
            step->operation == OPERATION_SQRT || step->variant == VARIANT_FUSED);
}

static bool is_constant(const ByteSource *sources, Slice slice)
{
    for (uint32_t i = 0; i < slice.size; i++)
        if (sources[slice.start + i] != BYTE_CONSTANT)
            return false;
    return true;
}

static bool is_in_vector(Slice slice)
{
    return slice.start >= FILE_VECTORS && slice.start < FILE_X87;
}

static uint8_t wants_of(const MicroOperation *step, const ByteSource *sources, CaptureLevel level)
{
    if (step->kind == MICRO_SELECT && !step->is_masked)
        return sources[step->from[2].start] == BYTE_CONDITION ? WANTS_CONDITION : WANTS_THIRD;
    if (step->kind == MICRO_LOOKUP)
        return WANTS_SECOND;
    if (step->kind != MICRO_OPERATION)
        return 0;
    if ((level == CAPTURE_ALL && micro_is_arithmetic(step)) ||
        (level == CAPTURE_FACTORS && micro_minds_denormals(step)))
        return WANTS_FIRST | WANTS_SECOND;
    if (step->variant == VARIANT_AND || step->variant == VARIANT_AND_NOT)
        return is_constant(sources, step->from[0]) || is_constant(sources, step->from[1])
                   ? 0
                   : WANTS_FIRST | WANTS_SECOND;
    const bool is_vector = step->is_lane || is_in_vector(step->to) || is_in_vector(step->from[0]);
    return step->operation == OPERATION_SHIFT && is_vector ? WANTS_SECOND : 0;
}

static void follow_sources(const MicroOperation *step, ByteSource *sources)
{
    ByteSource *to = sources + step->to.start;
    if (step->kind == MICRO_COPY)
        memmove(to, sources + step->from[0].start, step->to.size);
    else if (step->kind != MICRO_KEEP)
        memset(to,
               step->kind == MICRO_CONSTANT    ? BYTE_CONSTANT
               : step->kind == MICRO_CONDITION ? BYTE_CONDITION
               : step->kind == MICRO_SIGN      ? sources[step->from[0].start]
                                               : BYTE_OTHER,
               step->to.size);
}

static bool is_any_needed(const bool *needed, Slice slice)
{
    return memchr(needed + slice.start, true, slice.size) != NULL;
}

/* Changes `needed` from the bytes that are needed after a micro-operation to those before it. */
static void need_inputs(const MicroOperation *step, uint8_t wants, CaptureLevel level, bool *needed)
{
    if (step->kind == MICRO_KEEP)
        return;
    bool results[FILE_SIZE];
    memcpy(results, needed + step->to.start, step->to.size);
    const bool is_needed = is_any_needed(needed, step->to);
    memset(needed + step->to.start, false, step->to.size);
    for (uint32_t i = 0; step->kind == MICRO_COPY && i < step->to.size; i++)
        needed[step->from[0].start + i] |= results[i];
    if (is_needed &&
        (step->kind == MICRO_SIGN || (step->kind == MICRO_OPERATION && level == CAPTURE_ALL)))
        wants |= WANTS_FIRST | WANTS_SECOND;
    for (uint32_t i = 0; i < G_N_ELEMENTS(step->from); i++)
        if (wants >> i & 1)
            memset(needed + step->from[i].start, true, step->from[i].size);
}

/* Marks the bytes whose values before the instruction are needed. Returns whether the condition
 * is. */
static bool find_needed(const GArray *steps, CaptureLevel level, bool needed[FILE_SIZE])
{
    ByteSource sources[FILE_SIZE] = {BYTE_OTHER};
    uint8_t *wants = g_new(uint8_t, steps->len);
    uint8_t all = 0;
    for (uint32_t i = 0; i < steps->len; i++) {
        const MicroOperation *step = &g_array_index(steps, MicroOperation, i);
        all |= wants[i] = wants_of(step, sources, level);
        follow_sources(step, sources);
    }
    for (uint32_t i = steps->len; all && i-- > 0;)
        need_inputs(&g_array_index(steps, MicroOperation, i), wants[i], level, needed);
    g_free(wants);
    return all & WANTS_CONDITION;
}

static void add_part(CapturePlan *plan, CapturedPart part, uint32_t bytes)
{
    const uint32_t words = (bytes + 7) / 8;
    if (plan->part_count == CAPTURE_MAX_PARTS || plan->word_count + words >= CAPTURE_MAX_WORDS)
        return;
    part.word = plan->word_count;
    plan->word_count += words;
    plan->parts[plan->part_count++] = part;
    plan->has_memory |= part.source == SOURCE_MEMORY;
    plan->has_wide |= part.source == SOURCE_WIDE;
    plan->needs |= part.source == SOURCE_GENERAL ? REGISTER_BIT(part.number) : 0;
}

/* Adds as much of a register as is needed, rounded up to a size that can be stored. */
static void add_wide(CapturePlan *plan, const bool *needed, WideRegister wide, Slice whole)
{
    const bool *last = memrchr(needed + whole.start, true, whole.size);
    if (!last)
        return;
    const bool is_predicate = wide.kind == WIDE_PREDICATE;
    uint32_t size = is_predicate ? LEAST_PREDICATE_BITS : sizeof(uint64_t);
    while (needed + whole.start + size <= last)
        size *= 2;
    wide.bytes = (uint8_t)(is_predicate ? size / 8 : size);
    add_part(plan, (CapturedPart){SOURCE_WIDE, .wide = wide, .slice = slice_part(whole, 0, size)},
             wide.bytes);
}

/* The flags, and the x86's segment bases after them, are not among the registers that can be
 * stored. */
static void add_registers(CapturePlan *plan, const bool *needed, const Convention *convention,
                          const Instruction *instruction)
{
    const RegisterSet named = instruction->reads | instruction->writes;
    for (uint8_t n = 0; n < REGISTER_COUNT && n != convention->status; n++) {
        const Slice slice = slice_general(n, GENERAL_BYTES);
        if (named & REGISTER_BIT(n) && convention->names[n] && is_any_needed(needed, slice))
            add_part(plan, (CapturedPart){SOURCE_GENERAL, n, .slice = slice}, GENERAL_BYTES);
    }
    for (uint8_t n = 0; slice_vector(n, 0).start < FILE_PREDICATES; n++)
        add_wide(plan, needed, (WideRegister){WIDE_VECTOR, n},
                 slice_vector(n, WIDE_REGISTER_MAX_BYTES));
    for (uint8_t n = 0; slice_predicate(n, 0).start < FILE_MMX; n++)
        add_wide(plan, needed, (WideRegister){WIDE_PREDICATE, n},
                 slice_predicate(n, PREDICATE_BITS));
    for (uint8_t n = 0; FILE_MMX + MMX_BYTES * n < FILE_X87; n++)
        add_wide(plan, needed, (WideRegister){WIDE_MMX, n},
                 (Slice){FILE_MMX + MMX_BYTES * n, MMX_BYTES});
}

/* A masked operand may reach into memory that cannot be read. An atomic one may be a device's, and
 * another thread may change it between two reads. */
static void add_memory(CapturePlan *plan, const bool *needed, const Instruction *instruction)
{
    if (instruction->shape != SHAPE_REGULAR || instruction->class == CLASS_ATOMIC)
        return;
    for (uint8_t n = 0; n < instruction->operand_count; n++) {
        const MemoryOperand *operand = &instruction->operands[n];
        const uint32_t size = operand->size;
        const bool is_loadable = size <= WIDE_REGISTER_MAX_BYTES && (size & (size - 1)) == 0;
        if (operand->reads && is_loadable && is_any_needed(needed, slice_memory(n, size)))
            add_part(plan, (CapturedPart){SOURCE_MEMORY, n, .slice = slice_memory(n, size)}, size);
    }
}

static bool any_minds_denormals(const GArray *steps)
{
    for (uint32_t i = 0; i < steps->len; i++)
        if (micro_minds_denormals(&g_array_index(steps, MicroOperation, i)))
            return true;
    return false;
}

bool capture_has_stack_move(const Move *move, const Convention *convention)
{
    const bool has_two = move->kind == MOVE_SUM || move->kind == MOVE_DIFFERENCE;
    if (move->from >= REGISTER_COUNT || (has_two && move->other >= REGISTER_COUNT))
        return false;
    return has_two || move->kind == MOVE_MASK ||
           (move->kind == MOVE_COPY && move->from != convention->sp &&
            move->from != convention->fp);
}

static void need_register(bool *needed, uint8_t number)
{
    memset(needed + slice_general(number, GENERAL_BYTES).start, true, GENERAL_BYTES);
}

bool capture_plan_make(Decoder *decoder, const Instruction *instruction, CaptureLevel level,
                       CapturePlan *plan)
{
    *plan = (CapturePlan){0};
    if (level == CAPTURE_NOTHING || instruction->flow == FLOW_SYSCALL ||
        instruction->flow == FLOW_TRAP || instruction->shape == SHAPE_REPEATED ||
        instruction->shape == SHAPE_GATHER)
        return false;
    const Convention *convention = decoder_convention(decoder);
    const Move *move = instruction_move_to(instruction, convention->sp);
    const bool moves_stack = move && capture_has_stack_move(move, convention);
    if (level == CAPTURE_STACK && !moves_stack)
        return false;
    bool needed[FILE_SIZE] = {false};
    if (moves_stack)
        need_register(needed, move->from);
    if (moves_stack && move->other != REGISTER_NONE)
        need_register(needed, move->other);
    g_autoptr(GArray) steps =
        level > CAPTURE_STACK ? decoder_lift(decoder, instruction, NULL) : NULL;
    plan->has_condition = steps && find_needed(steps, level, needed);
    if (is_any_needed(needed, (Slice){0, FILE_TEMPORARIES})) {
        add_registers(plan, needed, convention, instruction);
        add_memory(plan, needed, instruction);
    }
    if (steps && level >= CAPTURE_FACTORS && plan->has_wide && convention->float_control &&
        any_minds_denormals(steps))
        add_part(plan, (CapturedPart){SOURCE_FLOAT_CONTROL}, sizeof(uint64_t));
    if (plan->has_condition) {
        plan->word_count++;
        plan->needs |= convention->status == REGISTER_NONE ? instruction->reads
                                                           : REGISTER_BIT(convention->status);
    }
    return plan->word_count > 0;
}

bool capture_plan_load(const Instruction *instruction, CapturePlan *plan)
{
    const MemoryOperand *operand = &instruction->operands[0];
    *plan = (CapturePlan){0};
    if (instruction->operand_count != 1 || operand->writes || operand->size > GENERAL_BYTES ||
        instruction->flow != FLOW_NEXT || instruction->is_predicated)
        return false;
    bool needed[FILE_SIZE] = {[FILE_MEMORY] = true};
    add_memory(plan, needed, instruction);
    return plan->word_count > 0;
}
