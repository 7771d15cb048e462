/* Reduces DWARF's call frame information, which can express nearly anything, to the few shapes of
 * frame that compilers make. Anything else stops the unwinding: a short stack is better than
 * a wrong one. The CFA is the caller's stack pointer. */
#include "driver/symbols/dwarf/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

#include "driver/symbols/dwarf/debug_info.h"

enum { X86_WORD_SIZE = 8 };

/* These are DWARF's register numbers. */
typedef struct {
    uint16_t machine;
    uint8_t sp, fp, second_fp; /* A second_fp of 0 means that there is none. */
} FrameRegisters;

static const FrameRegisters machines[] = {
    {EM_X86_64, 7, 6},
    {EM_AARCH64, 31, 29},
    {EM_ARM, 13, 11, UNWIND_SECOND_FP},
    {EM_RISCV, 2, 8},
};

static const UnwindRule STOP = {.kind = UNWIND_STOP};

typedef struct {
    enum { SAVED_ELSEWHERE, SAVED_NOT, SAVED_FROM_CFA, SAVED_AT_ITSELF } kind;
    int32_t offset;
} RegisterRule;

static bool fits_offset(Dwarf_Word value)
{
    return (int64_t)value == (int32_t)value;
}

static RegisterRule saved_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return (RegisterRule){.kind = SAVED_ELSEWHERE};
    /* With no operations, NULL means "same value" and anything else "undefined". */
    if (count == 0)
        return (RegisterRule){.kind = operations ? SAVED_ELSEWHERE : SAVED_NOT};
    /* libdw starts every location by pushing the CFA. */
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa) {
        const Dwarf_Op *operation = &operations[1];
        if (operation->atom == DW_OP_plus_uconst && fits_offset(operation->number))
            return (RegisterRule){SAVED_FROM_CFA, (int32_t)operation->number};
        if (operation->atom == DW_OP_breg0 + number && operation->number == 0)
            return (RegisterRule){.kind = SAVED_AT_ITSELF};
    }
    return (RegisterRule){.kind = SAVED_ELSEWHERE};
}

static bool is_plain(RegisterRule saved)
{
    return saved.kind == SAVED_NOT || saved.kind == SAVED_FROM_CFA;
}

static UnwindRule rule_for_cfa(Dwarf_Frame *frame, const FrameRegisters *registers)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return STOP;
    if (count == 1 && operations[0].atom == DW_OP_bregx && fits_offset(operations[0].number2)) {
        const int32_t offset = (int32_t)operations[0].number2;
        const Dwarf_Word base = operations[0].number;
        if (base == registers->sp)
            return (UnwindRule){UNWIND_FROM_SP, offset};
        if (base == registers->fp)
            return (UnwindRule){UNWIND_FROM_FP, offset};
        if (base && base == registers->second_fp)
            return (UnwindRule){UNWIND_FROM_SECOND_FP, offset};
    }
    if (count == 2 && operations[0].atom == DW_OP_breg0 + registers->fp &&
        fits_offset(operations[0].number) && operations[1].atom == DW_OP_deref)
        return (UnwindRule){UNWIND_THROUGH_FP, (int32_t)operations[0].number};
    return STOP;
}

static UnwindRule rule_for_frame(Dwarf_Frame *frame, const FrameRegisters *registers)
{
    bool is_signal_frame = false;
    const int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (return_register < 0 || is_signal_frame)
        return STOP;
    const RegisterRule return_address = saved_register(frame, return_register);
    const RegisterRule fp = saved_register(frame, registers->fp);
    const RegisterRule second_fp = registers->second_fp
                                       ? saved_register(frame, registers->second_fp)
                                       : (RegisterRule){.kind = SAVED_NOT};
    UnwindRule rule = rule_for_cfa(frame, registers);
    if (rule.kind == UNWIND_STOP || !is_plain(return_address) || !is_plain(second_fp) ||
        (registers->machine == EM_X86_64 && return_address.offset != -X86_WORD_SIZE) ||
        (rule.kind == UNWIND_THROUGH_FP ? fp.kind != SAVED_AT_ITSELF : !is_plain(fp)))
        return STOP;
    rule.saved_fp = fp.offset;
    rule.saved_second_fp = second_fp.offset;
    rule.saved_return = return_address.offset;
    return rule;
}

static void free_eh_frame(void *slot)
{
    dwarf_cfi_end(*(Dwarf_CFI **)slot);
    g_free(slot);
}

/* Returns NULL if the file has no .eh_frame. The indirection lets that answer be cached too. */
static Dwarf_CFI *eh_frame_of(Binary *binary)
{
    static const BinaryTableKey key = {free_eh_frame};
    Dwarf_CFI **slot = binary_table(binary, &key);
    if (!slot) {
        slot = binary_attach(binary, &key, g_new(Dwarf_CFI *, 1));
        *slot = dwarf_getcfi_elf(binary_file(binary)->elf);
    }
    return *slot;
}

static Dwarf_Frame *frame_in(Dwarf_CFI *table, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    return table && dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

UnwindRule binary_unwind_rule(Binary *binary, uint64_t address)
{
    const FrameRegisters *registers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        if (machines[i].machine == binary_file(binary)->header.e_machine)
            registers = &machines[i];
    if (!registers || !binary_code_at(binary, address))
        return STOP;

    Dwarf_Frame *frame = frame_in(eh_frame_of(binary), address);
    if (!frame)
        frame = frame_in(dwarf_getcfi(debug_info_of(binary)->dwarf), address);
    if (!frame)
        return STOP;
    const UnwindRule rule = rule_for_frame(frame, registers);
    free(frame);
    return rule;
}
