#include "driver/qemu/assembler.h"

#include <string.h>

enum { FOUND = 8 }; /* The register that assemble_exchange() loads. */

void assemble_bytes(Assembly *code, const uint8_t *bytes, uint32_t size)
{
    g_assert(code->size + size <= sizeof code->bytes);
    memcpy(code->bytes + code->size, bytes, size);
    code->size += size;
}

static void put(Assembly *code, uint32_t word)
{
    assemble_bytes(code, (const uint8_t *)&word, sizeof word);
}

static void put_thumb(Assembly *code, uint16_t half)
{
    assemble_bytes(code, (const uint8_t *)&half, sizeof half);
}

/* Puts the encoding for the code's instruction set. */
static void put_one(Assembly *code, uint32_t aarch64, uint32_t arm, uint32_t riscv)
{
    put(code, code->isa == ISA_AARCH64 ? aarch64 : code->isa == ISA_ARM ? arm : riscv);
}

static uint32_t riscv_word(uint32_t top, uint32_t a, uint32_t funct3, uint32_t d, uint32_t opcode)
{
    return top << 20 | a << 15 | funct3 << 12 | d << 7 | opcode;
}

static uint32_t riscv_width(const Assembly *code)
{
    return code->isa == ISA_RISCV64 ? 3 : 2;
}

static uint32_t riscv_bne(uint32_t a, uint32_t b, uint32_t distance)
{
    return riscv_word((distance >> 12 & 1) << 11 | (distance & 0x7e0) | b, a, 1,
                      (distance & 0x1e) | (distance >> 11 & 1), 0x63);
}

void assemble_constant(Assembly *code, uint32_t d, uint32_t value)
{
    put_one(code, 0xd2800000 | value << 5 | d, 0xe3a00000 | d << 12 | value,
            riscv_word(value, 0, 0, d, 0x13));
}

void assemble_sum(Assembly *code, uint32_t d, uint32_t a, uint32_t value)
{
    put_one(code, 0x91000000 | value << 10 | a << 5 | d, 0xe2800000 | a << 16 | d << 12 | value,
            riscv_word(value, a, 0, d, 0x13));
}

/* This shifts right, and then left. */
void assemble_rounding(Assembly *code, uint32_t d, uint32_t a, uint32_t bits)
{
    put_one(code, 0xd340fc00 | bits << 16 | a << 5 | d, 0xe1a00020 | d << 12 | bits << 7 | a,
            riscv_word(bits, a, 5, d, 0x13));
    put_one(code, 0xd3400000 | (-bits & 63) << 16 | (63 - bits) << 10 | d << 5 | d,
            0xe1a00000 | d << 12 | bits << 7 | d, riscv_word(bits, d, 1, d, 0x13));
}

void assemble_load(Assembly *code, uint32_t d, uint32_t base, uint32_t offset)
{
    put_one(code, 0xf9400000 | offset / 8 << 10 | base << 5 | d,
            0xe5900000 | base << 16 | d << 12 | offset,
            riscv_word(offset, base, riscv_width(code), d, 0x03));
}

void assemble_store(Assembly *code, uint32_t d, uint32_t base, uint32_t offset)
{
    put_one(code, 0xf9000000 | offset / 8 << 10 | base << 5 | d,
            0xe5800000 | base << 16 | d << 12 | offset,
            riscv_word((offset & ~31U) | d, base, riscv_width(code), offset & 31, 0x23));
}

void assemble_barrier(Assembly *code)
{
    put_one(code, 0xd5033bbf, 0xf57ff05b, 0x0ff0000f);
}

void assemble_system_call(Assembly *code)
{
    put_one(code, 0xd4000001, 0xef000000, 0x00000073);
}

void assemble_branch_unless_zero(Assembly *code, uint32_t a, uint32_t target)
{
    if (code->isa == ISA_ARM)
        put(code, 0xe3500000 | a << 16); /* cmp a, #0 */
    const uint32_t distance = target - code->size;
    put_one(code, 0xb5000000 | (distance >> 2 & 0x7ffff) << 5 | a,
            0x1a000000 | ((distance - 8) >> 2 & 0xffffff), riscv_bne(a, 0, distance));
}

void assemble_endless_loop(Assembly *code, DecodeMode mode)
{
    if (mode & DECODE_THUMB)
        put_thumb(code, 0xe7fe);
    else
        put_one(code, 0x14000000, 0xeafffffe, 0x0000006f);
}

void assemble_undefined(Assembly *code, DecodeMode mode)
{
    if (mode & DECODE_THUMB)
        put_thumb(code, 0xde00);
    else
        put_one(code, 0x00000000, 0xe7f000f0, 0xc0001073);
}

static void exchange_on_aarch64(Assembly *code, uint32_t scale)
{
    put(code, 0x085ffc00 | scale << 30 | EXCHANGE_ADDRESS << 5 | FOUND); /* ldaxr */
    put(code, 0xca000000 | EXCHANGE_OLD << 16 | FOUND << 5 | FOUND);     /* eor */
    assemble_branch_unless_zero(code, FOUND, code->size + 8);
    put(code, 0x0800fc00 | scale << 30 | EXCHANGE_FAILED << 16 | EXCHANGE_ADDRESS << 5 |
                  EXCHANGE_NEW); /* stlxr */
}

static void exchange_on_arm(Assembly *code, uint32_t scale)
{
    static const uint32_t sizes[] = {2 << 21, 3 << 21, 0, 1 << 21};
    put(code, 0xe1900f9f | sizes[scale] | EXCHANGE_ADDRESS << 16 | FOUND << 12); /* ldrex */
    put(code, 0xe1500000 | FOUND << 16 | EXCHANGE_OLD);                          /* cmp */
    if (scale == 3)
        put(code, 0x01500000 | (FOUND + 1) << 16 | (EXCHANGE_OLD + 1)); /* cmpeq */
    put(code, 0x01800f90 | sizes[scale] | EXCHANGE_ADDRESS << 16 | EXCHANGE_FAILED << 12 |
                  EXCHANGE_NEW); /* strexeq */
}

static void exchange_on_riscv(Assembly *code, uint32_t scale)
{
    put(code, riscv_word(0x160, EXCHANGE_ADDRESS, scale, FOUND, 0x2f)); /* lr.aqrl */
    put(code, riscv_bne(FOUND, EXCHANGE_OLD, 8));
    put(code, riscv_word(0x1e0 | EXCHANGE_NEW, EXCHANGE_ADDRESS, scale, EXCHANGE_FAILED,
                         0x2f)); /* sc.aqrl */
}

void assemble_exchange(Assembly *code, uint32_t size)
{
    const uint32_t scale = (uint32_t)__builtin_ctz(size);
    assemble_constant(code, EXCHANGE_FAILED, 1);
    (code->isa == ISA_AARCH64 ? exchange_on_aarch64
     : code->isa == ISA_ARM   ? exchange_on_arm
                              : exchange_on_riscv)(code, scale);
}
