#include "driver/qemu/emulator.h"

#include <errno.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/remote/emulator.h"
#include "driver/gdb/target_private.h"

Emulator *emulator_of(const Target *target)
{
    return target->emulator;
}

void emulator_init(Emulator *emulator, Target *target, const MemorySource *source)
{
    target->emulator = emulator;
    emulator->target = target;
    emulator->convention = target->convention;
    emulator->memory = guest_memory_new(source);
    emulator->cpus = g_hash_table_new(NULL, NULL);
    cpu_find_isa(target->machine->arch, &emulator->model.isa);
}

void emulator_clear(Emulator *emulator)
{
    guest_memory_free(emulator->memory);
    g_hash_table_unref(emulator->cpus);
}

GdbServer *emulator_start(Emulator *emulator)
{
    Target *target = emulator->target;
    char *socket = remote_start_emulator(target);
    GdbServer *server = target->error ? NULL : server_connect(socket, target->is_bare);
    if (!server)
        target_fail(target, "cannot connect to %s: %s", target->launch->emulator,
                    g_strerror(errno));
    remote_remove_socket(socket);
    return server;
}

bool emulator_refuse(Emulator *emulator, const char *format, ...)
{
    Target *target = emulator->target;
    va_list arguments;
    va_start(arguments, format);
    if (!target->error)
        target->error =
            g_error_new_valist(TARGET_ERROR, TARGET_ERROR_NEEDS_STEPPING, format, arguments);
    va_end(arguments);
    return false;
}

uint32_t emulator_add_thread(Emulator *emulator, Cpu *cpu)
{
    Target *target = emulator->target;
    const uint32_t id = ++target->threads_seen;
    g_hash_table_insert(emulator->cpus, GUINT_TO_POINTER(id), cpu);
    g_hash_table_insert(target->threads, GUINT_TO_POINTER(id), g_new0(TargetThread, 1));
    emulator_show_thread(emulator, id, cpu);
    target_repeat_stop(target, &(Stop){STOP_THREAD_START, id});
    if (id == 1)
        target_repeat_stop(target, &(Stop){STOP_EXEC, id});
    return id;
}

void emulator_remove_thread(Emulator *emulator, uint32_t id)
{
    g_hash_table_remove(emulator->cpus, GUINT_TO_POINTER(id));
    g_hash_table_remove(emulator->target->threads, GUINT_TO_POINTER(id));
    target_repeat_stop(emulator->target, &(Stop){STOP_THREAD_EXIT, id});
}

void emulator_note_end(Emulator *emulator)
{
    if (!emulator->target->exited)
        target_repeat_stop(emulator->target, &(Stop){.kind = STOP_EXIT});
    emulator->target->exited = true;
}

Cpu *emulator_cpu(const Emulator *emulator, uint32_t id)
{
    return g_hash_table_lookup(emulator->cpus, GUINT_TO_POINTER(id));
}

void emulator_show_thread(Emulator *emulator, uint32_t id, const Cpu *cpu)
{
    TargetThread *thread = target_thread(emulator->target, id);
    thread->registers.general[TARGET_PC] = cpu_pc(cpu);
    thread->known = REGISTER_BIT(TARGET_PC);
}

bool emulator_may_run(const Emulator *emulator)
{
    const Target *target = emulator->target;
    return !target->error && !target->exited && target->stops->len == 0;
}
