#include "driver/qemu/user/cpu_time.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

#include "driver/qemu/user/handover.h"

enum { TICKS_PER_SECOND = 100, NANOSECONDS = 1000000000 };

void cpu_time_begin_turn(UserProcess *process, const GuestThread *thread)
{
    process->turn_began = g_get_monotonic_time();
    if (process->has_cpu_timer)
        handover_keep_busy(process, thread, true);
}

void cpu_time_end_turn(UserProcess *process, GuestThread *thread)
{
    const uint64_t taken =
        process->has_cpu_timer ? 0 : (uint64_t)(g_get_monotonic_time() - process->turn_began);
    thread->interpreted_us += taken;
    process->interpreted_us += taken;
    if (process->has_cpu_timer)
        handover_keep_busy(process, thread, false);
}

/* Adds to a number of seconds and of their parts, each of which takes `size` bytes. */
static void add_time(GuestMemory *memory, uint64_t address, size_t size, uint64_t parts_per_second,
                     uint64_t microseconds)
{
    uint64_t seconds = 0, parts = 0;
    guest_memory_load(memory, address, &seconds, size);
    guest_memory_load(memory, address + size, &parts, sizeof(uint32_t));
    parts += microseconds * (parts_per_second / G_USEC_PER_SEC);
    guest_memory_store(memory, address, &(uint64_t){seconds + parts / parts_per_second}, size);
    guest_memory_store(memory, address + size, &(uint64_t){parts % parts_per_second},
                       sizeof(uint32_t));
}

/* The clock of a given process or thread has a negative number, which has its id. */
static uint64_t time_of_clock(const UserProcess *process, const GuestThread *thread, int32_t clock)
{
    enum { OF_THREAD = 4 };
    const GPid id = ~(clock >> 3);
    if (clock >= 0)
        return clock == CLOCK_PROCESS_CPUTIME_ID  ? process->interpreted_us
               : clock == CLOCK_THREAD_CPUTIME_ID ? thread->interpreted_us
                                                  : 0;
    if (!(clock & OF_THREAD))
        return !id || id == target_pid(process->emulator.target) ? process->interpreted_us : 0;
    for (uint32_t i = 0; i < process->threads->len; i++)
        if (((const GuestThread *)process->threads->pdata[i])->task == id)
            return ((const GuestThread *)process->threads->pdata[i])->interpreted_us;
    return id ? 0 : thread->interpreted_us;
}

void cpu_time_note_call(UserProcess *process, const GuestThread *thread, const uint64_t *arguments)
{
    GuestMemory *memory = process->emulator.memory;
    const size_t word = cpu_word_size(&thread->cpu);
    const int32_t first = (int32_t)arguments[0];
    uint64_t ticks = 0;
    switch (thread->call) {
    case CALL_READ_CLOCK:
    case CALL_READ_CLOCK64:
        if (time_of_clock(process, thread, first))
            add_time(memory, arguments[1],
                     thread->call == CALL_READ_CLOCK ? word : sizeof(uint64_t), NANOSECONDS,
                     time_of_clock(process, thread, first));
        break;
    case CALL_GETRUSAGE:
        if (first != RUSAGE_CHILDREN)
            add_time(memory, arguments[1], word, G_USEC_PER_SEC,
                     first == RUSAGE_SELF ? process->interpreted_us : thread->interpreted_us);
        break;
    case CALL_TIMES:
        if (arguments[0] && guest_memory_load(memory, arguments[0], &ticks, word))
            guest_memory_store(
                memory, arguments[0],
                &(uint64_t){ticks + process->interpreted_us * TICKS_PER_SECOND / G_USEC_PER_SEC},
                word);
        break;
    case CALL_SETITIMER:
        process->has_cpu_timer |= first != ITIMER_REAL;
        break;
    case CALL_TIMER_CREATE:
        process->has_cpu_timer |=
            first < 0 || first == CLOCK_PROCESS_CPUTIME_ID || first == CLOCK_THREAD_CPUTIME_ID;
        break;
    default:
        break;
    }
}
