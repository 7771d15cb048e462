/* Capstone remembers the IT instructions that it has seen, and has no call to make it forget. So
 * an instruction of a block is shown to it after an IT of its own, and what is left of a block is
 * used up with no-ops. */
#include "driver/decode/arm/text.h"

#include <string.h>

#include "driver/decode/decoder_error.h"
#include "driver/decode/operand_text.h"

enum { THUMB_NOP = 0xbf00, THUMB_IT_ONE = 0xbf08, IT_BLOCK_MAX = 4 };

/* Each of Capstone's modes lacks some instructions of the others. */
static const cs_mode variants[ARM_VARIANTS] = {CS_MODE_V8, CS_MODE_ARM, CS_MODE_MCLASS};

bool arm_text_open(ArmText *text, GError **error)
{
    *text = (ArmText){0};
    for (uint32_t i = 0; i < 2 * ARM_VARIANTS; i++) {
        const bool is_thumb = i / ARM_VARIANTS;
        csh *handle = &text->handles[is_thumb][i % ARM_VARIANTS];
        const cs_mode mode = variants[i % ARM_VARIANTS] | (is_thumb ? CS_MODE_THUMB : CS_MODE_ARM);
        const cs_err status = cs_open(CS_ARCH_ARM, mode, handle);
        if (status != CS_ERR_OK) {
            g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY,
                        "cannot start Capstone for Arm: %s", cs_strerror(status));
            arm_text_close(text);
            return false;
        }
        cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);
    }
    text->scratch = cs_malloc(text->handles[0][0]);
    return true;
}

void arm_text_close(ArmText *text)
{
    if (text->scratch)
        cs_free(text->scratch, 1);
    for (uint32_t i = 0; i < 2 * ARM_VARIANTS; i++)
        cs_close(&text->handles[i / ARM_VARIANTS][i % ARM_VARIANTS]);
}

static bool show(ArmText *text, csh handle, uint32_t bits, size_t length, uint64_t address)
{
    const uint32_t word = GUINT32_TO_LE(bits);
    const uint8_t *bytes = (const uint8_t *)&word;
    return cs_disasm_iter(handle, &bytes, &length, &address, text->scratch) && !length;
}

static void copy_words(const cs_insn *found, ArmWords *words)
{
    g_strlcpy(words->mnemonic, found->mnemonic, sizeof words->mnemonic);
    operand_text_copy(words->operands, sizeof words->operands, found->op_str);
    if (g_str_has_suffix(words->mnemonic, ".w") || g_str_has_suffix(words->mnemonic, ".n"))
        *strrchr(words->mnemonic, '.') = '\0';
}

static bool read_with(ArmText *text, csh handle, const ArmEncoding *encoding, uint32_t address,
                      ArmWords *words)
{
    uint32_t bits = encoding->bits;
    if (encoding->is_thumb && encoding->length == 4)
        bits = bits << 16 | bits >> 16;
    else if (!encoding->is_thumb && bits >> 28 < ARM_ALWAYS)
        bits = (bits & 0x0fffffff) | (uint32_t)encoding->condition << 28;

    if (encoding->in_it_block)
        show(text, handle, THUMB_IT_ONE | (uint32_t)encoding->condition << 4, 2, 0);
    const bool is_known = show(text, handle, bits, encoding->length, address);
    if (is_known)
        copy_words(text->scratch, words);
    const bool may_be_it = encoding->is_thumb && encoding->bits >> 8 == THUMB_NOP >> 8;
    for (uint32_t i = may_be_it ? IT_BLOCK_MAX + 1 : encoding->in_it_block; i > 0; i--)
        show(text, handle, THUMB_NOP, 2, 0);
    return is_known;
}

bool arm_text_read(ArmText *text, const ArmEncoding *encoding, uint32_t address, ArmWords *words)
{
    for (uint32_t i = 0; i < ARM_VARIANTS; i++)
        if (read_with(text, text->handles[encoding->is_thumb][i], encoding, address, words))
            return true;
    return false;
}
