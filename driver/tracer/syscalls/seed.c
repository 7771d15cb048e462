#include "driver/tracer/syscalls/seed.h"

#include <elf.h>
#include <string.h>

#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum { AT_RANDOM_SIZE = 16, VDSO_SIZE = 2 * MACHINE_PAGE };

/* Each thread has bytes of its own, so that the order in which threads ask does not matter. */
void seed_fill(Trace *trace, Thread *thread, uint64_t buffer, int64_t count)
{
    const Launch *launch = &trace->options->launch;
    if (!launch->has_seed || count <= 0)
        return;
    const guint32 seed[] = {(guint32)launch->seed, (guint32)(launch->seed >> 32), launch->ordinal,
                            thread->id};
    if (!thread->random)
        thread->random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    uint8_t *bytes = g_malloc((size_t)count);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)g_rand_int(thread->random);
    target_write(trace->target, buffer, bytes, (size_t)count);
    g_free(bytes);
}

/* The vDSO's getrandom takes a new key whenever the kernel does, so it cannot be seeded. Once its
 * name is overwritten, the C library makes the system call instead. */
static void hide_vdso_random(Trace *trace, const Thread *thread)
{
    static const char name[] = "getrandom";
    const uint64_t vdso = target_auxv(trace->target, thread->id, AT_SYSINFO_EHDR);
    char bytes[VDSO_SIZE];
    const size_t size = vdso ? target_read(trace->target, vdso, bytes, sizeof bytes) : 0;
    for (const char *at = bytes; (at = memmem(at, (size_t)(bytes + size - at), name, sizeof name));
         at++)
        target_write(trace->target, vdso + (uint64_t)(at - bytes), "_", 1);
}

void seed_start_program(Trace *trace, Thread *thread)
{
    if (!trace->options->launch.has_seed)
        return;
    seed_fill(trace, thread, target_auxv(trace->target, thread->id, AT_RANDOM), AT_RANDOM_SIZE);
    hide_vdso_random(trace, thread);
}

void seed_take_stop(Trace *trace, Thread *thread, const Stop *stop)
{
    const uint8_t which = stop->is_return ? trace->convention->result : host.call_arguments[0];
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(which));
    if (registers && stop->is_return)
        seed_fill(trace, thread, thread->random_buffer, (int64_t)registers->general[which]);
    else if (registers)
        thread->random_buffer = registers->general[which];
    target_resume_again(trace->target, thread->id);
}
