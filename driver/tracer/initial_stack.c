/* From the top down, the stack becomes
 *
 *   the program's path, which stays where it is, and a gap
 *   the strings of the environment, and of the arguments, which begin at a multiple of STRINGS_UNIT
 *   the bytes that the auxiliary vector points to, and a gap
 *   that vector, envp, argv and argc, which lies at a multiple of VECTORS_UNIT
 */
#include "driver/tracer/initial_stack.h"

#include <elf.h>
#include <string.h>

#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum {
    STRINGS_UNIT = 64 << 10,
    VECTORS_UNIT = 16 << 10,
    LOOSE_SIZE = 32, /* Each of the pieces that the auxiliary vector points to gets so much. */
    MAX_SIZE = 16 << 20,
};

static const uint64_t loose_types[] = {AT_RANDOM, AT_PLATFORM, AT_BASE_PLATFORM};

static uint64_t word_at(const InitialStack *stack, size_t index)
{
    uint64_t word = 0;
    if ((index + 1) * stack->word_size <= stack->end - stack->start)
        memcpy(&word, stack->bytes + index * stack->word_size, stack->word_size);
    return word;
}

static void set_word(const InitialStack *stack, size_t index, uint64_t word)
{
    memcpy(stack->bytes + index * stack->word_size, &word, stack->word_size);
}

static void find_parts(InitialStack *stack)
{
    const size_t envp = word_at(stack, 0) + 2;
    size_t index = envp;
    while (word_at(stack, index))
        index++;
    stack->environment = index > envp ? word_at(stack, envp) : stack->end;
    stack->arguments = word_at(stack, 1) ? word_at(stack, 1) : stack->environment;
    stack->auxv_index = ++index;
    while (word_at(stack, index) != AT_NULL)
        index += 2;
    stack->word_count = index + 2;
    /* QEMU lays the strings out in the same order as Linux, but that is not promised. */
    for (size_t i = 1; i < stack->auxv_index; i++)
        if (word_at(stack, i))
            stack->arguments = MIN(stack->arguments, word_at(stack, i));
}

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Copies the bytes that the auxiliary vector points to, to just below `top`, and updates the
 * vector. */
static bool move_loose_bytes(Target *target, const InitialStack *stack, uint64_t top)
{
    for (size_t i = stack->auxv_index; i < stack->word_count; i += 2) {
        for (size_t t = 0; t < G_N_ELEMENTS(loose_types); t++) {
            const uint64_t from = word_at(stack, i + 1), to = top - (t + 1) * LOOSE_SIZE;
            if (word_at(stack, i) != loose_types[t] || from < stack->start || from >= stack->end)
                continue;
            if (!target_write(target, to, stack->bytes + (from - stack->start),
                              MIN(LOOSE_SIZE, stack->end - from)))
                return false;
            set_word(stack, i + 1, to);
        }
    }
    return true;
}

/* The kernel maps only a little more of the stack than it has filled. */
static bool is_mapped(Target *target, uint64_t address)
{
    return target_read(target, address, &(uint8_t){0}, 1) == 1;
}

bool initial_stack_move(Trace *trace, const Thread *thread, StackAnnouncer announce)
{
    Target *target = trace->target;
    const bool is_emulated = announce == NULL;
    const uint8_t sp_register = trace->convention->sp;
    const Registers *registers = target_registers(target, thread->id, REGISTER_BIT(sp_register));
    if (!registers)
        return false;
    InitialStack stack = {.start = registers->general[sp_register],
                          .end = target_auxv(target, thread->id, AT_EXECFN),
                          .word_size = trace->convention->pointer_size};
    const uint64_t size = stack.end - stack.start;
    if (size > MAX_SIZE)
        return true;
    g_autofree uint8_t *bytes = stack.bytes = g_malloc(size);
    if (target_read(target, stack.start, bytes, size) != size)
        return true;
    find_parts(&stack);
    const uint64_t top = round_up(stack.end, MACHINE_PAGE);
    /* The emulator goes on reading the original, which must then not be overwritten. */
    const uint64_t kept = is_emulated ? top - stack.start : 0;
    const uint64_t strings = top - round_up(top - stack.arguments + kept, STRINGS_UNIT);
    const uint64_t vectors_size = stack.word_count * stack.word_size;
    const uint64_t sp =
        strings - round_up(vectors_size + G_N_ELEMENTS(loose_types) * LOOSE_SIZE, VECTORS_UNIT);
    if (stack.arguments < stack.start + vectors_size || !is_mapped(target, sp - MACHINE_PAGE))
        return true;

    const uint64_t shift = strings - stack.arguments;
    if (!move_loose_bytes(target, &stack, strings) ||
        !target_write(target, sp, bytes, vectors_size))
        return false;
    if (is_emulated || announce(trace, thread, &stack, sp, shift)) {
        for (size_t i = 1; i < stack.auxv_index; i++)
            set_word(&stack, i, word_at(&stack, i) ? word_at(&stack, i) + shift : 0);
        if (!target_write(target, sp, bytes, vectors_size) ||
            !target_write(target, strings, bytes + (stack.arguments - stack.start),
                          stack.end - stack.arguments))
            return false;
    }
    return target_set_register(target, thread->id, sp_register, sp);
}
