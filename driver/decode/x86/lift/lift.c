/* Picks the rule by which an instruction is lifted. */
#include "driver/decode/x86/lift/lift.h"

#include "driver/decode/x86/lift/lifting.h"

static const X86LiftRule *find_rule(const X86LiftRule *rules, const X86Decoded *decoded)
{
    for (; rules->names; rules++)
        if (x86_is_among(decoded, rules->names))
            return rules;
    return NULL;
}

static bool has_vectors(const X86Lifting *lifting)
{
    for (uint32_t i = 0; i < lifting->count; i++) {
        const ZydisDecodedOperand *operand = lifting->operands[i];
        const uint32_t start = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                   ? x86_register(operand->reg.value).start
                                   : 0;
        if (start >= FILE_VECTORS && start < FILE_X87)
            return true;
    }
    return false;
}

static void lift_flow(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    if (lifting->instruction->flow == FLOW_BRANCH)
        lift_branch(lifter, x86_flags_tested(lifting)
                                ? lift_condition(lifter, x86_flags_tested(lifting))
                                : slice_general(X86_RCX, 8));
    else if (lifting->instruction->flow == FLOW_SYSCALL)
        lift_derive(lifter, slice_general(X86_RAX, 8), NO_SLICE, NO_SLICE);
    else if (lifting->instruction->indirect && lifting->instruction->flow != FLOW_RETURN)
        lift_branch(lifter, x86_read(lifting, 0));
}

static void lift_constant_result(X86Lifting *lifting)
{
    const bool is_ones = x86_is_among(lifting->decoded, " pcmpeq* kxnor* ") || lifting->immediate;
    const Slice value = lift_number(lifting->lifter, is_ones ? UINT64_MAX : 0, x86_width(lifting));
    x86_write_vector(lifting, value);
    if (x86_flags_changed(lifting))
        lift_set_flags(lifting->lifter, x86_flags_changed(lifting), TYPE_I32, value, NO_SLICE);
}

void x86_lift(const X86Decoded *decoded, const Instruction *instruction, Lifter *lifter)
{
    X86Lifting lifting = x86_lifting_make(decoded, instruction, lifter);
    if (instruction->class == CLASS_NOP)
        return;
    if (instruction->flow != FLOW_NEXT) {
        lift_flow(&lifting);
        return;
    }
    if (x86_is_constant(decoded)) {
        lift_constant_result(&lifting);
        return;
    }
    if (instruction->class == CLASS_UNCLASSIFIED || instruction->shape == SHAPE_PACKED) {
        lifting.rule = NULL;
    } else if (has_vectors(&lifting)) {
        lifter->has_lanes = x86_lane_count(decoded) > 1;
        lifting.rule = find_rule(x86_shuffle_lifts, decoded);
        lifting.rule = lifting.rule ? lifting.rule : find_rule(x86_vector_lifts, decoded);
    } else {
        lifting.rule = find_rule(x86_scalar_lifts, decoded);
    }
    (lifting.rule ? lifting.rule->lift : x86_lift_by_operands)(&lifting);
}
