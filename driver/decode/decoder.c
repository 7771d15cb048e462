/* Picks an instruction set by name, and gives bytes that it rejects a safe description. */
#include "driver/decode/decoder.h"

#include <capstone.h>
#include <string.h>

#include "driver/decode/architecture.h"

struct Decoder {
    const Architecture *architecture;
    void *state;
    GStringChunk *strings;
};

static const Architecture *const architectures[] = {
    &x86_architecture,     &arm_architecture,     &aarch64_architecture,
    &riscv32_architecture, &riscv64_architecture,
};

static const Architecture *find_architecture(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        if (strcmp(architectures[i]->name, name) == 0)
            return architectures[i];
    return NULL;
}

Decoder *decoder_new(const char *arch, GError **error)
{
    const Architecture *architecture = find_architecture(arch);
    if (!architecture) {
        g_set_error(error, DECODER_ERROR, DECODER_ERROR_ARCHITECTURE,
                    "cannot decode instructions for '%s'", arch);
        return NULL;
    }
    /* Structures change between major versions, and a mixture would give garbled opcodes. */
    int major = 0, minor = 0;
    cs_version(&major, &minor);
    if (major != CS_API_MAJOR) {
        g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY,
                    "built for Capstone %d but running with %d; rebuild stepcount", CS_API_MAJOR,
                    major);
        return NULL;
    }
    void *state = architecture->open(error);
    if (!state)
        return NULL;

    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){architecture, state, g_string_chunk_new(1 << 16)};
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    decoder->architecture->close(decoder->state);
    g_string_chunk_free(decoder->strings);
    g_free(decoder);
}

char *decoder_library_version(void)
{
    int major = 0, minor = 0;
    cs_version(&major, &minor);
    return g_strdup_printf("%d.%d", major, minor);
}

const char *decoder_arch(const Decoder *decoder)
{
    return decoder->architecture->name;
}

const Convention *decoder_convention(const Decoder *decoder)
{
    return decoder->architecture->convention;
}

bool decoder_has_modes(const Decoder *decoder)
{
    return decoder->architecture->mode_of != NULL;
}

DecodeMode decoder_mode(const Decoder *decoder, uint64_t status)
{
    return decoder_has_modes(decoder) ? decoder->architecture->mode_of(status) : 0;
}

bool decoder_condition_holds(const Decoder *decoder, const Instruction *instruction,
                             const Registers *registers)
{
    return decoder->architecture->condition_holds(instruction, registers);
}

void decoder_decode_in(Decoder *decoder, DecodeMode mode, const uint8_t *bytes, size_t size,
                       uint64_t address, Instruction *instruction)
{
    const Architecture *architecture = decoder->architecture;
    memset(instruction, 0, sizeof *instruction);
    instruction->mode = mode;
    if (!size || !architecture->decode(decoder->state, bytes, size, address, decoder->strings,
                                       instruction)) {
        *instruction = (Instruction){.length = (uint8_t)MAX(MIN(instruction->length, size), 1),
                                     .mode = mode,
                                     .next_mode = instruction->next_mode,
                                     .opcode = "(undecoded)",
                                     .text = "(undecoded)",
                                     .class = CLASS_UNDECODED,
                                     .flow = FLOW_TRAP,
                                     .reads = architecture->registers,
                                     .writes = architecture->registers};
    }
    if (size)
        memcpy(instruction->bytes, bytes, instruction->length);
}

Dependences decoder_dependences(Decoder *decoder, const Instruction *instruction)
{
    Dependences dependences = {0};
    if (instruction->class != CLASS_UNDECODED)
        decoder->architecture->find_dependences(decoder->state, instruction, &dependences);
    return dependences;
}

GArray *decoder_lift(Decoder *decoder, const Instruction *instruction, bool *is_opaque)
{
    Lifter lifter = {g_array_new(FALSE, FALSE, sizeof(MicroOperation))};
    if (instruction->class != CLASS_UNDECODED && decoder->architecture->lift)
        decoder->architecture->lift(decoder->state, instruction, &lifter);
    if (is_opaque)
        *is_opaque = lifter.is_opaque;
    return lifter.steps;
}
