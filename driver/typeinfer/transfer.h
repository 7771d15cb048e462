/* The transfer functions: what an instruction does to the abstract values in the registers. */
#pragma once

#include "driver/typeinfer/ir.h"

/* The address of a memory operand, given the values of the registers. */
AbstractValue transfer_address(const ModuleContext *context, const IrInstruction *instruction,
                               uint32_t operand, const AbstractValue *registers);
/* What one of its moves gives. `loaded` has what each of them finds in memory, or is NULL. */
AbstractValue transfer_result(const ModuleContext *context, const IrInstruction *instruction,
                              uint32_t index, const AbstractValue *registers,
                              const AbstractValue *loaded);
/* Applies a step to the registers. */
void transfer_apply(const ModuleContext *context, const IrInstruction *instruction,
                    AbstractValue *registers, const AbstractValue *loaded);
