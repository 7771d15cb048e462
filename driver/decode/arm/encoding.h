/* Reads what Capstone's text does not give: lengths, conditions and IT blocks. */
#pragma once

#include "driver/decode/arm/text.h"

/* Returns false if `size` is too short for the instruction. The `length` is set either way. */
bool arm_read_encoding(const uint8_t *bytes, size_t size, DecodeMode mode, ArmEncoding *encoding);
DecodeMode arm_next_mode(const ArmEncoding *encoding, DecodeMode mode);
DecodeMode arm_mode_of(uint64_t status);
bool arm_condition_holds(const Instruction *instruction, const Registers *registers);

bool arm_is_it(const ArmEncoding *encoding);
/* Recognises a b with a condition of its own, outside any IT block. */
bool arm_is_thumb_branch(const ArmEncoding *encoding);
/* Recognises the instructions of Armv8-M that Capstone would take for older ones. */
bool arm_is_misread(const ArmEncoding *encoding);
