/* Reduces DWARF's call frame information, which can express nearly anything, to the few shapes of
 * frame that x86-64 compilers make. Anything else stops the unwinding: a short stack is better than
 * a wrong one. The CFA is the caller's stack pointer. */
#include "driver/symbols/debug_info.h"

#include <dwarf.h>
#include <stdlib.h>

/* DWARF's numbers for the registers of x86-64. */
enum { REGISTER_FP = 6, REGISTER_SP = 7, WORD_SIZE = 8 };

static const UnwindRule STOP = {.kind = UNWIND_STOP};

typedef struct {
    enum { SAVED_ELSEWHERE, SAVED_NOT, SAVED_FROM_CFA, SAVED_AT_FP } place;
    int32_t offset;
} Saved;

static bool fits_offset(Dwarf_Word value)
{
    return (int64_t)value == (int32_t)value;
}

static Saved saved_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return (Saved){.place = SAVED_ELSEWHERE};
    /* With no operations, NULL means "same value" and anything else "undefined". */
    if (count == 0)
        return (Saved){.place = operations ? SAVED_ELSEWHERE : SAVED_NOT};
    /* libdw starts every location by pushing the CFA. */
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa) {
        const Dwarf_Op *operation = &operations[1];
        if (operation->atom == DW_OP_plus_uconst && fits_offset(operation->number))
            return (Saved){SAVED_FROM_CFA, (int32_t)operation->number};
        if (operation->atom == DW_OP_breg0 + REGISTER_FP && operation->number == 0)
            return (Saved){.place = SAVED_AT_FP};
    }
    return (Saved){.place = SAVED_ELSEWHERE};
}

static UnwindRule rule_for_cfa(Dwarf_Frame *frame)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return STOP;
    if (count == 1 && operations[0].atom == DW_OP_bregx && fits_offset(operations[0].number2)) {
        const int32_t offset = (int32_t)operations[0].number2;
        if (operations[0].number == REGISTER_SP)
            return (UnwindRule){.kind = UNWIND_FROM_SP, .offset = offset};
        if (operations[0].number == REGISTER_FP)
            return (UnwindRule){.kind = UNWIND_FROM_FP, .offset = offset};
    }
    if (count == 2 && operations[0].atom == DW_OP_breg0 + REGISTER_FP &&
        fits_offset(operations[0].number) && operations[1].atom == DW_OP_deref)
        return (UnwindRule){.kind = UNWIND_THROUGH_FP, .offset = (int32_t)operations[0].number};
    return STOP;
}

static UnwindRule rule_for_frame(Dwarf_Frame *frame)
{
    bool is_signal_frame = false;
    const int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (return_register < 0 || is_signal_frame)
        return STOP;
    const Saved return_address = saved_register(frame, return_register);
    if (return_address.place != SAVED_FROM_CFA || return_address.offset != -WORD_SIZE)
        return STOP;

    UnwindRule rule = rule_for_cfa(frame);
    const Saved fp = saved_register(frame, REGISTER_FP);
    if (rule.kind == UNWIND_THROUGH_FP)
        return fp.place == SAVED_AT_FP ? rule : STOP;
    if (rule.kind == UNWIND_STOP || (fp.place != SAVED_NOT && fp.place != SAVED_FROM_CFA))
        return STOP;
    rule.saved_fp = fp.offset;
    return rule;
}

static Dwarf_Frame *frame_in(Dwarf_CFI *table, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    return table && dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

UnwindRule binary_unwind_rule(Binary *binary, uint64_t address)
{
    if (binary->file->header.e_machine != EM_X86_64 || !binary_code_at(binary, address))
        return STOP;
    if (!binary->eh_frame_sought)
        binary->eh_frame = dwarf_getcfi_elf(binary->file->elf);
    binary->eh_frame_sought = true;

    Dwarf_Frame *frame = frame_in(binary->eh_frame, address);
    if (!frame)
        frame = frame_in(dwarf_getcfi(debug_info_of(binary)->dwarf), address);
    if (!frame)
        return STOP;
    const UnwindRule rule = rule_for_frame(frame);
    free(frame);
    return rule;
}
