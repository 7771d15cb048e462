#include "driver/cpu/ops/control.h"

const Op *op_decline(Cpu *cpu, const Op *op)
{
    return op;
}

const Op *op_require(Cpu *cpu, const Op *op)
{
    return op->constant & ~(uint64_t)cpu->features ? op : op_next(cpu, op);
}

const Op *op_skip_unless(Cpu *cpu, const Op *op)
{
    if (op->flags >> cpu->nzcv & 1)
        return op_next(cpu, op);
    cpu->exit = EXIT_SKIPPED;
    return op_next(cpu, op + op->count);
}

const Op *op_fall_through(Cpu *cpu, const Op *op)
{
    cpu->location = op->constant;
    return NULL;
}

static inline const Op *jump(Cpu *cpu, uint64_t location)
{
    cpu->location = location;
    cpu->exit = EXIT_JUMPED;
    return NULL;
}

const Op *op_jump_to(Cpu *cpu, const Op *op)
{
    return jump(cpu, op->constant);
}

#define BRANCH_OP(name, test)                                                                      \
    const Op *name(Cpu *cpu, const Op *op)                                                         \
    {                                                                                              \
        G_GNUC_UNUSED const uint64_t a = cpu->x[op->a] << op->up, b = cpu->x[op->b] << op->up;     \
        if (test)                                                                                  \
            return jump(cpu, op->constant);                                                        \
        cpu->location = op->mask;                                                                  \
        return NULL;                                                                               \
    }

BRANCH_OP(op_branch_if, op->flags >> cpu->nzcv & 1)
BRANCH_OP(op_branch_equal, a == b)
BRANCH_OP(op_branch_unequal, a != b)
BRANCH_OP(op_branch_less, a < b)
BRANCH_OP(op_branch_not_less, a >= b)
BRANCH_OP(op_branch_less_signed, (int64_t)a < (int64_t)b)
BRANCH_OP(op_branch_not_less_signed, (int64_t)a >= (int64_t)b)

const Op *op_jump(Cpu *cpu, const Op *op)
{
    return jump(cpu, (cpu->x[op->a] & op->mask) + op->constant);
}

const Op *op_exchange(Cpu *cpu, const Op *op)
{
    const uint64_t target = cpu->x[op->a];
    return jump(cpu, cpu_location(target & ~UINT64_C(1), target & 1 ? DECODE_THUMB : 0));
}

const Op *op_check_exchange(Cpu *cpu, const Op *op)
{
    const uint64_t target = cpu->x[op->a];
    return target & 1 && target < 0xf0000000 ? op_next(cpu, op) : op;
}

const Op *op_check_stack(Cpu *cpu, const Op *op)
{
    return cpu->x[op->a] < cpu->stack_floor ? op : op_next(cpu, op);
}

const Op *op_code_barrier(Cpu *cpu, const Op *op)
{
    cpu->memory->code_epoch++;
    return op_next(cpu, op);
}

const Op *op_read_system(Cpu *cpu, const Op *op)
{
    if (!(cpu->known_system_registers & REGISTER_BIT(op->a)))
        return op;
    cpu->x[op->d] = cpu->x[op->a];
    return op_next(cpu, op);
}

const Op *op_learn_system(Cpu *cpu, const Op *op)
{
    cpu->x[op->d] = cpu->x[op->a];
    cpu->known_system_registers |= REGISTER_BIT(op->d);
    return op_next(cpu, op);
}

const Op *op_forget_system(Cpu *cpu, const Op *op)
{
    cpu->known_system_registers &= ~REGISTER_BIT(op->d);
    return op_next(cpu, op);
}

const Op *op_read_status(Cpu *cpu, const Op *op)
{
    cpu->x[op->d] = (cpu->nzcv << 28 | cpu->status) & op->mask;
    return op_next(cpu, op);
}

const Op *op_write_status(Cpu *cpu, const Op *op)
{
    const uint64_t old = cpu->nzcv << 28 | cpu->status;
    const uint32_t status = (uint32_t)((old & ~op->mask) | (cpu->x[op->a] & op->mask));
    cpu->nzcv = status >> 28;
    cpu->status = status & 0x0fffffff;
    return op_next(cpu, op);
}

const Op *op_read_fpscr(Cpu *cpu, const Op *op)
{
    cpu->x[op->d] = cpu->fpscr & op->mask;
    return op_next(cpu, op);
}

const Op *op_write_fpscr(Cpu *cpu, const Op *op)
{
    const uint64_t changes = (cpu->fpscr & op->mask) ^ cpu->x[op->a];
    if (changes & ~op->constant)
        return op;
    cpu->fpscr ^= (uint32_t)changes;
    return op_next(cpu, op);
}

const Op *op_read_fcsr(Cpu *cpu, const Op *op)
{
    cpu->x[op->d] = cpu_fcsr(cpu);
    return op_next(cpu, op);
}

const Op *op_write_fcsr(Cpu *cpu, const Op *op)
{
    cpu_set_fcsr(cpu, (uint32_t)cpu->x[op->a]);
    return op_next(cpu, op);
}
