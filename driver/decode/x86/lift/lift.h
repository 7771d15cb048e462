#pragma once

#include "driver/decode/lifter.h"
#include "driver/decode/x86/decoded.h"

/* The stack pointer's own changes and a call's return address are left out. */
void x86_lift(const X86Decoded *decoded, const Instruction *instruction, Lifter *lifter);
