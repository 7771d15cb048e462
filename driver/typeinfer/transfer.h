/* The transfer functions: what an instruction does to the abstract values in the registers. */
#pragma once

#include "driver/typeinfer/ir.h"

/* Returns the address of a memory operand, given the values of the registers. */
AbstractValue transfer_address(const ModuleContext *context, const IrInstruction *instruction,
                               uint32_t operand, const AbstractValue *registers);
/* Returns the result of move `index`. `loaded` has what each move finds in memory, or is NULL. */
AbstractValue transfer_result(const ModuleContext *context, const IrInstruction *instruction,
                              uint32_t index, const AbstractValue *registers,
                              const AbstractValue *loaded);
/* Updates `registers` to their values after the instruction. */
void transfer_apply(const ModuleContext *context, const IrInstruction *instruction,
                    AbstractValue *registers, const AbstractValue *loaded);
