#include "driver/cpu/builder/translator.h"

#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/ops/memory.h"

bool pattern_matches(uint32_t word, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == (word >> 31 ? '0' : '1'))
            return false;
        word <<= *pattern != ' ';
    }
    return true;
}

bool translate_by(Translator *t, const Encoding *encodings)
{
    for (const Encoding *encoding = encodings; encoding->pattern; encoding++) {
        if (pattern_matches(t->word, encoding->pattern)) {
            t->features |= encoding->features;
            return encoding->translate && encoding->translate(t);
        }
    }
    return false;
}

Op *append(Translator *t, OpFunction *run, uint32_t d, uint32_t a, uint32_t b)
{
    g_assert(t->count < INSTRUCTION_MAX_OPS);
    Op *op = &t->ops[t->count++];
    *op = (Op){run,         .mask = bits_low(t->bits),    .d = (uint16_t)d, (uint16_t)a,
               (uint16_t)b, .up = (uint8_t)(64 - t->bits)};
    return op;
}

Op *append_immediate(Translator *t, OpFunction *run, uint32_t d, uint32_t a, uint64_t constant)
{
    Op *op = append(t, run, d, a, X_ZERO);
    op->constant = constant;
    return op;
}

Op *append_alone(Translator *t, OpFunction *run, uint64_t constant)
{
    return append_immediate(t, run, X_SINK, X_ZERO, constant);
}

Op *append_move(Translator *t, uint32_t d, uint32_t a)
{
    return append(t, op_add, d, a, X_ZERO);
}

Op *append_constant(Translator *t, uint32_t d, uint64_t constant)
{
    return append_immediate(t, op_add, d, X_ZERO, constant);
}

Op *append_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t width,
                 bool is_signed)
{
    Op *op = append(t, is_signed ? op_field_signed : op_field, d, a, X_ZERO);
    op->up = (uint8_t)(64 - low - width);
    op->shift = (uint8_t)(64 - width);
    return op;
}

uint32_t append_shift(Translator *t, uint32_t spare, uint32_t a, ShiftKind kind, uint32_t amount)
{
    const uint32_t right = MIN(amount, t->bits - 1);
    if (amount == 0)
        return a;
    if (kind == SHIFT_LEFT)
        append_field(t, spare, a, 0, t->bits, false)->count = (uint8_t)amount;
    else if (kind == SHIFT_ROTATE)
        append_immediate(t, op_rotate, spare, a, amount);
    else if (kind == SHIFT_RIGHT && amount == t->bits)
        append_constant(t, spare, 0);
    else
        append_field(t, spare, a, right, t->bits - right, kind == SHIFT_SIGNED);
    return spare;
}

Op *append_branch(Translator *t, OpFunction *run, uint32_t a, uint32_t b, uint64_t location)
{
    Op *op = append(t, run, X_SINK, a, b);
    op->constant = location;
    op->mask = t->next;
    return op;
}

Op *append_access(Translator *t, OpFunction *run, uint32_t d, Address address, uint32_t size)
{
    Op *op = append(t, run, d, address.base, address.index);
    op->constant = address.offset;
    op->shift = (uint8_t)address.shift;
    op->alignment = (uint8_t)(address.alignment ? address.alignment - 1 : 0);
    op->c = (uint16_t)(address.alignment ? 0 : MIN(size & -size, 16) - 1);
    op->size = (uint8_t)size;
    return op;
}

void append_load(Translator *t, uint32_t d, Address address, uint32_t size, bool is_signed)
{
    append_access(t, op_load_of(size, is_signed), d, address, size);
}

void append_store(Translator *t, uint32_t d, Address address, uint32_t size)
{
    append_access(t, op_store_of(size), d, address, size);
}

void append_vector_load(Translator *t, uint32_t d, Address address, uint32_t size, uint32_t width)
{
    append_access(t, op_vector_load_of(size, width), d, address, size)->width = (uint8_t)width;
}

void append_vector_store(Translator *t, uint32_t d, Address address, uint32_t size)
{
    append_access(t, op_vector_store_of(size), d, address, size);
}

/* Threads take turns, so only another process could come between the two. It cannot reach a page
 * that is cached. */
void append_atomic_check(Translator *t, uint32_t base, uint32_t size)
{
    append_access(t, op_check_rights, X_SINK, (Address){base, X_ZERO, .alignment = size}, size)
        ->flags = PAGE_READ | PAGE_WRITE | PAGE_CACHED;
}

static Op *append_exclusive(Translator *t, OpFunction *run, uint32_t d,
                            const ExclusiveAccess *access)
{
    Op *op = append(t, run, d, T5, access->low);
    op->c = (uint16_t)access->high;
    op->size = (uint8_t)access->size;
    op->count = 1 + access->is_pair;
    return op;
}

static void append_exclusive_address(Translator *t, const ExclusiveAccess *access)
{
    const bool is_32_bit = t->model.isa == ISA_ARM || t->model.isa == ISA_RISCV32;
    append_immediate(t, op_add, T5, access->base, access->offset)->mask =
        is_32_bit ? UINT32_MAX : UINT64_MAX;
}

/* If QEMU is going to have to make the store, it must also make the load, to open its own
 * monitor. */
void append_load_exclusive(Translator *t, const ExclusiveAccess *access)
{
    const uint32_t size = access->size << access->is_pair;
    append_exclusive_address(t, access);
    append_access(t, op_check_rights, X_SINK, (Address){T5, X_ZERO, .alignment = size}, size)
        ->flags = PAGE_READ | PAGE_WRITE;
    append_load(t, access->low, address_at(T5, 0), access->size, access->is_signed);
    if (access->is_pair)
        append_load(t, access->high, address_at(T5, access->size), access->size, false);
    append_exclusive(t, op_open_monitor, X_SINK, access)->follows_emulator = true;
}

void append_store_exclusive(Translator *t, const ExclusiveAccess *access, uint32_t status)
{
    append_exclusive_address(t, access);
    append_exclusive(t, op_store_exclusive, status, access);
    append_alone(t, op_close_monitor, 0)->follows_emulator = true;
}

void append_system_read(Translator *t, uint32_t d, uint32_t copy)
{
    append(t, op_read_system, d, copy, X_ZERO);
    if (d != X_SINK)
        append(t, op_learn_system, copy, d, X_ZERO)->follows_emulator = true;
}

void append_system_write(Translator *t, uint32_t copy)
{
    append_alone(t, op_decline, 0);
    append(t, op_forget_system, copy, X_ZERO, X_ZERO)->follows_emulator = true;
}
