#include "driver/decode/x86/decode_cache.h"

#include <string.h>

#include "driver/decode/instruction_text.h"
#include "driver/decode/x86/x86.h"

enum { SLOT_BITS = 17, RECENT_COUNT = 1 << 15 };
enum {
    OPCODE_ESCAPE = 0x0f,
    OPCODE_LONG_JCC = 0x80,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
};

typedef struct {
    uint16_t check; /* These further bits of the hash spare most comparisons of bytes. */
    uint16_t index;
} Slot;

struct X86DecodeCache {
    Slot slots[1 << SLOT_BITS];
    Instruction recent[RECENT_COUNT]; /* A new instruction replaces the oldest. */
    uint32_t added;
    Instruction transfers[UINT8_MAX + 1]; /* These are indexed by the opcode's last byte. */
};

/* The layout of a direct jump, call or branch without prefixes. It is all 0 for anything else. */
typedef struct {
    uint8_t opcode_size, displacement_size;
} TransferForm;

X86DecodeCache *x86_cache_new(void)
{
    return g_new0(X86DecodeCache, 1);
}

void x86_cache_free(X86DecodeCache *cache)
{
    g_free(cache);
}

/* The multiplier is that of Fibonacci hashing, which mixes every byte into the high bits. */
static uint64_t hash_byte(uint64_t hash, uint8_t byte)
{
    return (hash ^ byte) * UINT64_C(0x9e3779b97f4a7c15);
}

static size_t slot_of(uint64_t hash)
{
    return hash >> (64 - SLOT_BITS);
}

static uint16_t check_of(uint64_t hash)
{
    return (uint16_t)(hash >> 24);
}

static TransferForm transfer_form(const uint8_t *bytes, size_t size)
{
    TransferForm form = {0};
    if ((bytes[0] & 0xf0) == X86_JCC || bytes[0] == OPCODE_SHORT_JUMP)
        form = (TransferForm){1, sizeof(int8_t)};
    else if (bytes[0] == OPCODE_CALL || bytes[0] == OPCODE_JUMP)
        form = (TransferForm){1, sizeof(int32_t)};
    else if (bytes[0] == OPCODE_ESCAPE && size > 1 && (bytes[1] & 0xf0) == OPCODE_LONG_JCC)
        form = (TransferForm){2, sizeof(int32_t)};
    return size >= (size_t)form.opcode_size + form.displacement_size ? form : (TransferForm){0};
}

/* Capstone leaves the 0x off a single decimal digit. */
static void set_target_text(Instruction *instruction, GStringChunk *strings, uint64_t target)
{
    char buffer[sizeof "0x" + 2 * sizeof target] = {0};
    char *text = buffer + sizeof buffer - 1;
    for (uint64_t rest = target; rest || !*text; rest >>= 4)
        *--text = "0123456789abcdef"[rest & 15];
    if (target > 9) {
        *--text = 'x';
        *--text = '0';
    }
    instruction_set_text(instruction, strings, instruction->opcode, text);
}

static int32_t displacement_of(const uint8_t *bytes, TransferForm form)
{
    if (form.displacement_size == sizeof(int8_t))
        return (int8_t)bytes[form.opcode_size];
    int32_t displacement = 0;
    memcpy(&displacement, bytes + form.opcode_size, sizeof displacement);
    return GINT32_FROM_LE(displacement);
}

bool x86_cache_find(const X86DecodeCache *cache, const uint8_t *bytes, size_t size,
                    uint64_t address, GStringChunk *strings, Instruction *instruction)
{
    const TransferForm form = transfer_form(bytes, size);
    if (form.opcode_size) {
        const Instruction *known = &cache->transfers[bytes[form.opcode_size - 1]];
        if (!known->length)
            return false;
        *instruction = *known;
        instruction->target = (int64_t)known->length + displacement_of(bytes, form);
        set_target_text(instruction, strings, address + (uint64_t)instruction->target);
        return true;
    }
    uint64_t hash = 1;
    for (size_t length = 1; length <= MIN(size, INSTRUCTION_MAX_BYTES); length++) {
        hash = hash_byte(hash, bytes[length - 1]);
        const Slot slot = cache->slots[slot_of(hash)];
        const Instruction *known = &cache->recent[slot.index];
        if (slot.check == check_of(hash) && known->length == length &&
            memcmp(known->bytes, bytes, length) == 0) {
            *instruction = *known;
            return true;
        }
    }
    return false;
}

void x86_cache_add(X86DecodeCache *cache, const uint8_t *bytes, const Instruction *instruction,
                   bool is_relative)
{
    const TransferForm form = transfer_form(bytes, instruction->length);
    if (form.opcode_size)
        cache->transfers[bytes[form.opcode_size - 1]] = *instruction;
    if (is_relative)
        return;
    uint64_t hash = 1;
    for (size_t i = 0; i < instruction->length; i++)
        hash = hash_byte(hash, bytes[i]);
    const uint16_t index = cache->added++ % RECENT_COUNT;
    cache->slots[slot_of(hash)] = (Slot){check_of(hash), index};
    cache->recent[index] = *instruction;
    memcpy(cache->recent[index].bytes, bytes, instruction->length);
}
