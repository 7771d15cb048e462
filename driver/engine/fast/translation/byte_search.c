#include "driver/engine/fast/translation/byte_search.h"

#include <asm/prctl.h>
#include <string.h>

#include "driver/decode/x86/x86.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"

enum { MOVE_CONSTANT = 0xb8, REX_W = 0x48, MODRM_RDGSBASE = 0xc8 };

/* ARCH_GET_GS is the first argument of arch_prctl(), or the second of syscall(). */
static bool asks_kernel_for_gs(const uint8_t *bytes, size_t size)
{
    const uint32_t request = ARCH_GET_GS;
    for (const uint8_t *at = bytes + 1;
         (at = memmem(at, (size_t)(bytes + size - at), &request, sizeof request)); at++)
        if (at[-1] == MOVE_CONSTANT + X86_RDI || at[-1] == MOVE_CONSTANT + X86_RSI)
            return true;
    return false;
}

static bool has_rdgsbase(const uint8_t *bytes, size_t size)
{
    static const uint8_t opcode[] = {0x0f, 0xae};
    for (const uint8_t *at = bytes + 1;
         (at = memmem(at, (size_t)(bytes + size - 1 - at), opcode, sizeof opcode)); at++)
        if ((at[-1] & ~1) == REX_W && (at[sizeof opcode] & ~7) == MODRM_RDGSBASE)
            return true;
    return false;
}

bool scan_may_read_gs(const Binary *binary)
{
    size_t count = 0;
    const Segment *segments = binary_segments(binary, &count);
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(binary, segment->address, &size);
        if (segment->executable && bytes && size > 2 &&
            (asks_kernel_for_gs(bytes, size) || has_rdgsbase(bytes, size)))
            return true;
    }
    return false;
}

/* The tables of relocations are loaded too, so this finds a pointer wherever its value is kept. */
GHashTable *scan_pointers_past_entries(Binary *binary, uint64_t reach)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    const Function *functions = binary_functions(binary, &count);
    const uint64_t lowest = count ? functions[0].address : UINT64_MAX;
    const uint64_t highest = count ? functions[count - 1].address + reach : 0;
    const Segment *segments = binary_segments(binary, &count);
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(binary, segment->address, &size);
        uint64_t word;
        for (size_t at = -segment->address % sizeof word; bytes && at + sizeof word <= size;
             at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            const Function *function =
                word > lowest && word < highest ? binary_function_at(binary, word) : NULL;
            if (function && word > function->address && word < function->address + reach)
                g_hash_table_add(found, GSIZE_TO_POINTER(word));
        }
    }
    return found;
}
