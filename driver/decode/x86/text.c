/* Capstone names an instruction unless it has misread it. It silently takes some newer encodings
 * for older ones, so its answer stands only if Zydis agrees on the length and the mnemonic.
 * Prefixes never come from Capstone, since its versions print them differently. */
#include "driver/decode/x86/text.h"

#include <string.h>

#include "driver/decode/decoder_error.h"
#include "driver/decode/instruction_text.h"

/* These settings bring Zydis as near to Capstone's style as it gets. */
static const struct {
    ZydisFormatterProperty property;
    ZyanUPointer value;
} style[] = {
    {ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
    {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
    {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
    {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
    {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
    {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
};

bool x86_text_open(X86Text *text, GError **error)
{
    const cs_err status = cs_open(CS_ARCH_X86, CS_MODE_64, &text->capstone);
    if (status != CS_ERR_OK) {
        g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY,
                    "cannot start Capstone for x86-64: %s", cs_strerror(status));
        return false;
    }
    text->scratch = cs_malloc(text->capstone);
    ZydisFormatterInit(&text->formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < G_N_ELEMENTS(style); i++)
        ZydisFormatterSetProperty(&text->formatter, style[i].property, style[i].value);
    return true;
}

void x86_text_close(X86Text *text)
{
    cs_free(text->scratch, 1);
    cs_close(&text->capstone);
}

static const char *prefix_of(const X86Decoded *decoded, const Instruction *instruction)
{
    if (decoded->info.attributes & ZYDIS_ATTRIB_HAS_LOCK)
        return "lock ";
    if (instruction->shape != SHAPE_REPEATED)
        return "";
    const bool compares = instruction->operation_count != 0;
    if (!compares)
        return "rep ";
    return decoded->info.attributes & ZYDIS_ATTRIB_HAS_REPNE ? "repne " : "repe ";
}

/* Returns Capstone's mnemonic, or NULL if it is not to be believed. */
static const char *ask_capstone(X86Text *text, const X86Decoded *decoded, const char *expected,
                                const uint8_t *bytes, uint64_t address)
{
    size_t left = decoded->info.length;
    if (!cs_disasm_iter(text->capstone, &bytes, &left, &address, text->scratch) || left)
        return NULL;
    const char *space = strrchr(text->scratch->mnemonic, ' ');
    const char *name = space ? space + 1 : text->scratch->mnemonic;
    return x86_has_trait(decoded, TRAIT_ALIASED) || strcmp(name, expected) == 0 ? name : NULL;
}

/* Capstone 4 often prints the wrong index register for EVEX. */
static bool has_doubtful_operands(const X86Decoded *decoded)
{
    return decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
           (decoded->info.attributes & ZYDIS_ATTRIB_HAS_SIB);
}

/* Returns the operands, which are somewhere in `buffer`. */
static const char *ask_zydis(const X86Text *text, const X86Decoded *decoded, bool drop_last,
                             uint64_t address, char *buffer, size_t size)
{
    ZydisDecodedInstruction bare = decoded->info;
    bare.attributes &= ~(ZYDIS_ENCODABLE_PREFIXES & ~ZYDIS_ATTRIB_HAS_SEGMENT);
    bare.operand_count_visible -= drop_last;
    if (ZYAN_FAILED(ZydisFormatterFormatInstruction(&text->formatter, &bare, decoded->operands,
                                                    bare.operand_count_visible, buffer, size,
                                                    address, NULL)))
        return "";
    const char *space = strchr(buffer, ' ');
    return space ? space + 1 : "";
}

void x86_describe_text(X86Text *text, const X86Decoded *decoded, const uint8_t *bytes,
                       uint64_t address, GStringChunk *strings, Instruction *instruction)
{
    char buffer[sizeof text->scratch->op_str];
    const char *zydis_name = ZydisMnemonicGetString(decoded->info.mnemonic);
    const char *name = ask_capstone(text, decoded, zydis_name, bytes, address);
    const char *operands = text->scratch->op_str;
    if (!name || has_doubtful_operands(decoded)) {
        /* An alias such as vcmpltps spells out what would be the last operand. */
        const bool aliased = name && strcmp(name, zydis_name) != 0;
        operands = ask_zydis(text, decoded, aliased, address, buffer, sizeof buffer);
    }

    char opcode[sizeof "repne " + sizeof text->scratch->mnemonic];
    stpcpy(stpcpy(opcode, prefix_of(decoded, instruction)), name ? name : zydis_name);
    instruction_set_opcode(instruction, strings, opcode);
    instruction_set_text(instruction, strings, opcode, operands);
}
