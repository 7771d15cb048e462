#include "driver/typeinfer/module_context.h"

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"

void context_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
                    Instruction *instruction)
{
    size_t size;
    const uint8_t *bytes = binary_bytes_at(context->binary, address, &size);
    mode = binary_is_thumb(context->binary, address) ? mode | DECODE_THUMB : 0;
    decoder_decode_in(context->decoder, mode, bytes, size, address, instruction);
}
