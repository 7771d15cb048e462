/* The AArch64 decoder, which runs the steps that decoded.h declares. */
#include "driver/decode/aarch64/decoded.h"
#include "driver/decode/aarch64/lift/lift.h"
#include "driver/decode/architecture.h"
#include "driver/decode/instruction_text.h"

#if CS_API_MAJOR >= 6
#define ARCH_AARCH64 CS_ARCH_AARCH64
#else
#define ARCH_AARCH64 CS_ARCH_ARM64
#endif

typedef struct {
    csh capstone;
    A64Rules rules;
} A64Decoder;

static void *open_decoder(GError **error)
{
    csh capstone;
    const cs_err status = cs_open(ARCH_AARCH64, CS_MODE_LITTLE_ENDIAN, &capstone);
    if (status != CS_ERR_OK) {
        g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY,
                    "cannot start Capstone for AArch64: %s", cs_strerror(status));
        return NULL;
    }
    A64Decoder *decoder = g_new(A64Decoder, 1);
    *decoder = (A64Decoder){capstone, a64_rules_make()};
    return decoder;
}

static void close_decoder(void *state)
{
    A64Decoder *decoder = state;
    cs_close(&decoder->capstone);
    a64_rules_clear(&decoder->rules);
    g_free(decoder);
}

static bool take_apart(A64Decoder *decoder, const uint8_t *bytes, uint64_t address,
                       A64Decoded *decoded)
{
    *decoded = (A64Decoded){a64_word(bytes), address};
    if (!a64_disassemble(decoder->capstone, decoded))
        return false;
    a64_parse_operands(decoded);
    a64_apply_rule(&decoder->rules, decoded);
    return true;
}

static void find_dependences(void *state, const Instruction *instruction, Dependences *dependences)
{
    A64Decoded decoded;
    if (take_apart(state, instruction->bytes, 0, &decoded))
        a64_describe_dependences(&decoded, instruction, dependences);
}

static void lift(void *state, const Instruction *instruction, Lifter *lifter)
{
    A64Decoded decoded;
    if (take_apart(state, instruction->bytes, 0, &decoded))
        a64_lift(&decoded, instruction, lifter);
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   GStringChunk *strings, Instruction *instruction)
{
    A64Decoded decoded;
    instruction->length = A64_LENGTH;
    if (size < A64_LENGTH || !take_apart(state, bytes, address, &decoded))
        return false;
    instruction_set_opcode(instruction, strings, decoded.name);
    instruction_set_text(instruction, strings, decoded.name, decoded.operand_text);
    a64_describe_memory(&decoded, instruction);
    a64_describe_operations(&decoded, instruction);
    a64_describe_flow(&decoded, instruction);
    a64_describe_registers(&decoded, instruction);
    a64_describe_moves(&decoded, instruction);
    return true;
}

/* This is the AAPCS64. */
static const Convention convention = {
    .pointer_size = 8,
    .float_control = "fpcr",
    .denormals_are_zero = 1 << 24,
    .sp = A64_SP,
    .fp = A64_FP,
    .result = 0,
    .second_result = 1,
    .link = A64_LINK,
    .status = A64_FLAGS,
    .system_call = 8,
    .argument_count = 8,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .preserved = ((UINT64_C(1) << A64_LINK) - (UINT64_C(1) << 19)) | UINT64_C(1) << A64_SP,
    .stack_alignment = 16,
    .dwarf_count = 32,
    .from_dwarf = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
    .names = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
              "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
              "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "cpsr"},
};

const Architecture aarch64_architecture = {"aarch64",        A64_ALL_REGISTERS,   &convention,
                                           open_decoder,     close_decoder,       decode,
                                           find_dependences, a64_condition_holds, .lift = lift};
