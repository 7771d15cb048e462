#include "driver/decode/x86/lift/lifting.h"

#include <string.h>

X86Lifting x86_lifting_make(const X86Decoded *decoded, const Instruction *instruction,
                            Lifter *lifter)
{
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    X86Lifting lifting = {lifter, decoded, instruction, .name = name + (*name == 'v'),
                          .is_legacy = decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY};
    for (uint32_t i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            lifting.has_immediate = true;
            lifting.immediate = operand->imm.value.u;
        } else if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK) {
            lifting.operands[lifting.count++] = operand;
            lifting.visible += i < decoded->info.operand_count_visible;
        }
    }
    return lifting;
}

Slice x86_register(ZydisRegister name)
{
    const uint32_t id = (uint32_t)ZydisRegisterGetId(name), general = x86_general_register(name);
    const uint32_t size = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8U;
    if (general != REGISTER_NONE)
        return slice_part(slice_general(general, 8),
                          name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH, size);
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return slice_vector(id, size);
    case ZYDIS_REGCLASS_MASK:
        return slice_predicate(id, 64);
    case ZYDIS_REGCLASS_MMX:
        return (Slice){(uint16_t)(FILE_MMX + 8 * id), 8};
    case ZYDIS_REGCLASS_X87:
        return (Slice){(uint16_t)(FILE_X87 + 16 * id), 10};
    default:
        return NO_SLICE;
    }
}

static bool is_memory(const X86Lifting *lifting, uint32_t operand)
{
    return lifting->operands[operand]->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static uint32_t size_of(const X86Lifting *lifting, uint32_t operand)
{
    const ZydisDecodedOperand *source = lifting->operands[operand];
    return is_memory(lifting, operand) ? MIN(source->size / 8U, MEMORY_MAX_BYTES)
                                       : x86_register(source->reg.value).size;
}

Slice x86_read(X86Lifting *lifting, uint32_t operand)
{
    if (!is_memory(lifting, operand))
        return x86_register(lifting->operands[operand]->reg.value);
    const ZydisDecodedInstruction *info = &lifting->decoded->info;
    const Slice memory = slice_memory(0, size_of(lifting, operand));
    if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || !info->raw.evex.b)
        return memory;
    const Slice copies = lift_temporary(lifting->lifter, info->avx.vector_length / 8U);
    for (uint32_t at = 0; at < copies.size; at += memory.size)
        lift_copy(lifting->lifter, slice_part(copies, at, memory.size), memory);
    return copies;
}

/* An Instruction has its loads first. */
static MicroOperation *store(X86Lifting *lifting, uint32_t offset, Slice value)
{
    return lift_store(lifting->lifter, lifting->instruction->operand_count - 1U, offset, value);
}

void x86_write(X86Lifting *lifting, uint32_t operand, Slice value)
{
    value = lift_resized(lifting->lifter, value, size_of(lifting, operand), false);
    if (is_memory(lifting, operand)) {
        store(lifting, 0, value);
        return;
    }
    const Slice to = x86_register(lifting->operands[operand]->reg.value);
    lift_resize(lifting->lifter, slice_part(to, 0, to.size == 4 ? 8 : to.size), value, false);
}

Slice x86_first(X86Lifting *lifting)
{
    return x86_read(lifting, lifting->is_legacy || lifting->visible < 2 ? 0 : 1);
}

Slice x86_last(X86Lifting *lifting)
{
    return x86_read(lifting, lifting->visible - 1);
}

uint32_t x86_width(const X86Lifting *lifting)
{
    return size_of(lifting, 0);
}

uint32_t x86_size_of_letter(char letter)
{
    return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'd' ? 4 : 8;
}

uint32_t x86_element(const X86Lifting *lifting)
{
    if (lifting->rule && lifting->rule->size)
        return lifting->rule->size;
    const char *end = lifting->name + strlen(lifting->name) - 1;
    const bool is_float =
        strchr("ps", end[-1]) && (*lifting->name != 'p' || lifting->name[1] == 'e');
    if (is_float && strchr("sdh", *end))
        return *end == 's' ? 4 : *end == 'd' ? 8 : 2;
    return x86_size_of_letter(*end);
}

static Slice mask_of_lane(const X86Lifting *lifting, uint32_t lane)
{
    const Instruction *instruction = lifting->instruction;
    const WideRegister *mask = &instruction->mask;
    if (mask->kind == WIDE_PREDICATE)
        return slice_lane(slice_predicate(mask->number, 64), lane, 1);
    return slice_top_byte(slice_lane(slice_vector(mask->number, mask->bytes), lane,
                                     mask->bytes / instruction->lanes));
}

static void write_lanes(X86Lifting *lifting, Slice value)
{
    Lifter *lifter = lifting->lifter;
    const uint32_t lanes = lifting->instruction->lanes, size = MAX(value.size / lanes, 1);
    const Slice old = is_memory(lifting, 0) ? NO_SLICE : x86_read(lifting, 0);
    const bool keeps = lifting->decoded->info.avx.mask.mode == ZYDIS_MASK_MODE_MERGING ||
                       lifting->instruction->shape == SHAPE_GATHER;
    const Slice zero = keeps || !old.size ? NO_SLICE : lift_number(lifter, 0, size);
    for (uint32_t lane = 0; lane < MIN(lanes, value.size); lane++) {
        const Slice each = slice_lane(value, lane, size), to = slice_lane(old, lane, size);
        MicroOperation *step =
            old.size ? lift_add(lifter, (MicroOperation){MICRO_SELECT, .to = to,
                                                         .from = {each, keeps ? to : zero}})
                     : store(lifting, lifting->instruction->shape == SHAPE_GATHER ? 0 : lane * size,
                             each);
        step->from[old.size ? 2 : 1] = mask_of_lane(lifting, lane);
        step->is_masked = true;
        step->lane = (uint8_t)lane;
    }
}

static bool is_vector(Slice slice)
{
    return slice.start >= FILE_VECTORS && slice.start < FILE_PREDICATES;
}

/* Writes the start of the first operand. */
static void write_masked(X86Lifting *lifting, Slice value)
{
    const Shape shape = lifting->instruction->shape;
    if (shape == SHAPE_MASKED || shape == SHAPE_GATHER)
        write_lanes(lifting, value);
    else if (is_memory(lifting, 0))
        store(lifting, 0, value);
    else
        lift_copy(lifting->lifter, slice_part(x86_read(lifting, 0), 0, value.size), value);
}

static void clear_from(X86Lifting *lifting, Slice to, uint32_t offset)
{
    const uint32_t end = is_vector(to) && !lifting->is_legacy ? WIDE_REGISTER_MAX_BYTES : to.size;
    lift_constant(lifting->lifter, slice_part(to, offset, end - offset), 0);
}

void x86_write_vector(X86Lifting *lifting, Slice value)
{
    const Slice to = is_memory(lifting, 0) ? NO_SLICE : x86_read(lifting, 0);
    if (to.size && to.start < FILE_VECTORS) {
        x86_write(lifting, 0, value);
        return;
    }
    value.size = (uint16_t)MIN(value.size, x86_width(lifting));
    write_masked(lifting, value);
    if (to.size)
        clear_from(lifting, to, value.size);
}

void x86_write_low(X86Lifting *lifting, Slice value)
{
    const Slice to = x86_read(lifting, 0);
    if (!is_vector(to)) {
        x86_write_vector(lifting, value);
        return;
    }
    write_masked(lifting, value);
    const uint32_t rest = XMM_BYTES - value.size;
    lift_copy(lifting->lifter, slice_part(to, value.size, rest),
              slice_part(x86_first(lifting), value.size, rest));
    clear_from(lifting, to, XMM_BYTES);
}

static uint8_t groups_of(uint32_t flags)
{
    const uint32_t others =
        ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_PF;
    return (flags & ZYDIS_CPUFLAG_CF ? FLAGS_CARRY : 0) | (flags & others ? FLAGS_OTHER : 0);
}

uint8_t x86_flags_tested(const X86Lifting *lifting)
{
    const ZydisAccessedFlags *flags = lifting->decoded->info.cpu_flags;
    return flags ? groups_of(flags->tested) : 0;
}

uint8_t x86_flags_changed(const X86Lifting *lifting)
{
    const ZydisAccessedFlags *flags = lifting->decoded->info.cpu_flags;
    return flags ? groups_of(flags->modified | flags->set_0 | flags->set_1) : 0;
}

static bool is_accessed(const X86Lifting *lifting, uint32_t operand, uint32_t actions)
{
    return lifting->operands[operand]->actions & actions && size_of(lifting, operand) > 0 &&
           (!is_memory(lifting, operand) || lifting->instruction->operand_count > 0);
}

/* The x87's stack grows before a result is written, and shrinks afterwards. */
static void move_x87_stack(Lifter *lifter, uint32_t pushes, uint32_t pops)
{
    const uint16_t size = (uint16_t)(16 * (CELL_STACK_DEPTH - pushes - pops));
    lift_copy(lifter, (Slice){(uint16_t)(FILE_X87 + 16 * pushes), size},
              (Slice){(uint16_t)(FILE_X87 + 16 * pops), size});
}

/* Returns the result of the instruction's counted operations, in `size` bytes. */
static Slice compute(X86Lifting *lifting, const Slice *inputs, uint32_t count, uint32_t size)
{
    Lifter *lifter = lifting->lifter;
    const Instruction *instruction = lifting->instruction;
    const Operation *operation = &instruction->operations[0];
    const Slice result = lift_temporary(lifter, size);
    const bool is_single = instruction->operation_count == 1 && operation->count == 1 &&
                           operation->kind != OPERATION_SELECT && operation->kind != OPERATION_FMA;
    if (is_single && count <= 3)
        lift_operation(lifter, operation->kind, operation->type, result, inputs[0], inputs[1])
            ->from[2] = inputs[2];
    else if (instruction->operation_count == 0 && count <= 1)
        lift_derive(lifter, result, inputs[0], NO_SLICE);
    else
        lift_opaque(lifter, instruction, result, inputs, count);
    return result;
}

void x86_lift_by_operands(X86Lifting *lifting)
{
    Lifter *lifter = lifting->lifter;
    Dependences stack = {0};
    x86_describe_dependences(lifting->decoded, lifting->instruction, &stack);
    Slice inputs[ZYDIS_MAX_OPERAND_COUNT + 1] = {0};
    uint32_t count = 0, size = 1;
    for (uint32_t i = 0; i < lifting->count; i++) {
        if (is_accessed(lifting, i, ZYDIS_OPERAND_ACTION_MASK_READ))
            inputs[count++] = x86_read(lifting, i);
        if (is_accessed(lifting, i, ZYDIS_OPERAND_ACTION_MASK_WRITE))
            size = MAX(size, size_of(lifting, i));
    }
    if (x86_flags_tested(lifting))
        inputs[count++] = lift_carry(lifter);
    const Slice result = compute(lifting, inputs, count, size);

    move_x87_stack(lifter, stack.pushes, 0);
    for (uint32_t i = 0; i < lifting->count; i++) {
        if (!is_accessed(lifting, i, ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (i == 0 && !is_memory(lifting, i) && is_vector(x86_read(lifting, i)))
            x86_write_vector(lifting, result);
        else
            x86_write(lifting, i, result);
    }
    move_x87_stack(lifter, 0, stack.pops);
    if (x86_flags_changed(lifting))
        lift_set_flags(lifter, x86_flags_changed(lifting), integer_type_of_size(MIN(size, 8)),
                       slice_part(result, 0, MIN(size, 8)), NO_SLICE);
}
