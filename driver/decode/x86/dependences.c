/* Zydis says which operands are read and written, and how many of their bits. This file adds what
 * Zydis leaves out: which bits those are, the operands that only fill the rest of a vector, and the
 * moves of the x87 stack. */
#include <glib.h>

#include "driver/decode/dependence_lists.h"
#include "driver/decode/x86/decoded.h"

enum {
    VECTOR_PARTS = 3, /* A vector's cells are bits 0 to 31, bits 32 to 63, and the rest. */
    CELL_CARRY = CELL_OWN,
    CELL_OVERFLOW,
    CELL_OTHER_FLAGS,
    CELL_X87_FLAGS,
    CELL_MASKS,
    CELL_MMX = CELL_MASKS + 8,
    CELL_VECTORS = CELL_MMX + 8,
    FLAGS_OPERAND = ZYDIS_MAX_OPERAND_COUNT,
};
_Static_assert(CELL_VECTORS + 32 * VECTOR_PARTS <= CELL_COUNT, "");

static bool is_vector(ZydisRegister name)
{
    const ZydisRegisterClass class = ZydisRegisterGetClass(name);
    return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
           class == ZYDIS_REGCLASS_ZMM;
}

/* Returns the cells of the low `bits` of a vector register, or of the whole of any other
 * register. */
static Cells cells_of(ZydisRegister name, uint32_t bits)
{
    const uint32_t id = (uint32_t)ZydisRegisterGetId(name);
    const uint32_t general = x86_general_register(name);
    if (general != REGISTER_NONE && general != X86_RSP) {
        const bool is_high = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
        const bool is_byte = ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8;
        return (Cells){CELLS_PER_REGISTER * general + is_high, is_byte ? 1 : CELLS_PER_REGISTER};
    }
    if (is_vector(name))
        return (Cells){CELL_VECTORS + VECTOR_PARTS * id, bits <= 32   ? 1
                                                         : bits <= 64 ? 2
                                                                      : VECTOR_PARTS};
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_MASK:
        return (Cells){CELL_MASKS + id, 1};
    case ZYDIS_REGCLASS_MMX:
        return (Cells){CELL_MMX + id, 1};
    case ZYDIS_REGCLASS_X87:
        return (Cells){CELL_STACK + id, 1};
    default:
        return (Cells){0};
    }
}

/* Returns how many bits of a vector operand are read. That is 0 if the operand only supplies the
 * rest of a scalar result. */
static uint32_t bits_read(const X86Decoded *decoded, const Instruction *instruction, uint32_t index)
{
    const uint32_t size = decoded->operands[index].size;
    if (x86_is_among(
            decoded,
            " movhlps movhps movhpd unpckhps unpckhpd punpckhbw punpckhwd punpckhdq punpckhqdq "))
        return 128;
    if (x86_lane_count(decoded) > 1 || instruction->operation_count == 0 || size <= 64)
        return size;
    const Operation *operation = &instruction->operations[0];
    if (operation->type < TYPE_BF16 && operation->kind != OPERATION_CONVERT)
        return size;
    const bool has_one_source =
        operation->kind == OPERATION_SQRT || operation->kind == OPERATION_CONVERT ||
        operation->kind == OPERATION_ROUND || operation->kind == OPERATION_ESTIMATE;
    if (has_one_source && decoded->operands[index].encoding == ZYDIS_OPERAND_ENCODING_NDSNDD)
        return 0;
    return operation->type == TYPE_F64 ? 64 : 32;
}

/* Only in the legacy encoding does a write of less than 128 bits leave the rest of the vector. */
static Cells cells_written(const X86Decoded *decoded, const ZydisDecodedOperand *operand)
{
    if (decoded->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return cells_of(operand->reg.value, 128);
    Cells cells = cells_of(operand->reg.value, operand->size);
    if (x86_is_among(decoded, " movlhps movhps movhpd "))
        cells = (Cells){cells.first + VECTOR_PARTS - 1, 1};
    return cells;
}

static void add_register(const X86Decoded *decoded, const Instruction *instruction, uint32_t index,
                         Dependences *dependences)
{
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    const ZydisRegister name = operand->reg.value;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK && name == ZYDIS_REGISTER_K0)
        return;
    dependences->uses_sp |= x86_general_register(name) == X86_RSP &&
                            operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    const bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    /* Zydis takes a partial write for a read too. */
    const bool only_keeps =
        is_written && decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
        x86_is_among(decoded,
                     " movlhps movhlps movhps movhpd movlps movlpd movss movsd cvtsi2ss cvtsi2sd "
                     "cvtss2sd cvtsd2ss sqrtss sqrtsd rcpss rsqrtss roundss roundsd ") &&
        is_vector(name);
    const bool may_keep = operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE;
    const bool is_read =
        operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !only_keeps &&
        !(x86_is_constant(decoded) && operand->encoding != ZYDIS_OPERAND_ENCODING_MASK);
    const uint32_t bits = is_vector(name) ? bits_read(decoded, instruction, index) : operand->size;
    if ((is_read || may_keep) && bits > 0)
        add_input(dependences, cells_of(name, bits), index);
    if (is_written)
        add_cells(dependences->outputs, &dependences->output_count,
                  cells_written(decoded, operand));
}

static void add_address(const ZydisDecodedOperandMem *address, Dependences *dependences)
{
    const ZydisRegister parts[] = {address->base, address->index};
    for (uint32_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (address->type != ZYDIS_MEMOP_TYPE_AGEN) {
            add_cells(dependences->addresses, &dependences->address_count, cells_of(parts[i], 128));
        } else {
            dependences->uses_sp |= x86_general_register(parts[i]) == X86_RSP;
            add_input(dependences, cells_of(parts[i], 64), 1 + i);
        }
    }
}

static void add_flags(const X86Decoded *decoded, Dependences *dependences)
{
    static const uint32_t groups[] = {ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_OF,
                                      ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_PF};
    const ZydisAccessedFlags *flags = decoded->info.cpu_flags;
    for (uint32_t i = 0; flags && i < G_N_ELEMENTS(groups); i++) {
        if (flags->tested & groups[i])
            add_input(dependences, (Cells){CELL_CARRY + i, 1}, FLAGS_OPERAND);
        if ((flags->modified | flags->set_0 | flags->set_1) & groups[i])
            add_cells(dependences->outputs, &dependences->output_count, (Cells){CELL_CARRY + i, 1});
    }
}

static void add_x87(const X86Decoded *decoded, Dependences *dependences)
{
    dependences->pushes =
        x86_is_among(decoded, " fld fild fbld fld1 fldz fldpi fldl2e fldl2t fldlg2 "
                              "fldln2 fptan fsincos fxtract fdecstp ");
    dependences->pops =
        x86_is_among(decoded,
                     " fstp fstpnce fistp fisttp fbstp faddp fsubp fsubrp fmulp fdivp fdivrp fcomp "
                     "fucomp ficomp fcomip fucomip fyl2x fyl2xp1 fpatan ffreep fincstp ") +
        2 * x86_is_among(decoded, " fcompp fucompp ");
    if (x86_is_among(
            decoded,
            " fcom fcomp fcompp fucom fucomp fucompp ficom ficomp ftst fxam fprem fprem1 "))
        add_cells(dependences->outputs, &dependences->output_count, (Cells){CELL_X87_FLAGS, 1});
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_FNSTSW)
        add_input(dependences, (Cells){CELL_X87_FLAGS, 1}, FLAGS_OPERAND);
    /* One of fxch's operands is the top, whose id is 0, so the sum is the other's depth. */
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_FXCH)
        *dependences =
            (Dependences){.swaps = (uint8_t)(ZydisRegisterGetId(decoded->operands[0].reg.value) +
                                             ZydisRegisterGetId(decoded->operands[1].reg.value))};
}

static void add_system_call(Dependences *dependences)
{
    static const ZydisRegister used[] = {ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
                                         ZYDIS_REGISTER_RDX};
    for (uint32_t i = 0; i < G_N_ELEMENTS(used); i++)
        add_input(dependences, cells_of(used[i], 64), i);
    add_cells(dependences->outputs, &dependences->output_count, cells_of(used[0], 64));
}

void x86_describe_dependences(const X86Decoded *decoded, const Instruction *instruction,
                              Dependences *dependences)
{
    if (instruction->class == CLASS_NOP &&
        !x86_is_among(decoded, " prefetcht0 prefetcht1 prefetcht2 prefetchnta prefetchw "))
        return;
    for (uint32_t i = 0; i < decoded->info.operand_count; i++) {
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(decoded, instruction, i, dependences);
        else if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_address(&decoded->operands[i].mem, dependences);
    }
    add_flags(decoded, dependences);
    if (decoded->info.meta.isa_ext == ZYDIS_ISA_EXT_X87 ||
        decoded->info.mnemonic == ZYDIS_MNEMONIC_FISTTP)
        add_x87(decoded, dependences);
    if (instruction->flow == FLOW_SYSCALL)
        add_system_call(dependences);
}
