#include "driver/decode/instruction_text.h"

#include <string.h>

enum { TEXT_SIZE = 256 };

void instruction_set_text(Instruction *instruction, GStringChunk *strings, const char *mnemonic,
                          const char *operands)
{
    char text[TEXT_SIZE];
    g_assert(strlen(mnemonic) + strlen(" ") + strlen(operands) < sizeof text);
    char *end = stpcpy(text, mnemonic);
    if (*operands)
        end = stpcpy(stpcpy(end, " "), operands);
    instruction->text = g_string_chunk_insert_len(strings, text, end - text);
}

void instruction_set_opcode(Instruction *instruction, GStringChunk *strings, const char *opcode)
{
    instruction->opcode = g_string_chunk_insert_const(strings, opcode);
}

bool mnemonic_is_among(const char *name, const char *names)
{
    const size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}
