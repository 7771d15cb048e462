/* A sweep over the x86-64 opcode space, so that tests reach the instructions that no table of
 * examples lists. Most of the candidates are invalid, and are dropped. */
#include <string.h>

#include "tests/unit/decode/support.h"

/* As a SIB byte this is [rbx + rsi], and as an immediate it is nothing special. */
enum { FILLER = 0x33 };

typedef struct {
    Decoder *decoder;
    void (*visit)(const Instruction *, void *);
    void *context;
    uint8_t opcode, modrm;
} Sweep;

static void try_prefix(const Sweep *sweep, const uint8_t *prefix, size_t length)
{
    uint8_t bytes[INSTRUCTION_MAX_BYTES];
    memset(bytes, FILLER, sizeof bytes);
    memcpy(bytes, prefix, length);
    bytes[length] = sweep->opcode;
    bytes[length + 1] = sweep->modrm;

    Instruction instruction;
    decoder_decode(sweep->decoder, bytes, sizeof bytes, CODE_ADDRESS, &instruction);
    if (instruction.class != CLASS_UNDECODED)
        sweep->visit(&instruction, sweep->context);
}

static void try_legacy(const Sweep *sweep, uint32_t pp, uint32_t w)
{
    static const char *const mandatory[] = {"", "\x66", "\xf3", "\xf2"};
    static const char *const maps[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a"};
    for (size_t map = 0; map < G_N_ELEMENTS(maps); map++) {
        char prefix[8];
        const char *end =
            g_stpcpy(g_stpcpy(g_stpcpy(prefix, mandatory[pp]), w ? "\x48" : ""), maps[map]);
        try_prefix(sweep, (const uint8_t *)prefix, (size_t)(end - prefix));
    }
}

/* The vvvv field names register 0, which is also how an instruction that has no use for it must
 * leave it. */
static void try_vex_and_evex(const Sweep *sweep, uint32_t pp, uint32_t w)
{
    const uint32_t fields = w << 7 | 0x78 | pp;
    for (uint32_t map = 1; map <= 6; map++) {
        for (uint32_t length = 0; length < 2 && map <= 3; length++)
            try_prefix(sweep, (const uint8_t[]){0xc4, 0xe0 | map, fields | length << 2}, 3);
        for (uint32_t length = 0; length < 3 && map != 4; length++) {
            static const uint8_t plain_masked_broadcast[] = {0x08, 0x09, 0x19};
            for (size_t i = 0; i < sizeof plain_masked_broadcast; i++) {
                const uint8_t last = length << 5 | plain_masked_broadcast[i];
                try_prefix(sweep, (const uint8_t[]){0x62, 0xf0 | map, fields | 4, last}, 4);
            }
        }
    }
}

void sweep_encodings(Decoder *decoder, void (*visit)(const Instruction *, void *), void *context)
{
    static const uint8_t memory_and_register[] = {0x04, 0xc1};
    Sweep sweep = {.decoder = decoder, .visit = visit, .context = context};
    for (uint32_t opcode = 0; opcode <= UINT8_MAX; opcode++) {
        for (uint32_t form = 0; form < 16; form++) {
            sweep.opcode = (uint8_t)opcode;
            sweep.modrm = (uint8_t)(memory_and_register[form % 2] | form / 2 << 3);
            for (uint32_t variant = 0; variant < 8; variant++) {
                try_legacy(&sweep, variant / 2, variant % 2);
                try_vex_and_evex(&sweep, variant / 2, variant % 2);
            }
        }
    }
}
