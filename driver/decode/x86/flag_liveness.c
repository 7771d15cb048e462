#include "driver/decode/x86/flag_liveness.h"

#include <Zydis/Zydis.h>

bool x86_flags_are_dead(const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction info;
    for (size_t at = 0;
         ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + at, size - at, &info));
         at += info.length) {
        switch (info.mnemonic) {
        case ZYDIS_MNEMONIC_ADD:
        case ZYDIS_MNEMONIC_SUB:
        case ZYDIS_MNEMONIC_NEG:
        case ZYDIS_MNEMONIC_CMP:
        case ZYDIS_MNEMONIC_TEST:
        case ZYDIS_MNEMONIC_AND:
        case ZYDIS_MNEMONIC_OR:
        case ZYDIS_MNEMONIC_XOR:
        case ZYDIS_MNEMONIC_COMISS:
        case ZYDIS_MNEMONIC_COMISD:
        case ZYDIS_MNEMONIC_UCOMISS:
        case ZYDIS_MNEMONIC_UCOMISD:
            return true;
        default:
            break;
        }
        const ZydisInstructionCategory kind = info.meta.category;
        if ((info.cpu_flags && info.cpu_flags->tested) ||
            info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE || kind == ZYDIS_CATEGORY_RET ||
            kind == ZYDIS_CATEGORY_SYSCALL || kind == ZYDIS_CATEGORY_INTERRUPT ||
            kind == ZYDIS_CATEGORY_SYSTEM || kind == ZYDIS_CATEGORY_COND_BR ||
            kind == ZYDIS_CATEGORY_UNCOND_BR || info.mnemonic == ZYDIS_MNEMONIC_UD2)
            return false;
    }
    return false;
}
