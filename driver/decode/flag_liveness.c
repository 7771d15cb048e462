#include "driver/decode/flag_liveness.h"

bool flags_are_dead(Decoder *decoder, const uint8_t *bytes, size_t size)
{
    const RegisterSet flags = REGISTER_BIT(decoder_convention(decoder)->status);
    Instruction instruction;
    for (size_t at = 0; at < size; at += instruction.length) {
        decoder_decode(decoder, bytes + at, size - at, at, &instruction);
        if (instruction.reads & flags || instruction.flow != FLOW_NEXT ||
            instruction.class == CLASS_SYSTEM)
            return false;
        if (instruction.overwrites & flags)
            return true;
    }
    return false;
}
