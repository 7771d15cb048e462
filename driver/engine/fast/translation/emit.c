#include "driver/engine/fast/translation/emit.h"

#include <glib.h>
#include <string.h>

#include "driver/util/host_facts.h"

enum {
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_WORD = 0x66,
    PREFIX_REP = 0xf3,
    REX = 0x40,
    REX_W = 8,
    REX_B = 1,
    ESCAPE = 0x0f,
    VEX3 = 0xc4,
    EVEX = 0x62,
    XOP = 0x8f,
    VEX_NOT_B = 0x20,

    MOD_DISP8 = 0x40,
    MOD_DISP32 = 0x80,
    MOD_REGISTER = 0xc0,
    RM_SIB = 4,
    RM_NO_BASE = 5,

    OP_PUSH_CONSTANT = 0x68,
    OP_EXCHANGE = 0x87,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_NOP = 0x90,
    OP_CONSTANT = 0xb8,
    OP_RETURN_AND_POP = 0xc2,
    OP_STORE_CONSTANT = 0xc7,
    OP_JUMP = 0xe9,
    OP_NOT = 0xf7,
    OP_GROUP5 = 0xff,
    OP_PREFETCH = 0x0f0d,
    OP_JCC = 0x0f80,
    OP_SETCC = 0x0f90,
    OP_GROUP15 = 0x0fae,
    OP_LOAD_BYTE = 0x0fb6,
    OP_LOAD_HALF = 0x0fb7,
    OP_BSWAP = 0x0fc8,
    EXTENSION_INC = 0,
    EXTENSION_PREFETCHW = 1,
    EXTENSION_CALL = 2,
    EXTENSION_NOT = 2,
    EXTENSION_WRGSBASE = 3,
    EXTENSION_STMXCSR = 3,
    EXTENSION_JUMP = 4,
};

typedef uint32_t __attribute__((aligned(1))) UnalignedWord;

static void begin(Emitter *out)
{
    if (G_UNLIKELY(out->address == out->watched))
        out->reach(out);
}

static void put(Emitter *out, uint64_t value, uint32_t size)
{
    memcpy(out->bytes, &value, size);
    out->bytes += size;
    out->address += size;
}

static uint8_t high_bit(uint8_t number)
{
    return number >= X86_R8 && number <= X86_R15;
}

static void put_opcode(Emitter *out, uint32_t opcode, bool wide, uint8_t reg, uint8_t index,
                       uint8_t base)
{
    const uint32_t rex = wide * REX_W | high_bit(reg) << 2 | high_bit(index) << 1 | high_bit(base);
    if (rex)
        put(out, REX | rex, 1);
    if (opcode > UINT8_MAX)
        put(out, ESCAPE, 1);
    put(out, opcode, 1);
}

static void with_memory(Emitter *out, uint32_t opcode, bool wide, uint8_t reg, MemoryRef memory)
{
    begin(out);
    if (memory.segment != REGISTER_NONE)
        put(out, memory.segment == X86_FS_BASE ? PREFIX_FS : PREFIX_GS, 1);
    put_opcode(out, opcode, wide, reg, memory.index, memory.base);
    const uint32_t modrm = (reg & 7U) << 3;
    if (memory.base == REGISTER_PC) {
        put(out, modrm | RM_NO_BASE, 1);
        put(out, (uint64_t)memory.displacement - (out->address + 4), 4);
        return;
    }
    const bool has_base = memory.base != REGISTER_NONE;
    const bool has_index = memory.index != REGISTER_NONE;
    const bool is_short = has_base && memory.displacement == (int8_t)memory.displacement;
    const uint32_t mod = is_short ? MOD_DISP8 : has_base ? MOD_DISP32 : 0;
    const uint32_t base = has_base ? memory.base & 7 : RM_NO_BASE;
    if (has_base && !has_index && base != RM_SIB) {
        put(out, mod | modrm | base, 1);
    } else {
        const uint32_t scaled =
            has_index ? (uint32_t)__builtin_ctz(memory.scale) << 3 | (memory.index & 7) : RM_SIB;
        put(out, mod | modrm | RM_SIB, 1);
        put(out, scaled << 3 | base, 1);
    }
    put(out, (uint64_t)memory.displacement, is_short ? 1 : 4);
}

static void with_register(Emitter *out, uint32_t opcode, bool wide, uint8_t reg, uint8_t other)
{
    put_opcode(out, opcode, wide, reg, REGISTER_NONE, other);
    put(out, MOD_REGISTER | (reg & 7U) << 3 | (other & 7U), 1);
}

void emit_load(Emitter *out, uint8_t to, MemoryRef from, uint32_t size)
{
    with_memory(out,
                size == 1   ? OP_LOAD_BYTE
                : size == 2 ? OP_LOAD_HALF
                            : OP_LOAD,
                size == 8, to, from);
}

void emit_store(Emitter *out, MemoryRef to, uint8_t from, uint32_t size)
{
    with_memory(out, OP_STORE, size == 8, from, to);
}

void emit_exchange(Emitter *out, MemoryRef with, uint8_t which)
{
    with_memory(out, OP_EXCHANGE, true, which, with);
}

void emit_store_constant(Emitter *out, MemoryRef to, uint32_t value)
{
    with_memory(out, OP_STORE_CONSTANT, false, 0, to);
    put(out, value, 4);
}

void emit_store_condition(Emitter *out, MemoryRef to, uint8_t condition)
{
    with_memory(out, OP_STORE_CONSTANT, true, 0, to);
    put(out, 0, 4);
    with_memory(out, OP_SETCC + condition, false, 0, to);
}

void emit_store_mxcsr(Emitter *out, MemoryRef to)
{
    with_memory(out, OP_STORE_CONSTANT, true, 0, to);
    put(out, 0, 4);
    with_memory(out, OP_GROUP15, false, EXTENSION_STMXCSR, to);
}

void emit_push_constant(Emitter *out, int32_t value)
{
    begin(out);
    put(out, OP_PUSH_CONSTANT, 1);
    put(out, (uint32_t)value, 4);
}

void emit_address(Emitter *out, uint8_t to, MemoryRef of, uint32_t size)
{
    with_memory(out, OP_LEA, size == 8, to, of);
}

void emit_constant(Emitter *out, uint8_t to, uint64_t value)
{
    const bool wide = value > UINT32_MAX;
    begin(out);
    put_opcode(out, OP_CONSTANT + (to & 7U), wide, REGISTER_NONE, REGISTER_NONE, to);
    put(out, value, wide ? 8 : 4);
}

void emit_move(Emitter *out, uint8_t to, uint8_t from)
{
    begin(out);
    with_register(out, OP_LOAD, true, to, from);
}

void emit_move_low_word(Emitter *out, uint8_t to, uint8_t from)
{
    begin(out);
    put(out, PREFIX_WORD, 1);
    with_register(out, OP_LOAD, false, to, from);
}

void emit_invert(Emitter *out, uint8_t which)
{
    begin(out);
    with_register(out, OP_NOT, true, EXTENSION_NOT, which);
}

void emit_top_byte(Emitter *out, uint8_t which)
{
    begin(out);
    put_opcode(out, OP_BSWAP + which, true, REGISTER_NONE, REGISTER_NONE, which);
    begin(out);
    with_register(out, OP_LOAD_BYTE, false, which, which);
}

void emit_increment(Emitter *out, MemoryRef which)
{
    with_memory(out, OP_GROUP5, true, EXTENSION_INC, which);
}

void emit_prefetch_to_write(Emitter *out, MemoryRef which)
{
    with_memory(out, OP_PREFETCH, false, EXTENSION_PREFETCHW, which);
}

void emit_set_gs(Emitter *out, uint8_t from)
{
    begin(out);
    put(out, PREFIX_REP, 1);
    with_register(out, OP_GROUP15, true, EXTENSION_WRGSBASE, from);
}

void emit_trap(Emitter *out)
{
    begin(out);
    put(out, OPCODE_INT3, 1);
}

void emit_nop(Emitter *out)
{
    begin(out);
    put(out, OP_NOP, 1);
}

void emit_copy(Emitter *out, const uint8_t *bytes, size_t size)
{
    begin(out);
    out->bytes = mempcpy(out->bytes, bytes, size);
    out->address += size;
}

void emit_wide_store(Emitter *out, const WideRegister *wide, uint8_t base, int32_t displacement)
{
    uint8_t code[INSTRUCTION_MAX_BYTES];
    emit_copy(out, code, x86_encode_wide_store(wide, base, displacement, code));
}

void emit_jump_through(Emitter *out, MemoryRef where)
{
    with_memory(out, OP_GROUP5, false, EXTENSION_JUMP, where);
}

void emit_call_through(Emitter *out, MemoryRef where)
{
    with_memory(out, OP_GROUP5, false, EXTENSION_CALL, where);
}

void jump_aim(Jump jump, uint64_t to)
{
    const int64_t distance = (int64_t)(to - jump.next);
    g_assert(distance == (jump.size == 1 ? (int8_t)distance : (int32_t)distance));
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (jump.size == 1)
        *jump.bytes = (uint8_t)distance;
    else
        *(volatile UnalignedWord *)(void *)jump.bytes = (uint32_t)distance;
}

static Jump with_distance(Emitter *out, uint32_t opcode, uint32_t size, uint64_t to)
{
    begin(out);
    put_opcode(out, opcode, false, REGISTER_NONE, REGISTER_NONE, REGISTER_NONE);
    const Jump jump = {out->address + size, out->bytes, size};
    put(out, 0, size);
    if (to)
        jump_aim(jump, to);
    return jump;
}

Jump emit_jump(Emitter *out, uint64_t to)
{
    return with_distance(out, OP_JUMP, 4, to);
}

Jump emit_branch(Emitter *out, uint8_t opcode, uint64_t to)
{
    if (opcode >= X86_LOOPNE)
        return with_distance(out, opcode, 1, to);
    return with_distance(out, OP_JCC + (opcode & 15U), 4, to);
}

Jump emit_own_address(Emitter *out, uint8_t to)
{
    emit_address(out, to, memory_at(REGISTER_PC, (int64_t)out->address), 8);
    return (Jump){out->address, out->bytes - sizeof(int32_t), sizeof(int32_t)};
}

Jump emit_short_copy(Emitter *out, const Instruction *instruction)
{
    emit_copy(out, instruction->bytes, instruction->length);
    return (Jump){out->address, out->bytes - 1, 1};
}

static bool is_rex(uint8_t byte)
{
    return (byte & 0xf0) == REX;
}

/* Returns the offset of the opcode, or of a VEX, EVEX or XOP prefix. */
static uint32_t skip_prefixes(const Instruction *instruction)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0xf0, 0xf2, 0xf3};
    uint32_t at = 0;
    while (is_rex(instruction->bytes[at]) || memchr(legacy, instruction->bytes[at], sizeof legacy))
        at++;
    return at;
}

void emit_rebased(Emitter *out, const Instruction *instruction, uint8_t base)
{
    uint8_t *copy = out->bytes;
    emit_copy(out, instruction->bytes, instruction->length);
    const uint32_t at = skip_prefixes(instruction);
    const uint32_t modrm = instruction->relative_at - 1U;
    /* A relative operand ignores the bit that extends the base register, so it may be set. */
    if (copy[at] == VEX3 || copy[at] == EVEX || (copy[at] == XOP && modrm > at + 1))
        copy[at + 1] |= VEX_NOT_B;
    else if (at > 0 && is_rex(copy[at - 1]))
        copy[at - 1] &= (uint8_t)~REX_B;
    copy[modrm] = MOD_DISP32 | (copy[modrm] & 7 << 3) | base;
    memset(copy + instruction->relative_at, 0, sizeof(int32_t));
}

uint64_t relative_operand(const Instruction *instruction, uint64_t address)
{
    int32_t distance = 0;
    memcpy(&distance, instruction->bytes + instruction->relative_at, sizeof distance);
    return address + instruction->length + (uint64_t)distance;
}

bool emit_relocated(Emitter *out, const Instruction *instruction, uint64_t address)
{
    uint8_t *copy = out->bytes;
    emit_copy(out, instruction->bytes, instruction->length);
    if (!instruction->relative_at)
        return true;
    const int64_t distance = (int64_t)(relative_operand(instruction, address) - out->address);
    memcpy(copy + instruction->relative_at, &distance, sizeof(int32_t));
    return distance == (int32_t)distance;
}

uint8_t indirect_register(const Instruction *instruction)
{
    const uint32_t at = skip_prefixes(instruction);
    const uint8_t rex =
        at > 0 && is_rex(instruction->bytes[at - 1]) ? instruction->bytes[at - 1] : 0;
    return (uint8_t)((rex & REX_B) << 3 | (instruction->bytes[at + 1] & 7));
}

uint32_t return_pops(const Instruction *instruction)
{
    const uint8_t *opcode = instruction->bytes + skip_prefixes(instruction);
    return 8U + (*opcode == OP_RETURN_AND_POP ? opcode[1] | (uint32_t)opcode[2] << 8 : 0);
}
