#include "driver/qemu/user/abi.h"

#include <string.h>

#include "driver/qemu/core_registers.h"

/* AArch64 and RISC-V share their numbers. 0 stands for none. */
static const struct {
    CallKind kind;
    uint32_t shared, arm;
} calls[] = {
    {CALL_OPENAT, 56, 322},
    {CALL_READ, 63, 3},
    {CALL_CLOSE, 57, 6},
    {CALL_TGKILL, 131, 268},
    {CALL_FUTEX, 98, 240},
    {CALL_FUTEX, 422, 422},
    {CALL_MMAP, 222, 192},
    {CALL_CHANGE_MAPPINGS, 214, 45},  /* brk */
    {CALL_CHANGE_MAPPINGS, 215, 91},  /* munmap */
    {CALL_CHANGE_MAPPINGS, 216, 163}, /* mremap */
    {CALL_CHANGE_MAPPINGS, 226, 125}, /* mprotect */
    {CALL_CHANGE_MAPPINGS, 196, 305}, /* shmat */
    {CALL_CHANGE_MAPPINGS, 197, 306}, /* shmdt */
    {CALL_FLUSH_CODE, 259, 0xf0002},
    {CALL_CLONE, 220, 120},
    {CALL_CLONE3, 435, 435},
    {CALL_FORK, 0, 2},
    {CALL_FORK, 0, 190}, /* QEMU makes a fork of a vfork. */
    {CALL_EXEC, 221, 11},
    {CALL_EXEC, 281, 387},
    {CALL_EXIT, 93, 1},
    {CALL_EXIT_GROUP, 94, 248},
    {CALL_SET_TLS, 0, 0xf0005},
    {CALL_SIGACTION, 134, 174},
    {CALL_OLD_SIGACTION, 0, 67},
    {CALL_SIGPROCMASK, 135, 175},
    {CALL_OLD_SIGPROCMASK, 0, 126},
    {CALL_SIGALTSTACK, 132, 186},
    {CALL_SIGSUSPEND, 133, 179},
    {CALL_PPOLL, 73, 336},
    {CALL_PPOLL, 414, 414},
    {CALL_PSELECT, 72, 335},
    {CALL_PSELECT, 413, 413},
    {CALL_EPOLL_PWAIT, 22, 346},
    {CALL_SIGRETURN, 139, 173},
    {CALL_OLD_SIGRETURN, 0, 119},
    {CALL_READ_CLOCK, 113, 263},
    {CALL_READ_CLOCK64, 403, 403},
    {CALL_TIMER_CREATE, 107, 257},
    {CALL_SETITIMER, 103, 104},
    {CALL_TIMES, 153, 43},
    {CALL_GETRUSAGE, 165, 77},
};

CallKind abi_call_kind(Isa isa, uint64_t number)
{
    for (size_t i = 0; number && i < G_N_ELEMENTS(calls); i++)
        if ((isa == ISA_ARM ? calls[i].arm : calls[i].shared) == number)
            return calls[i].kind;
    return CALL_OTHER;
}

uint32_t abi_call_number(Isa isa, CallKind kind)
{
    size_t i = 0;
    while (calls[i].kind != kind)
        i++;
    return isa == ISA_ARM ? calls[i].arm : calls[i].shared;
}

int abi_call_buffers(Isa isa, uint64_t number, const CallBuffer **buffers)
{
    enum { TIME = 16, USAGE = 144 };
    /* These are the calls that programs make most often in the midst of their work. */
    static const struct {
        uint32_t shared, arm;
        int count;
        CallBuffer buffers[3];
    } known[] = {
        {63, 3, 1, {{1}}},                         /* read */
        {64, 4, 1, {{1}}},                         /* write */
        {67, 180, 1, {{1}}},                       /* pread64 */
        {68, 181, 1, {{1}}},                       /* pwrite64 */
        {278, 384, 1, {{0}}},                      /* getrandom */
        {98, 240, 3, {{0, 4}, {3, TIME}, {4, 4}}}, /* futex */
        {422, 422, 3, {{0, 4}, {3, TIME}, {4, 4}}},
        {113, 263, 1, {{1, TIME}}}, /* clock_gettime */
        {403, 403, 1, {{1, TIME}}},
        {169, 78, 2, {{0, TIME}, {1, TIME}}},  /* gettimeofday */
        {115, 265, 2, {{2, TIME}, {3, TIME}}}, /* clock_nanosleep */
        {407, 407, 2, {{2, TIME}, {3, TIME}}},
        {153, 43, 1, {{0, USAGE}}}, /* times */
        {165, 77, 1, {{1, USAGE}}}, /* getrusage */
        {124, 158},                 /* sched_yield */
        {172, 20},                  /* getpid */
        {178, 224},                 /* gettid */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        *buffers = known[i].buffers;
        if ((isa == ISA_ARM ? known[i].arm : known[i].shared) == number)
            return known[i].count;
    }
    return -1;
}

static uint64_t get(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

uint64_t abi_get_word(const Cpu *cpu, const uint8_t *bytes, size_t index)
{
    return get(bytes + index * cpu_word_size(cpu), cpu_word_size(cpu));
}

static size_t put_words(const Cpu *cpu, uint8_t *bytes, const uint64_t *words, size_t count)
{
    const size_t size = cpu_word_size(cpu);
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + i * size, &words[i], size);
    return count * size;
}

/* RISC-V has no restorer. */
static size_t words_before_mask(const Cpu *cpu)
{
    return cpu_is_riscv(cpu) ? 2 : 3;
}

size_t abi_put_action(const Cpu *cpu, bool is_old, const GuestAction *action, uint8_t *bytes)
{
    if (is_old)
        return put_words(
            cpu, bytes,
            (uint64_t[]){action->handler, action->mask, action->flags, action->restorer}, 4);
    const size_t size =
        put_words(cpu, bytes, (uint64_t[]){action->handler, action->flags, action->restorer},
                  words_before_mask(cpu));
    memcpy(bytes + size, &action->mask, sizeof action->mask);
    /* QEMU 7.2 expects a restorer on RISC-V too, and so looks for the mask further on. */
    if (cpu_is_riscv(cpu))
        memcpy(bytes + size + sizeof action->mask, &action->mask, sizeof action->mask);
    return size + sizeof action->mask;
}

GuestAction abi_get_action(const Cpu *cpu, bool is_old, const uint8_t *bytes)
{
    const uint64_t handler = abi_get_word(cpu, bytes, 0), second = abi_get_word(cpu, bytes, 1);
    if (is_old)
        return (GuestAction){handler, abi_get_word(cpu, bytes, 2), abi_get_word(cpu, bytes, 3),
                             second};
    return (GuestAction){
        handler, second, cpu_is_riscv(cpu) ? 0 : abi_get_word(cpu, bytes, 2),
        get(bytes + words_before_mask(cpu) * cpu_word_size(cpu), sizeof(uint64_t))};
}

size_t abi_put_stack(const Cpu *cpu, const GuestStack *stack, uint8_t *bytes)
{
    return put_words(cpu, bytes, (uint64_t[]){stack->base, stack->flags, stack->size}, 3);
}

GuestStack abi_get_stack(const Cpu *cpu, const uint8_t *bytes)
{
    return (GuestStack){abi_get_word(cpu, bytes, 0), (uint32_t)abi_get_word(cpu, bytes, 1),
                        abi_get_word(cpu, bytes, 2)};
}

/* The offsets of the registers in a ucontext_t. A record of vector registers begins with a magic
 * number. */
static const struct RegisterLayout {
    uint32_t general, pc, status, vectors, vector_bytes, control;
    uint32_t record, magic;
} register_layouts[] = {
    [ISA_AARCH64] = {184, 440, 448, 480, 32 * 16, 472, 464, 0x46508001},
    [ISA_ARM] = {32, 92, 96, 240, 32 * 8, 496, 232, 0x56465001},
    [ISA_RISCV32] = {160, 160, 0, 288, 32 * 8, 544},
    [ISA_RISCV64] = {176, 176, 0, 432, 32 * 8, 688},
};

enum { ARM_MASK = 104, FPCR_BITS = 0x07ff9f00 };

bool abi_find_layout(const Cpu *cpu, const uint8_t *context, uint64_t stack_base,
                     ContextLayout *layout)
{
    const struct RegisterLayout *registers = &register_layouts[cpu->model.isa];
    /* For RV32, some versions of QEMU give the first two members the host's size. */
    const uint32_t word = cpu_word_size(cpu);
    const uint32_t stack = abi_get_word(cpu, context, 2) == stack_base ? 2 * word : 16;
    *layout =
        (ContextLayout){stack, cpu->model.isa == ISA_ARM ? ARM_MASK : stack + 3 * word,
                        MAX(registers->vectors + registers->vector_bytes, registers->control + 4)};
    return get(context + stack, word) == stack_base &&
           (!registers->magic || get(context + registers->record, 4) == registers->magic);
}

void abi_put_registers(const Cpu *cpu, uint8_t *context)
{
    const struct RegisterLayout *layout = &register_layouts[cpu->model.isa];
    put_words(cpu, context + layout->general, cpu->x, core_register_count(cpu));
    put_words(cpu, context + layout->pc, &cpu->location, 1); /* On RISC-V it takes x0's place. */
    if (layout->status)
        put_words(cpu, context + layout->status, &(uint64_t){cpu_status(cpu)}, 1);
    memcpy(context + layout->vectors, cpu->v, layout->vector_bytes);
    if (cpu->model.isa == ISA_AARCH64)
        memcpy(context + layout->control,
               (uint32_t[]){cpu->fpscr & ~(uint32_t)FPCR_BITS, cpu->fpscr & FPCR_BITS}, 8);
    else
        memcpy(context + layout->control,
               &(uint32_t){cpu_is_riscv(cpu) ? cpu_fcsr(cpu) : cpu->fpscr}, 4);
}

void abi_get_registers(Cpu *cpu, const uint8_t *context)
{
    const struct RegisterLayout *layout = &register_layouts[cpu->model.isa];
    for (uint32_t i = cpu_is_riscv(cpu); i < core_register_count(cpu); i++)
        cpu->x[i] = abi_get_word(cpu, context + layout->general, i);
    cpu->location = abi_get_word(cpu, context + layout->pc, 0);
    if (layout->status)
        cpu_set_status(cpu, (uint32_t)get(context + layout->status, 4));
    memcpy(cpu->v, context + layout->vectors, layout->vector_bytes);
    cpu->fpscr = (uint32_t)get(context + layout->control, 4);
    if (cpu->model.isa == ISA_AARCH64)
        cpu->fpscr |= (uint32_t)get(context + layout->control + 4, 4);
    else if (cpu_is_riscv(cpu))
        cpu_set_fcsr(cpu, cpu->fpscr);
}
