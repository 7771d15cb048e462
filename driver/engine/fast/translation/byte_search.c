#include "driver/engine/fast/translation/byte_search.h"

#include <asm/prctl.h>
#include <emmintrin.h>
#include <string.h>

#include "driver/decode/x86/x86.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"

enum { MOVE_CONSTANT = 0xb8, REX_W = 0x48, OPCODE_GROUP15 = 0xae, MODRM_RDGSBASE = 0xc8 };
enum { OPCODE_CALL = 0xe8, OPCODE_JUMP = 0xe9, OPCODE_ESCAPE = 0x0f, OPCODE_LONG_JCC = 0x80 };

/* ARCH_GET_GS is the first argument of arch_prctl(), or the second of syscall(). For needles as
 * short as those here, memchr() is several times quicker than memmem(). */
static bool asks_kernel_for_gs(const uint8_t *bytes, size_t size, X86Register argument)
{
    const uint32_t request = ARCH_GET_GS;
    const uint8_t *end = bytes + size - sizeof request;
    for (const uint8_t *at = bytes;
         (at = memchr(at, MOVE_CONSTANT + (int)argument, (size_t)(end - at))); at++)
        if (memcmp(at + 1, &request, sizeof request) == 0)
            return true;
    return false;
}

static bool has_rdgsbase(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size - 1;
    for (const uint8_t *at = bytes + 2; (at = memchr(at, OPCODE_GROUP15, (size_t)(end - at))); at++)
        if ((at[-2] & ~1) == REX_W && at[-1] == OPCODE_ESCAPE && (at[1] & ~7) == MODRM_RDGSBASE)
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
        if (segment->executable && bytes && size > sizeof(uint32_t) &&
            (asks_kernel_for_gs(bytes, size, X86_RDI) || asks_kernel_for_gs(bytes, size, X86_RSI) ||
             has_rdgsbase(bytes, size)))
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

typedef uint8_t __attribute__((vector_size(16), aligned(1), may_alias)) Bytes16;

/* Bit n of the result says that at[n] may be the last byte of a long jump's or a call's opcode. */
static uint32_t find_opcodes(const uint8_t *at)
{
    const Bytes16 here = *(const Bytes16 *)at;
    const Bytes16 before = *(const Bytes16 *)(at - 1);
    return (uint32_t)_mm_movemask_epi8(
        (__m128i)((here == OPCODE_CALL) | (here == OPCODE_JUMP) |
                  ((before == OPCODE_ESCAPE) & ((here & 0xf0) == OPCODE_LONG_JCC))));
}

void scan_long_jumps(const uint8_t *bytes, size_t size, uint64_t start, GArray *found)
{
    int32_t distance = 0;
    for (size_t first = 1; first + sizeof distance < size; first += sizeof(Bytes16)) {
        for (uint32_t hits = find_opcodes(bytes + first); hits; hits &= hits - 1) {
            const size_t end = first + (size_t)__builtin_ctz(hits) + 1 + sizeof distance;
            if (end > size)
                break;
            memcpy(&distance, bytes + end - sizeof distance, sizeof distance);
            const JumpCandidate candidate = {start + end, start + end + (uint64_t)distance};
            g_array_append_val(found, candidate);
        }
    }
}
