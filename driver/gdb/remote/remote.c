#include "driver/gdb/remote/remote.h"

#include "driver/gdb/backend.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/linux/process.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/remote/breakpoints.h"
#include "driver/gdb/remote/connect.h"
#include "driver/gdb/remote/connection.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/stops.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

static void switch_off(Target *target)
{
    target->remote->was_switched_off = !target->remote->unheard_from;
    kill(target_pid(target), SIGKILL);
}

void remote_end_firmware(Target *target, int status)
{
    target->remote->status = status;
    switch_off(target);
    target->exited = true;
    target_repeat_stop(target, &(Stop){.kind = STOP_EXIT});
}

static void disconnect(Target *target, bool kills)
{
    if (target->launch->endpoint)
        remote_leave(target, kills);
    else if (target->process && !target->exited)
        switch_off(target);
}

static int finish(Target *target, bool kill, int *signal_number)
{
    if (target->launch->endpoint) {
        *signal_number = target->remote->signal;
        return *signal_number ? 128 + *signal_number : target->remote->status;
    }
    const int status = process_reap(target->process, signal_number);
    if (target->launch->board && target->remote->was_switched_off) {
        *signal_number = 0;
        return target->remote->status;
    }
    if (kill)
        process_kill_orphans(target->process);
    return status;
}

static void free_remote(Target *target)
{
    g_hash_table_unref(target->remote->planted);
    g_hash_table_unref(target->remote->auxv);
    g_free(target->remote);
}

/* A stop without a signal does not concern the program, and is not reported. */
static bool note_stop(Target *target, Stop *stop)
{
    if (stop->kind == STOP_INTERRUPT)
        target_resume_again(target, stop->thread);
    return stop->kind != STOP_INTERRUPT;
}

static void report_stop(Target *target, const Stop *stop)
{
}

static uint32_t prepare_resume(Target *target, uint32_t id, uint32_t steps,
                               const uint64_t *addresses, size_t count)
{
    if (steps || addresses)
        remote_plant(target, addresses, count);
    else
        remote_plant_all(target);
    TargetThread *thread = target_thread(target, id);
    const uint64_t pc = target_pc(target, id);
    thread->will_rehit = !steps && target_has_breakpoint(target, pc) && pc != thread->stop_pc;
    return steps;
}

static bool pass_over_signal(Target *target, const Stop *stop)
{
    return false;
}

static bool write_memory(Target *target, uint64_t address, const void *buffer, size_t size)
{
    g_autofree char *command = target_format_write(address, buffer, size);
    return target_command(target, 0, "%s", command);
}

/* The breakpoints in the target's table are planted when it is resumed. */
static bool insert_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    return true;
}

static void delete_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
}

static uint64_t auxv(Target *target, uint32_t thread, uint64_t type)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(target->remote->auxv, GSIZE_TO_POINTER(type)));
}

const Backend remote_backend = {
    .connect = remote_connect,
    .disconnect = disconnect,
    .finish = finish,
    .free = free_remote,
    .note_record = remote_note_record,
    .note_stop = note_stop,
    .check = remote_check,
    .report_stop = report_stop,
    .prepare_resume = prepare_resume,
    .pass_over_signal = pass_over_signal,
    .read = target_read_through_gdb,
    .write = write_memory,
    .insert_breakpoint = insert_breakpoint,
    .delete_breakpoint = delete_breakpoint,
    .auxv = auxv,
};

bool remote_was_lost(const Target *target)
{
    return target->remote->was_lost;
}
