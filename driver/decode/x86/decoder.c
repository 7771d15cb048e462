/* The x86-64 decoder: Zydis takes the bytes apart, and the steps of decoded.h describe them. */
#include "driver/decode/architecture.h"
#include "driver/decode/x86/decode_cache.h"
#include "driver/decode/x86/decoded.h"
#include "driver/decode/x86/lift/lift.h"
#include "driver/decode/x86/text.h"

typedef struct {
    ZydisDecoder zydis;
    X86Text text;
    X86Rules rules;
    X86DecodeCache *cache;
} X86Decoder;

static void *open_decoder(GError **error)
{
    X86Decoder *decoder = g_new(X86Decoder, 1);
    if (!x86_text_open(&decoder->text, error)) {
        g_free(decoder);
        return NULL;
    }
    ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linux does not enable MPX, which leaves its instructions the no-ops that they were before. */
    ZydisDecoderEnableMode(&decoder->zydis, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    x86_rules_init(&decoder->rules);
    decoder->cache = x86_cache_new();
    return decoder;
}

static void close_decoder(void *state)
{
    X86Decoder *decoder = state;
    x86_cache_free(decoder->cache);
    x86_text_close(&decoder->text);
    g_free(decoder);
}

/* Zydis accepts some encodings that only the Knights Corner coprocessor had. */
static bool is_knights_corner(const ZydisDecodedInstruction *info)
{
    return info->meta.isa_ext == ZYDIS_ISA_EXT_KNC || info->meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
           info->meta.isa_ext == ZYDIS_ISA_EXT_KNCV;
}

static bool take_apart(const X86Decoder *decoder, const uint8_t *bytes, size_t size,
                       X86Decoded *decoded)
{
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder->zydis, bytes, size, &decoded->info,
                                           decoded->operands)) ||
        is_knights_corner(&decoded->info))
        return false;
    decoded->rule = x86_rules_find(&decoder->rules, &decoded->info);
    return true;
}

static void find_dependences(void *state, const Instruction *instruction, Dependences *dependences)
{
    X86Decoded decoded;
    if (take_apart(state, instruction->bytes, instruction->length, &decoded))
        x86_describe_dependences(&decoded, instruction, dependences);
}

static void lift(void *state, const Instruction *instruction, Lifter *lifter)
{
    X86Decoded decoded;
    if (take_apart(state, instruction->bytes, instruction->length, &decoded))
        x86_lift(&decoded, instruction, lifter);
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   GStringChunk *strings, Instruction *instruction)
{
    X86Decoder *decoder = state;
    if (x86_cache_find(decoder->cache, bytes, size, address, strings, instruction))
        return true;
    X86Decoded decoded;
    if (!take_apart(decoder, bytes, size, &decoded))
        return false;

    instruction->length = decoded.info.length;
    x86_describe_operations(&decoded, instruction);
    x86_describe_memory(&decoded, instruction);
    x86_describe_flow(&decoded, instruction);
    x86_describe_registers(&decoded, instruction);
    x86_describe_moves(&decoded, instruction);
    x86_describe_text(&decoder->text, &decoded, bytes, address, strings, instruction);
    x86_cache_add(decoder->cache, bytes, instruction, decoded.info.raw.imm[0].is_relative);
    return true;
}

/* This is the System V ABI. */
static const Convention convention = {
    .pointer_size = 8,
    .float_control = "mxcsr",
    .denormals_are_zero = 1 << 6,
    .sp = X86_RSP,
    .fp = X86_RBP,
    .result = X86_RAX,
    .second_result = X86_RDX,
    .link = REGISTER_NONE,
    .status = X86_FLAGS,
    .system_call = X86_RAX,
    .argument_count = 6,
    .arguments = {X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9},
    .preserved = X86_BIT(X86_RBX) | X86_BIT(X86_RSP) | X86_BIT(X86_RBP) | X86_BIT(X86_R12) |
                 X86_BIT(X86_R13) | X86_BIT(X86_R14) | X86_BIT(X86_R15),
    .entry_depth = 8,
    .stack_alignment = 16,
    .dwarf_count = 16,
    .from_dwarf = {X86_RAX, X86_RDX, X86_RCX, X86_RBX, X86_RSI, X86_RDI, X86_RBP, X86_RSP, X86_R8,
                   X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15},
    .names = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11",
              "r12", "r13", "r14", "r15", "eflags", "fs_base", "gs_base"},
};

const Architecture x86_architecture = {"x86-64",         X86_ALL_REGISTERS,    &convention,
                                       open_decoder,     close_decoder,        decode,
                                       find_dependences, x86_branch_was_taken, .lift = lift};
