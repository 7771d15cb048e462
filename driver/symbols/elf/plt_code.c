#include "driver/symbols/elf/plt_code.h"

/* An instruction matches the pattern if its bits under `mask` equal `match`. */
typedef struct {
    uint32_t mask, match;
} InstructionPattern;

/* Consumes the next word only if it matches the pattern. */
static bool accept(ByteCursor *code, InstructionPattern pattern, uint32_t *word)
{
    ByteCursor after = *code;
    *word = (uint32_t)cursor_unsigned(&after, 4);
    if (after.failed || (*word & pattern.mask) != pattern.match)
        return false;
    *code = after;
    return true;
}

static uint64_t extend_sign(uint64_t value, uint32_t width)
{
    const uint64_t sign = UINT64_C(1) << (width - 1);
    return (value ^ sign) - sign;
}

uint64_t plt_code_aarch64(ByteCursor *code, uint64_t address)
{
    static const InstructionPattern bti_c = {UINT32_MAX, 0xd503245f};
    static const InstructionPattern adrp_x16 = {0x9f00001f, 0x90000010};
    static const InstructionPattern ldr_x17_x16 = {0xffc003ff, 0xf9400211};
    uint32_t page, load;
    if (accept(code, bti_c, &page))
        address += 4;
    if (!accept(code, adrp_x16, &page) || !accept(code, ldr_x17_x16, &load))
        return 0;
    const uint64_t pages = extend_sign((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
    return (((address >> 12) + pages) << 12) + 8 * (load >> 10 & 0xfff);
}

/* An A32 constant is a byte, rotated right by twice the four bits above it. */
static uint32_t arm_constant(uint32_t word)
{
    const uint32_t byte = word & 0xff, by = 2 * (word >> 8 & 15);
    return byte >> by | byte << (-by & 31);
}

uint64_t plt_code_arm(ByteCursor *code, uint64_t address)
{
    static const InstructionPattern bx_pc = {
        /* Thumb callers enter through this instruction, which 16 bits of padding follow. */
        0xffff, 0x4778};
    static const InstructionPattern add_ip_pc = {0xfffff000, 0xe28fc000};
    static const InstructionPattern add_ip_ip = {0xfffff000, 0xe28cc000};
    static const InstructionPattern ldr_pc_ip = {0xfffff000, 0xe5bcf000};
    static const InstructionPattern ldr_ip_literal = {UINT32_MAX, 0xe59fc004};
    uint32_t word;
    /* An A32 instruction reads the pc as its own address plus 8. */
    uint32_t pc = (uint32_t)address + 8;
    if (accept(code, bx_pc, &word))
        pc += 4;
    /* For a far slot, lld's second instruction adds the pc to a distance after the third. */
    if (accept(code, ldr_ip_literal, &word)) {
        cursor_take(code, 8);
        return pc + 4 + (uint32_t)cursor_unsigned(code, 4);
    }
    if (!accept(code, add_ip_pc, &word))
        return 0;
    uint32_t slot = pc + arm_constant(word);
    while (accept(code, add_ip_ip, &word))
        slot += arm_constant(word);
    return accept(code, ldr_pc_ip, &word) ? slot + (word & 0xfff) : 0;
}

uint64_t plt_code_riscv(ByteCursor *code, uint64_t address)
{
    static const InstructionPattern auipc_t3 = {0xfff, 0xe17};
    /* This matches both lw and ld. */
    static const InstructionPattern load_t3_t3 = {0xfefff, 0xe2e03};
    uint32_t upper, load;
    if (!accept(code, auipc_t3, &upper) || !accept(code, load_t3_t3, &load))
        return 0;
    return address + extend_sign(upper & ~0xfffU, 32) + extend_sign(load >> 20, 12);
}
