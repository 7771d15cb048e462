/* Capstone sees a compressed instruction as what it expands to, so that both forms have one name,
 * as in objdump's listings. */
#include "driver/decode/riscv/text.h"

#include <capstone.h>
#include <inttypes.h>
#include <string.h>

#include "driver/decode/decoder_error.h"
#include "driver/decode/instruction_text.h"
#include "driver/decode/riscv/encoding.h"

struct RiscvText {
    csh capstone;
    cs_insn *scratch;
    uint64_t address_mask;
};

RiscvText *riscv_text_open(bool is_32_bit, GError **error)
{
#if CS_API_MAJOR >= 5
    RiscvText text = {.address_mask = bits_low(is_32_bit ? 32 : 64)};
    const cs_err status =
        cs_open(CS_ARCH_RISCV, is_32_bit ? CS_MODE_RISCV32 : CS_MODE_RISCV64, &text.capstone);
    if (status == CS_ERR_OK) {
        text.scratch = cs_malloc(text.capstone);
        return g_memdup2(&text, sizeof text);
    }
    g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY, "cannot start Capstone for RISC-V: %s",
                cs_strerror(status));
#else
    g_set_error(error, DECODER_ERROR, DECODER_ERROR_LIBRARY,
                "RISC-V needs Capstone 5, and this stepcount was built with %d; install 5 under "
                "some PREFIX and rebuild with 'make CAPSTONE=PREFIX' (see docs/targets.md)",
                CS_API_MAJOR);
#endif
    return NULL;
}

void riscv_text_close(RiscvText *text)
{
    cs_free(text->scratch, 1);
    cs_close(&text->capstone);
    g_free(text);
}

/* Names the fences that are newer than Capstone's tables. */
static const char *name_of_fence(uint32_t word)
{
    if (word == 0x0100000f)
        return "pause";
    return word == 0x8330000f ? "fence.tso" : NULL;
}

/* Capstone's last operand is the distance to the target, where other instruction sets show its
 * address. */
static void show_target(GString *operands, uint64_t target)
{
    const char *space = strrchr(operands->str, ' ');
    g_string_truncate(operands, space ? (size_t)(space + 1 - operands->str) : 0);
    g_string_append_printf(operands, "0x%" PRIx64, target);
}

bool riscv_describe_text(RiscvText *text, uint32_t word, uint64_t address, GStringChunk *strings,
                         Instruction *instruction)
{
    g_autoptr(GString) operands = g_string_new("");
    const char *name = name_of_fence(word);
    if (!name) {
        const uint32_t stored = GUINT32_TO_LE(word);
        const uint8_t *bytes = (const uint8_t *)&stored;
        size_t size = sizeof stored;
        uint64_t next = address;
        if (!cs_disasm_iter(text->capstone, &bytes, &size, &next, text->scratch) || size)
            return false;
        name = text->scratch->mnemonic;
        g_string_assign(operands, text->scratch->op_str);
    }
    if (riscv_major(word) == RISCV_BRANCH || riscv_major(word) == RISCV_JAL)
        show_target(operands, (address + (uint64_t)riscv_immediate(word)) & text->address_mask);
    const bool is_addi = riscv_major(word) == RISCV_OPIMM && riscv_funct3(word) == 0;
    if (is_addi && riscv_rd(word) != RISCV_ZERO && riscv_source(word, 0) == RISCV_ZERO) {
        name = "li";
        g_string_truncate(operands, strcspn(operands->str, ","));
        g_string_append_printf(operands, ", %" PRId64, riscv_immediate(word));
    }
    instruction_set_opcode(instruction, strings, name);
    instruction_set_text(instruction, strings, name, operands->str);
    return true;
}
