#include "driver/cpu/arm/core.h"

#include "driver/cpu/ops/arm_media.h"
#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/ops/memory.h"

enum { NEW_PC = T3, OLD_PC = T4 };

uint32_t arm_read(Translator *t, uint32_t number)
{
    return number == PC ? append_constant(t, OLD_PC, arm_pc(t))->d : number;
}

Address arm_address(const Translator *t, uint32_t base, uint64_t offset)
{
    return base == PC ? address_at(X_ZERO, (arm_pc(t) & ~3U) + offset) : address_at(base, offset);
}

static void append_carry(Translator *t, uint32_t a, uint32_t constant, uint32_t place)
{
    append_immediate(t, op_carry_from_bit, X_SINK, a, constant)->shift = (uint8_t)place;
}

Operand arm_shifted(Translator *t, uint32_t number, ShiftKind kind, uint32_t amount, bool carries)
{
    const uint32_t a = arm_read(t, number);
    if (amount == 0 && kind == SHIFT_ROTATE) {
        append(t, op_rotate_through_carry, T0, a, X_ZERO)->flags = carries;
        return (Operand){T0};
    }
    amount = amount == 0 && kind != SHIFT_LEFT ? 32 : amount;
    if (carries && amount > 0)
        append_carry(t, a, 0, kind == SHIFT_LEFT ? 32 - amount : amount - 1);
    return (Operand){append_shift(t, T0, a, kind, amount)};
}

Operand arm_shifted_by(Translator *t, uint32_t number, ShiftKind kind, uint32_t by, bool carries)
{
    Op *op = append(t, op_arm_shift, T0, number, by);
    op->kind = (uint8_t)kind;
    op->flags = carries;
    return (Operand){T0};
}

Operand arm_constant(Translator *t, uint32_t value, bool carries)
{
    if (carries)
        append_carry(t, X_ZERO, value, 31);
    return (Operand){X_ZERO, value};
}

bool arm_is_logical(DataOpcode opcode)
{
    return opcode <= DATA_EOR || opcode == DATA_TST || opcode == DATA_TEQ || opcode >= DATA_ORR;
}

static Operand invert(Translator *t, Operand b)
{
    if (b.number == X_ZERO)
        return (Operand){X_ZERO, ~b.constant};
    return (Operand){append_immediate(t, op_xor, T0, b.number, UINT32_MAX)->d};
}

/* Goes to the address in a register, whose low bit selects Thumb. */
static bool append_exchange(Translator *t, uint32_t number)
{
    return append(t, op_exchange, X_SINK, number, X_ZERO);
}

/* This must come before the instruction has changed what it reads. */
static void check_exchange(Translator *t, uint32_t number)
{
    if (t->model.is_m_profile)
        append(t, op_check_exchange, X_SINK, number, X_ZERO);
}

/* A Cortex-M ignores the low bits of what the last Op writes to its stack pointer. */
static void align_stack_pointer(Translator *t)
{
    Op *last = &t->ops[t->count - 1];
    if (t->model.is_m_profile && last->d == SP)
        last->mask &= ~UINT64_C(3);
}

bool arm_process(Translator *t, DataOpcode opcode, bool sets_flags, uint32_t d, uint32_t a,
                 Operand b)
{
    static OpFunction *const operations[][2] = {[DATA_AND] = {op_and},
                                                [DATA_EOR] = {op_xor},
                                                [DATA_SUB] = {op_subtract, op_subtract_flags},
                                                [DATA_RSB] = {op_subtract, op_subtract_flags},
                                                [DATA_ADD] = {op_add, op_add_flags},
                                                [DATA_ADC] = {op_add_carry},
                                                [DATA_SBC] = {op_add_carry},
                                                [DATA_RSC] = {op_add_carry},
                                                [DATA_TST] = {op_and},
                                                [DATA_TEQ] = {op_xor},
                                                [DATA_CMP] = {op_subtract_flags},
                                                [DATA_CMN] = {op_add_flags},
                                                [DATA_ORR] = {op_or},
                                                [DATA_MOV] = {op_or},
                                                [DATA_BIC] = {op_and},
                                                [DATA_MVN] = {op_or},
                                                [DATA_ORN] = {op_or}};
    d = opcode >= DATA_TST && opcode <= DATA_CMN ? X_SINK : d;
    a = opcode == DATA_MOV || opcode == DATA_MVN ? X_ZERO : arm_read(t, a);
    if (opcode == DATA_RSB || opcode == DATA_RSC) {
        const uint32_t first = b.constant ? append_constant(t, T1, b.constant)->d : b.number;
        b = (Operand){a};
        a = first == T0 ? append_move(t, T1, T0)->d : first;
    }
    if (opcode == DATA_SBC || opcode == DATA_RSC || opcode >= DATA_BIC)
        b = invert(t, b);
    OpFunction *run = operations[opcode][sets_flags && operations[opcode][1]];
    Op *op = append(t, run, d == PC ? NEW_PC : d, a, b.number);
    op->constant = b.constant;
    op->flags = sets_flags;
    align_stack_pointer(t);
    if (sets_flags && arm_is_logical(opcode))
        append(t, op_test, X_SINK, op->d, X_ZERO)->flags = FLAG_C | FLAG_V;
    if (d == PC && arm_is_thumb(t))
        append_immediate(t, op_jump, X_SINK, NEW_PC, cpu_location(0, DECODE_THUMB))->mask--;
    else if (d == PC)
        append_exchange(t, NEW_PC);
    return !sets_flags || (d != PC && d != SP);
}

bool arm_move_top(Translator *t, uint32_t d, uint32_t value)
{
    append_immediate(t, op_and, d, d, UINT16_MAX);
    return append_immediate(t, op_or, d, d, value << 16) && d != PC && d != SP;
}

bool arm_branch(Translator *t, uint32_t condition, uint64_t offset)
{
    const uint64_t target = cpu_location((uint32_t)(arm_pc(t) + offset), t->mode & DECODE_THUMB);
    append_branch(t, op_branch_if, X_ZERO, X_ZERO, target)->flags = condition_of_code(condition);
    return true;
}

static void append_link(Translator *t)
{
    append_constant(t, LR, t->next | arm_is_thumb(t));
}

bool arm_call(Translator *t, uint64_t offset, bool exchanges)
{
    const bool to_thumb = arm_is_thumb(t) != exchanges;
    const uint32_t from = to_thumb ? arm_pc(t) : arm_pc(t) & ~3U;
    append_link(t);
    append_alone(t, op_jump_to,
                 cpu_location((uint32_t)(from + offset), to_thumb ? DECODE_THUMB : 0));
    return to_thumb || !t->model.is_m_profile;
}

bool arm_jump_register(Translator *t, uint32_t number, bool links)
{
    uint32_t target = arm_read(t, number);
    check_exchange(t, target);
    if (links) {
        target = append_move(t, NEW_PC, target)->d;
        append_link(t);
    }
    return append_exchange(t, target);
}

/* The hints that wait, or that a Cortex-M may use to sign pointers, are left to QEMU. */
bool arm_hint(uint32_t number)
{
    enum { YIELD = 1, CSDB = 20 };
    return number <= YIELD || number == CSDB;
}

bool arm_barrier(Translator *t)
{
    enum { CLREX = 1, DSB = 4, DMB, ISB };
    const uint32_t kind = field(t, 7, 4) - (arm_is_thumb(t) && field(t, 7, 4) == 2);
    if (kind == ISB || (kind == CLREX && field(t, 7, 0) == (arm_is_thumb(t) ? 0x2f : 0x1f)))
        return append_alone(t, kind == ISB ? op_code_barrier : op_close_monitor, 0);
    return kind == DSB || kind == DMB;
}

static void append_one(Translator *t, const Transfer *transfer, uint32_t number, Address address)
{
    const uint32_t size = MIN(transfer->size, 4);
    if (!transfer->loads) {
        append_store(t, arm_read(t, number), address, size);
        return;
    }
    append_load(t, number == PC ? NEW_PC : number, address, size, transfer->is_signed);
    align_stack_pointer(t);
}

static void append_two(Translator *t, const Transfer *transfer, Address address)
{
    address.alignment = 4;
    /* A register that is also the base is loaded last. */
    for (uint32_t i = 0; i < 2; i++) {
        const bool is_second = i != (transfer->first == address.base);
        append_one(t, transfer, is_second ? transfer->second : transfer->first,
                   address_plus(address, 4 * is_second));
    }
}

static bool is_predictable(const Transfer *transfer)
{
    const bool is_pair = transfer->size == 8;
    const bool has_base =
        transfer->first == transfer->base || (is_pair && transfer->second == transfer->base);
    if (transfer->writes_back && (transfer->base == PC || (transfer->loads && has_base)))
        return false;
    if (is_pair && transfer->loads && (transfer->offset.number | 1) == transfer->second)
        return false;
    if (is_pair)
        return MAX(transfer->first, transfer->second) < PC &&
               (!transfer->loads || transfer->first != transfer->second);
    return transfer->first != PC || transfer->size == 4;
}

bool arm_transfer(Translator *t, const Transfer *transfer)
{
    const uint32_t base = transfer->base, index = transfer->offset.number;
    const uint64_t constant =
        transfer->subtracts ? -transfer->offset.constant : transfer->offset.constant;
    const bool is_plain = !transfer->subtracts && !transfer->writes_back && transfer->size < 8;
    Address moved = arm_address(t, base, constant);
    if (index != X_ZERO && is_plain)
        moved = (Address){arm_read(t, base), index, 0, transfer->shift};
    else if (index != X_ZERO)
        moved =
            address_at(append(t, transfer->subtracts ? op_subtract : op_add, T1, arm_read(t, base),
                              append_shift(t, T0, index, SHIFT_LEFT, transfer->shift))
                           ->d,
                       0);
    const Address address = transfer->is_after ? address_at(base, 0) : moved;
    if (transfer->size == 8)
        append_two(t, transfer, address);
    else
        append_one(t, transfer, transfer->first, address);
    const bool jumps = transfer->loads && transfer->first == PC;
    if (jumps)
        check_exchange(t, NEW_PC);
    if (transfer->writes_back) {
        append_immediate(t, op_add, base, moved.base, moved.offset);
        align_stack_pointer(t);
    }
    return is_predictable(transfer) && (!jumps || append_exchange(t, NEW_PC));
}

bool arm_transfer_list(Translator *t, const ListTransfer *transfer)
{
    const uint32_t base = transfer->base, list = transfer->list;
    const uint64_t bytes = 4 * bits_count(list), step = transfer->descends ? -bytes : bytes;
    const bool loads_base = transfer->loads && list >> base & 1,
               jumps = transfer->loads && list >> PC;
    Address address = {base, X_ZERO,
                       (transfer->descends ? step : 0) +
                           (transfer->is_before != transfer->descends ? 4 : 0),
                       .alignment = 4};
    for (uint32_t number = 0; number <= PC; number++) {
        if (list >> number & 1) {
            append_one(t, &(Transfer){transfer->loads, .size = 4},
                       loads_base && number == base ? T2 : number, address);
            address.offset += 4;
        }
    }
    if (jumps)
        check_exchange(t, NEW_PC);
    if (loads_base || transfer->writes_back)
        append_immediate(t, op_add, base, loads_base ? T2 : base, loads_base ? 0 : step);
    return list && base != PC && !(loads_base && transfer->writes_back) &&
           (!jumps || append_exchange(t, NEW_PC));
}

static bool is_ordinary(uint32_t number)
{
    return number != PC && number != SP;
}

bool arm_exclusive(Translator *t, bool loads, const ExclusiveAccess *access, uint32_t status)
{
    const bool is_pair = access->is_pair;
    t->features |= FEATURE_EXCLUSIVE;
    if (access->base == PC || !is_ordinary(access->low) ||
        (is_pair && (!is_ordinary(access->high) || t->model.is_m_profile)))
        return false;
    if (loads) {
        append_load_exclusive(t, access);
        return !is_pair || access->low != access->high;
    }
    append_store_exclusive(t, access, status);
    return is_ordinary(status) && status != access->base && status != access->low &&
           (!is_pair || status != access->high);
}

bool arm_ordered(Translator *t, bool loads, uint32_t number, uint32_t base, uint32_t size)
{
    t->features |= FEATURE_ACQUIRE;
    append_one(t, &(Transfer){loads, .size = size}, number,
               (Address){base, X_ZERO, .alignment = size});
    return is_ordinary(number) && base != PC;
}
