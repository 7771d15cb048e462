/* Encodes the store through which an engine reads a vector or mask register. */
#include <Zydis/Zydis.h>
#include <glib.h>

#include "driver/decode/x86/x86.h"

typedef struct {
    uint8_t kind, bytes;
    uint8_t registers; /* The encoding can name this many registers. */
    ZydisMnemonic mnemonic;
    ZydisRegisterClass class;
    bool extracts; /* The instruction takes the number of a part as its third operand. */
} Store;

/* The first store that fits is used. Parts of zmm16-31 are extracted, because a narrow vmovdqu64
 * needs AVX512VL, and a 512-bit gather with such an index does not. */
static const Store stores[] = {
    {WIDE_PREDICATE, 2, 8, ZYDIS_MNEMONIC_KMOVW, ZYDIS_REGCLASS_MASK, false},
    {WIDE_PREDICATE, 4, 8, ZYDIS_MNEMONIC_KMOVD, ZYDIS_REGCLASS_MASK, false},
    {WIDE_PREDICATE, 8, 8, ZYDIS_MNEMONIC_KMOVQ, ZYDIS_REGCLASS_MASK, false},
    {WIDE_MMX, 8, 8, ZYDIS_MNEMONIC_MOVQ, ZYDIS_REGCLASS_MMX, false},
    {WIDE_VECTOR, 8, 16, ZYDIS_MNEMONIC_MOVQ, ZYDIS_REGCLASS_XMM, false},
    {WIDE_VECTOR, 8, 32, ZYDIS_MNEMONIC_VMOVQ, ZYDIS_REGCLASS_XMM, false},
    {WIDE_VECTOR, 16, 16, ZYDIS_MNEMONIC_MOVDQU, ZYDIS_REGCLASS_XMM, false},
    {WIDE_VECTOR, 16, 32, ZYDIS_MNEMONIC_VEXTRACTI32X4, ZYDIS_REGCLASS_ZMM, true},
    {WIDE_VECTOR, 32, 16, ZYDIS_MNEMONIC_VMOVDQU, ZYDIS_REGCLASS_YMM, false},
    {WIDE_VECTOR, 32, 32, ZYDIS_MNEMONIC_VEXTRACTI64X4, ZYDIS_REGCLASS_ZMM, true},
    {WIDE_VECTOR, 64, 32, ZYDIS_MNEMONIC_VMOVDQU64, ZYDIS_REGCLASS_ZMM, false},
};

static const Store *find_store(const WideRegister *wide)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        const Store *store = &stores[i];
        if (store->kind == wide->kind && wide->bytes <= store->bytes &&
            wide->number < store->registers)
            return store;
    }
    return NULL;
}

static void add_register(ZydisEncoderRequest *request, ZydisRegister name)
{
    request->operands[request->operand_count++] =
        (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

uint32_t x86_encode_wide_store(const WideRegister *wide, X86Register base, int32_t displacement,
                               uint8_t code[INSTRUCTION_MAX_BYTES])
{
    const Store *store = find_store(wide);
    g_assert(store && base <= X86_R15);

    ZydisEncoderRequest request = {
        .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
        .mnemonic = store->mnemonic,
        .operand_count = 1,
        .operands[0] = {.type = ZYDIS_OPERAND_TYPE_MEMORY,
                        .mem = {.base = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, (uint8_t)base),
                                .displacement = displacement,
                                .size = store->bytes}},
    };
    if (store->class == ZYDIS_REGCLASS_ZMM)
        add_register(&request, ZYDIS_REGISTER_K0); /* k0 means no mask. */
    add_register(&request, ZydisRegisterEncode(store->class, wide->number));
    if (store->extracts)
        request.operands[request.operand_count++].type = ZYDIS_OPERAND_TYPE_IMMEDIATE;

    ZyanUSize length = INSTRUCTION_MAX_BYTES;
    const ZyanStatus status = ZydisEncoderEncodeInstruction(&request, code, &length);
    g_assert(ZYAN_SUCCESS(status));
    return (uint32_t)length;
}
