/* The RISC-V manual defines each compressed instruction by the 32-bit one that it expands to, so
 * the rest of the decoder knows only those. */
#include "driver/decode/riscv/encoding.h"

#include <string.h>

enum { ADD, SLL, WORD, DOUBLE, XOR, SRL, OR, AND }; /* These are values of funct3. */
enum { ALTERNATE = 1U << 30 }; /* This bit turns add into sub, and srl into sra. */
enum { EBREAK = 1U << 20 | RISCV_SYSTEM };

/* Immediates are scattered over an instruction. A layout gives, for each bit of the instruction
 * from `top` down, the bit of the immediate that it holds, in base 32, or a dot. */
static const char digits[] = "0123456789abcdefghijklmnopqrstuv";
static const char store_layout[] = "ba98765.............43210";
static const char branch_layout[] = "ca98765.............4321b";
static const char jump_layout[] = "ka987654321bjihgfedc";

static uint32_t place_of(char digit)
{
    return (uint32_t)(strchr(digits, digit) - digits);
}

static uint32_t gather(uint32_t word, uint32_t top, const char *layout)
{
    uint32_t value = 0;
    for (uint32_t i = 0; layout[i]; i++)
        if (layout[i] != '.')
            value |= (word >> (top - i) & 1) << place_of(layout[i]);
    return value;
}

/* The sign is always the layout's first bit. */
static int32_t gather_signed(uint32_t word, uint32_t top, const char *layout)
{
    return (int32_t)bits_signed(gather(word, top, layout), place_of(*layout) + 1);
}

static uint32_t scatter(int32_t value, const char *layout)
{
    uint32_t word = 0;
    for (uint32_t i = 0; layout[i]; i++)
        if (layout[i] != '.')
            word |= ((uint32_t)value >> place_of(layout[i]) & 1) << (31 - i);
    return word;
}

int64_t riscv_immediate(uint32_t word)
{
    switch (riscv_major(word)) {
    case RISCV_STORE:
    case RISCV_STORE_FP:
        return gather_signed(word, 31, store_layout);
    case RISCV_BRANCH:
        return gather_signed(word, 31, branch_layout);
    case RISCV_JAL:
        return gather_signed(word, 31, jump_layout);
    case RISCV_LUI:
    case RISCV_AUIPC:
        return bits_signed(word & ~0xfffU, 32);
    case RISCV_AMO:
        return 0;
    default:
        return bits_signed(word >> 20, 12);
    }
}

uint32_t riscv_length(uint8_t first)
{
    if ((first & 3) != 3)
        return 2;
    if ((first & 0x3f) == 0x1f)
        return 6;
    return (first & 0x7f) == 0x3f ? 8 : 4;
}

static uint32_t encode(uint32_t major, uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t rs2)
{
    return major | rd << 7 | funct3 << 12 | rs1 << 15 | rs2 << 20;
}

static uint32_t with_constant(uint32_t major, uint32_t funct3, uint32_t rd, uint32_t rs1,
                              int32_t constant)
{
    return encode(major, funct3, rd, rs1, 0) | (uint32_t)constant << 20;
}

/* Three bits name x8 to x15. */
static uint32_t short_register(uint32_t half, uint32_t low)
{
    return 8 + riscv_bits(half, low + 2, low);
}

/* Expands the loads and stores of quadrant 0, and those of quadrant 2, whose base is sp. */
static uint32_t expand_access(uint32_t half, bool is_32_bit)
{
    static const char *const layouts[2][2][2] = {
        {{"543...26", "543...76"}, {"543...26", "543...76"}},
        {{"5.....43276", "5.....43876"}, {"543276", "543876"}},
    };
    const uint32_t kind = riscv_bits(half, 14, 13);
    const bool on_stack = half & 2, stores = half >> 15;
    const bool is_float = kind == 1 || (kind == 3 && is_32_bit);
    const bool is_double = kind == 1 || (kind == 3 && !is_32_bit);
    const uint32_t width = is_double ? DOUBLE : WORD;
    const uint32_t base = on_stack ? RISCV_SP : short_register(half, 7);
    const int32_t offset = (int32_t)gather(half, 12, layouts[on_stack][stores][is_double]);
    if (stores) {
        const uint32_t from = on_stack ? riscv_bits(half, 6, 2) : short_register(half, 2);
        return encode(is_float ? RISCV_STORE_FP : RISCV_STORE, width, 0, base, from) |
               scatter(offset, store_layout);
    }
    const uint32_t to = on_stack ? riscv_rd(half) : short_register(half, 2);
    if (!is_float && to == RISCV_ZERO)
        return 0;
    return with_constant(is_float ? RISCV_LOAD_FP : RISCV_LOAD, width, to, base, offset);
}

static int32_t small_constant(uint32_t half)
{
    return gather_signed(half, 12, "5.....43210");
}

static uint32_t expand_arithmetic(uint32_t half)
{
    static const uint32_t on_registers[8] = {
        RISCV_OP | ALTERNATE, RISCV_OP | XOR << 12,    RISCV_OP | OR << 12,
        RISCV_OP | AND << 12, RISCV_OP_32 | ALTERNATE, RISCV_OP_32,
    };
    const uint32_t rd = short_register(half, 7), kind = riscv_bits(half, 11, 10);
    if (kind < 2)
        return with_constant(RISCV_OPIMM, SRL, rd, rd, small_constant(half) & 63) |
               (kind ? ALTERNATE : 0);
    if (kind == 2)
        return with_constant(RISCV_OPIMM, AND, rd, rd, small_constant(half));
    const uint32_t operation = on_registers[gather(half, 12, "2.....10")];
    return operation ? encode(operation, 0, rd, rd, short_register(half, 2)) : 0;
}

static uint32_t expand_upper(uint32_t half)
{
    const uint32_t rd = riscv_rd(half);
    if (!small_constant(half))
        return 0;
    if (rd == RISCV_SP)
        return with_constant(RISCV_OPIMM, ADD, rd, rd, gather_signed(half, 12, "9.....46875"));
    return encode(RISCV_LUI, 0, rd, 0, 0) | (uint32_t)small_constant(half) << 12;
}

static uint32_t expand_jump(uint32_t half, uint32_t link)
{
    return encode(RISCV_JAL, 0, link, 0, 0) |
           scatter(gather_signed(half, 12, "b498a673215"), jump_layout);
}

static uint32_t expand_quadrant_1(uint32_t half, bool is_32_bit)
{
    const uint32_t rd = riscv_rd(half), kind = half >> 13;
    switch (kind) {
    case 0:
        return with_constant(RISCV_OPIMM, ADD, rd, rd, small_constant(half));
    case 1:
        if (is_32_bit)
            return expand_jump(half, RISCV_RA);
        return rd ? with_constant(RISCV_OPIMM_32, ADD, rd, rd, small_constant(half)) : 0;
    case 2:
        return with_constant(RISCV_OPIMM, ADD, rd, RISCV_ZERO, small_constant(half));
    case 3:
        return expand_upper(half);
    case 4:
        return expand_arithmetic(half);
    case 5:
        return expand_jump(half, RISCV_ZERO);
    default:
        return encode(RISCV_BRANCH, kind & 1, 0, short_register(half, 7), RISCV_ZERO) |
               scatter(gather_signed(half, 12, "843...76215"), branch_layout);
    }
}

/* c.mv becomes the addi that is called mv, and not the add of the manual. */
static uint32_t expand_registers(uint32_t half)
{
    const uint32_t rd = riscv_rd(half), rs2 = riscv_bits(half, 6, 2);
    const bool is_second = half >> 12 & 1;
    if (rs2)
        return is_second ? encode(RISCV_OP, ADD, rd, rd, rs2)
                         : encode(RISCV_OPIMM, ADD, rd, rs2, 0);
    if (rd)
        return encode(RISCV_JALR, 0, is_second ? RISCV_RA : RISCV_ZERO, rd, 0);
    return is_second ? EBREAK : 0;
}

uint32_t riscv_expand(uint16_t compressed, bool is_32_bit)
{
    const uint32_t half = compressed, quadrant = half & 3, kind = half >> 13;
    if (half == 0)
        return RISCV_UNIMP;
    if (quadrant == 1)
        return expand_quadrant_1(half, is_32_bit);
    if (kind & 3)
        return expand_access(half, is_32_bit);
    if (quadrant == 2 && kind == 0)
        return with_constant(RISCV_OPIMM, SLL, riscv_rd(half), riscv_rd(half),
                             small_constant(half) & 63);
    if (quadrant == 2)
        return expand_registers(half);
    const int32_t offset = (int32_t)gather(half, 12, "54987623");
    if (kind || !offset)
        return 0;
    return with_constant(RISCV_OPIMM, ADD, short_register(half, 2), RISCV_SP, offset);
}
