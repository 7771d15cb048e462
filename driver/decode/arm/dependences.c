/* The vector registers are 64 cells of 32 bits, which single, double and quad registers share. */
#include "driver/decode/arm/decoded.h"
#include "driver/decode/dependence_lists.h"

enum {
    CELL_SIGN_AND_ZERO = CELL_OWN,
    CELL_CARRY,
    CELL_OVERFLOW,
    CELL_GE,
    CELL_FLOAT_FLAGS,
    CELL_VECTORS,
    CELL_BYTES = 4,
    FLAGS_OPERAND = ARM_MAX_OPERANDS,
    SHIFT_OPERAND,
};

static void add_output(Dependences *dependences, Cells cells)
{
    add_cells(dependences->outputs, &dependences->output_count, cells);
}

static Cells core_cells(uint8_t number)
{
    const bool has_cells = number < ARM_PC && number != ARM_SP;
    return (Cells){CELLS_PER_REGISTER * number, has_cells ? CELLS_PER_REGISTER : 0};
}

static Cells cells_of(const ArmDecoded *decoded, const ArmOperand *operand)
{
    if (operand->kind == ARM_CORE)
        return core_cells(operand->number);
    if (!arm_is_vector(operand))
        return (Cells){0};
    const uint32_t count = arm_register_bytes(operand) / CELL_BYTES;
    const uint32_t first = CELL_VECTORS + count * operand->number;
    if (operand->lane < 0)
        return (Cells){first, count};
    /* A dot product's index picks four bytes. */
    const uint32_t bytes =
        arm_is_among(decoded, " vsdot vudot ") ? CELL_BYTES : decoded->syntax.types[0].bytes;
    return (Cells){first + (uint32_t)operand->lane * bytes / CELL_BYTES, 1};
}

static bool writes_part_of_cell(const ArmDecoded *decoded, const ArmOperand *operand)
{
    const uint32_t bytes = decoded->syntax.types[0].bytes;
    return arm_is_vector(operand) && bytes < CELL_BYTES &&
           (operand->lane >= 0 || arm_is_among(decoded, " vcvtb vcvtt "));
}

static void add_operands(const ArmDecoded *decoded, Dependences *dependences)
{
    const ArmSyntax *syntax = &decoded->syntax;
    for (uint32_t i = 0; i < syntax->count; i++) {
        const ArmOperand *operand = &syntax->operands[i];
        const bool is_result = i < decoded->results;
        dependences->uses_sp |= arm_is_core(operand, ARM_SP);
        if (is_result)
            add_output(dependences, cells_of(decoded, operand));
        if (is_result ? arm_has(decoded, ARM_ACCUMULATES) || writes_part_of_cell(decoded, operand)
                      : !decoded->is_constant)
            add_input(dependences, cells_of(decoded, operand), i);
    }
    add_input(dependences, core_cells(syntax->shift.by), SHIFT_OPERAND);
}

static void add_address(const ArmDecoded *decoded, Dependences *dependences)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const Cells base = core_cells(syntax->address.base);
    add_cells(dependences->addresses, &dependences->address_count, base);
    add_cells(dependences->addresses, &dependences->address_count,
              cells_of(decoded, &syntax->address.offset));
    if (syntax->writes_back && !arm_writes_register(decoded, syntax->address.base))
        add_cells(dependences->updates, &dependences->update_count, base);
}

/* A transfer is split into parts only if each register has cells of its own, and lies in memory as
 * a whole. The pc comes last, and is simply left over. */
static void add_parts(const ArmDecoded *decoded, Dependences *dependences)
{
    const ArmSyntax *syntax = &decoded->syntax;
    const ArmOperand *first = &syntax->operands[0], *last = first + MAX(syntax->count, 1) - 1;
    const bool is_interleaved =
        arm_has(decoded, ARM_STRUCTURES) && (syntax->name[3] != '1' || first->lane != ARM_NO_LANE);
    const bool loads = arm_has(decoded, ARM_LOADS);
    if (syntax->count < 2 || loads == arm_has(decoded, ARM_STORES) || is_interleaved ||
        arm_has(decoded, ARM_EXCLUSIVE))
        return;
    const uint32_t cells = cells_of(decoded, first).count;
    if ((loads ? dependences->output_count : dependences->input_count) !=
        cells * (syntax->count - arm_is_core(last, ARM_PC)))
        return;
    dependences->part_size = cells ? (uint8_t)arm_register_bytes(first) : 0;
    dependences->part_cells = (uint8_t)cells;
}

/* `tested` has the flags for each pair of conditions, from eq and ne on. */
static void add_condition(const ArmDecoded *decoded, const Instruction *instruction,
                          Dependences *dependences)
{
    enum { NZ = 1, C = 2, V = 4 };
    static const uint8_t tested[] = {NZ, C, NZ, V, NZ | C, NZ | V, NZ | V, NZ | C | V};
    for (uint32_t i = 0; arm_reads_flags(decoded) && i < MAX_CONDITIONS; i++) {
        const Cells flag = {CELL_SIGN_AND_ZERO + i,
                            tested[decoded->encoding.condition / 2] >> i & 1};
        if (instruction->is_predicated)
            add_cells(dependences->conditions, &dependences->condition_count, flag);
        else
            add_input(dependences, flag, FLAGS_OPERAND);
    }
}

static void add_flags_read(const ArmDecoded *decoded, Dependences *dependences)
{
    if (arm_has(decoded, ARM_USES_CARRY) || decoded->syntax.shift.through_carry)
        add_input(dependences, (Cells){CELL_CARRY, 1}, FLAGS_OPERAND);
    if (arm_has(decoded, ARM_USES_GE))
        add_input(dependences, (Cells){CELL_GE, 1}, FLAGS_OPERAND);
    if (arm_is_among(decoded, " vmrs "))
        add_input(dependences, (Cells){CELL_FLOAT_FLAGS, 1}, FLAGS_OPERAND);
}

/* A logical instruction sets the carry to the bit that its shift drops. */
static void add_flags_written(const ArmDecoded *decoded, Dependences *dependences)
{
    const bool shifts =
        decoded->syntax.shift.is_present || arm_is_among(decoded, " lsl lsr asr ror rrx ");
    if (decoded->syntax.operands[0].is_flags ||
        (decoded->sets_flags && arm_has(decoded, ARM_ARITHMETIC)))
        add_output(dependences, (Cells){CELL_SIGN_AND_ZERO, 3});
    else if (decoded->sets_flags)
        add_output(dependences, (Cells){CELL_SIGN_AND_ZERO, shifts ? 2 : 1});
    if (arm_has(decoded, ARM_SETS_GE))
        add_output(dependences, (Cells){CELL_GE, 1});
    if (arm_is_among(decoded, " vcmp vcmpe vmsr "))
        add_output(dependences, (Cells){CELL_FLOAT_FLAGS, 1});
}

static void add_system_call(Dependences *dependences)
{
    static const uint8_t used[] = {ARM_R7, ARM_R0, ARM_R0 + 1, ARM_R0 + 2};
    for (uint32_t i = 0; i < G_N_ELEMENTS(used); i++)
        add_input(dependences, core_cells(used[i]), i);
    add_output(dependences, core_cells(ARM_R0));
}

void arm_describe_dependences(const ArmDecoded *decoded, const Instruction *instruction,
                              Dependences *dependences)
{
    add_condition(decoded, instruction, dependences);
    if (instruction->is_skipped)
        return;
    add_operands(decoded, dependences);
    add_address(decoded, dependences);
    if (instruction->operand_count)
        add_parts(decoded, dependences);
    add_flags_read(decoded, dependences);
    add_flags_written(decoded, dependences);
    if (instruction->flow == FLOW_CALL)
        add_output(dependences, core_cells(ARM_LR));
    if (instruction->flow == FLOW_SYSCALL)
        add_system_call(dependences);
}
