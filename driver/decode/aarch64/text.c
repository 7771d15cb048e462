/* Disassembles an instruction, and evens out the differences between Capstone 4, 5 and 6 that
 * matter. */
#include <inttypes.h>
#include <string.h>

#include "driver/decode/aarch64/decoded.h"
#include "driver/decode/bits.h"
#include "driver/decode/instruction_text.h"
#include "driver/decode/operand_text.h"

static void rename_as_move(A64Decoded *decoded, uint64_t value)
{
    const uint32_t width = decoded->word >> 31 ? 64 : 32;
    const int64_t number = bits_signed(value, width);
    char *comma = decoded->operand_text + strcspn(decoded->operand_text, ",");
    const size_t room = sizeof decoded->operand_text - (size_t)(comma - decoded->operand_text);
    if (number > -10 && number < 10)
        g_snprintf(comma, room, ", #%" PRId64, number);
    else
        g_snprintf(comma, room, ", #%s0x%" PRIx64, number < 0 ? "-" : "",
                   number < 0 ? -(uint64_t)number : (uint64_t)number);
    g_strlcpy(decoded->name, "mov", sizeof decoded->name);
}

/* Assemblers call these instructions mov, but Capstone 4 does not. */
static void prefer_aliases(A64Decoded *decoded)
{
    const uint32_t word = decoded->word;
    const bool is_movz_or_movn = (word & 0x3f800000) == 0x12800000;
    const bool is_orr_with_zero = (word & 0x7f8003e0) == 0x320003e0;
    if (is_movz_or_movn) {
        const uint64_t value = (uint64_t)(word >> 5 & 0xffff) << 16 * (word >> 21 & 3);
        rename_as_move(decoded, word >> 30 & 1 ? value : ~value);
    } else if (is_orr_with_zero) {
        rename_as_move(decoded, g_ascii_strtoull(strrchr(decoded->operand_text, '#') + 1, NULL, 0));
    } else if (strcmp(decoded->name, "ins") == 0) {
        g_strlcpy(decoded->name, "mov", sizeof decoded->name);
    }
}

/* Capstone takes unknown system instructions for moves of registers that cannot exist. */
static bool is_misread(const A64Decoded *decoded)
{
    return a64_is_among(decoded, " mrs msr ") && !(decoded->word >> 20 & 1) &&
           !strchr(decoded->operand_text, '#');
}

bool a64_disassemble(csh capstone, A64Decoded *decoded)
{
    if (a64_disassemble_extension(decoded))
        return true;
    const uint32_t code = GUINT32_TO_LE(decoded->word);
    cs_insn *found = NULL;
    if (!cs_disasm(capstone, (const uint8_t *)&code, sizeof code, decoded->address, 1, &found))
        return false;
    g_strlcpy(decoded->name, found->mnemonic, sizeof decoded->name);
    operand_text_copy(decoded->operand_text, sizeof decoded->operand_text, found->op_str);
    cs_free(found, 1);
    prefer_aliases(decoded);
    return !is_misread(decoded);
}

bool a64_is_among(const A64Decoded *decoded, const char *names)
{
    return mnemonic_is_among(decoded->name, names);
}
