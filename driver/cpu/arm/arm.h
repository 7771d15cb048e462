/* Translates 32-bit Arm: A32 and Thumb, for the A, R and M profiles. */
#pragma once

#include "driver/cpu/builder/translator.h"

enum { ARM_UNCONDITIONAL = 14 };

/* Returns the code of the condition without which the instruction is skipped. */
uint32_t arm_predicate(const Translator *t, uint32_t length);
bool arm_translate(Translator *t, uint32_t length);
