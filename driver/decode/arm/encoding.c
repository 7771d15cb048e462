/* ITSTATE has the condition of the next instruction in its high four bits. Its low five shift left
 * after each instruction, and the block is over when the low four are 0. */
#include "driver/decode/arm/encoding.h"

enum { CPSR_THUMB = 1 << 5, XPSR_THUMB = 1 << 24 };

static bool is_narrow(const ArmEncoding *encoding, uint32_t mask, uint32_t bits)
{
    return encoding->length == 2 && (encoding->bits & mask) == bits;
}

static bool is_wide(const ArmEncoding *encoding, uint32_t mask, uint32_t bits)
{
    return encoding->is_thumb && encoding->length == 4 && (encoding->bits & mask) == bits;
}

bool arm_is_it(const ArmEncoding *encoding)
{
    return is_narrow(encoding, 0xff00, 0xbf00) && (encoding->bits & 0xf);
}

static uint32_t branch_condition(const ArmEncoding *encoding)
{
    if (is_narrow(encoding, 0xf000, 0xd000))
        return encoding->bits >> 8 & 0xf;
    return is_wide(encoding, 0xf800d000, 0xf0008000) ? encoding->bits >> 22 & 0xf : ARM_ALWAYS;
}

bool arm_is_thumb_branch(const ArmEncoding *encoding)
{
    return branch_condition(encoding) < ARM_ALWAYS;
}

static bool is_cbz(const ArmEncoding *encoding)
{
    return is_narrow(encoding, 0xf500, 0xb100);
}

bool arm_is_misread(const ArmEncoding *encoding)
{
    return is_wide(encoding, 0xfe008000, 0xea008000) || /* This is csel and its like. */
           is_wide(encoding, 0xfff0000d, 0xea50000d) || /* These are the long shifts. */
           is_wide(encoding, 0xffff0000, 0xe89f0000) || /* clrm */
           is_wide(encoding, 0xffbf0e00, 0xec9f0a00) || /* vscclrm */
           is_wide(encoding, 0xfff0f000, 0xe840f000) || /* tt */
           is_wide(encoding, 0xffffffff, 0xe97fe97f);   /* sg */
}

bool arm_read_encoding(const uint8_t *bytes, size_t size, DecodeMode mode, ArmEncoding *encoding)
{
    const bool is_thumb = mode & DECODE_THUMB;
    const uint32_t first = size < 2 ? 0 : bytes[0] | (uint32_t)bytes[1] << 8;
    *encoding = (ArmEncoding){first, is_thumb && first < 0xe800 ? 2 : 4, is_thumb};
    if (size < encoding->length)
        return false;
    if (encoding->length == 4) {
        const uint32_t second = bytes[2] | (uint32_t)bytes[3] << 8;
        encoding->bits = is_thumb ? first << 16 | second : second << 16 | first;
    }
    /* Some instructions ignore an IT block: a debugger's bkpt, and some that are not allowed in
     * one. */
    encoding->in_it_block = is_thumb && (mode >> 8 & 0xf) && !is_narrow(encoding, 0xff00, 0xbe00) &&
                            !arm_is_thumb_branch(encoding) && !is_cbz(encoding) &&
                            !arm_is_it(encoding);
    const uint32_t condition = encoding->in_it_block ? mode >> 12
                               : is_thumb            ? branch_condition(encoding)
                                                     : encoding->bits >> 28;
    encoding->condition = (uint8_t)MIN(condition, ARM_ALWAYS);
    return true;
}

static DecodeMode thumb_mode(uint32_t state)
{
    return (DecodeMode)(DECODE_THUMB | (state & 0xf ? state << 8 : 0));
}

DecodeMode arm_next_mode(const ArmEncoding *encoding, DecodeMode mode)
{
    if (!encoding->is_thumb)
        return 0;
    const uint32_t state = mode >> 8;
    return thumb_mode(arm_is_it(encoding) ? encoding->bits & 0xff
                                          : (state & 0xe0) | (state << 1 & 0x1f));
}

/* The M profile is always in Thumb, and no other profile sets bit 24. It keeps the progress of an
 * interrupted ldm in the same bits as ITSTATE, but then the low four are 0. */
DecodeMode arm_mode_of(uint64_t status)
{
    if (!(status & (CPSR_THUMB | XPSR_THUMB)))
        return 0;
    return thumb_mode((uint32_t)((status >> 8 & 0xfc) | (status >> 25 & 3)));
}

/* vsel has a condition among its operands. */
static uint32_t tested_condition(const ArmEncoding *encoding)
{
    enum { EQ = 0, VS = 6, GE = 10, GT = 12 };
    static const uint8_t of_vsel[] = {EQ, VS, GE, GT};
    const bool is_vsel = (encoding->bits & 0xff800c50) == 0xfe000800;
    return is_vsel ? of_vsel[encoding->bits >> 20 & 3] : encoding->condition;
}

bool arm_condition_holds(const Instruction *instruction, const Registers *registers)
{
    ArmEncoding encoding;
    arm_read_encoding(instruction->bytes, instruction->length, instruction->mode, &encoding);
    if (is_cbz(&encoding))
        return ((uint32_t)registers->general[encoding.bits & 7] != 0) == (encoding.bits >> 11 & 1);
    const uint64_t flags = registers->general[ARM_FLAGS];
    const bool n = flags >> 31 & 1, z = flags >> 30 & 1, c = flags >> 29 & 1, v = flags >> 28 & 1;
    const bool even[] = {z, c, n, v, c && !z, n == v, n == v && !z, true};
    const uint32_t condition = tested_condition(&encoding);
    return even[condition / 2] != (condition & 1);
}
