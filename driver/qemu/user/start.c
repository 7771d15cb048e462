#include "driver/qemu/user/start.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/gdb/remote/state.h"
#include "driver/gdb/target_private.h"
#include "driver/qemu/core_registers.h"
#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/memory.h"
#include "driver/qemu/user/signals.h"
#include "driver/util/host_facts.h"

/* The shared memory lies far from where QEMU puts the program's own. */
#define SHARED_ADDRESS_32 UINT64_C(0xe8000000)
#define SHARED_ADDRESS_64 UINT64_C(0x3000000000)
enum { SHARED_SIZE_32 = 20 << 20, SHARED_SIZE_64 = 260 << 20 };

typedef struct {
    UserProcess *process;
    GdbServer *server;
    GuestThread *thread;
    int shared_file;
} Startup;

static void free_process(Emulator *emulator)
{
    UserProcess *process = (UserProcess *)emulator;
    user_memory_close(process);
    if (process->shared != MAP_FAILED)
        munmap(process->shared, process->shared_size);
    g_queue_clear(&process->free_areas);
    g_hash_table_unref(process->slots);
    g_ptr_array_unref(process->threads);
    emulator_clear(emulator);
    g_free(process);
}

typedef struct {
    Startup *startup;
    uint64_t address;
    uint8_t page[GUEST_PAGE];
    bool has_page;
} StackReader;

/* Returns 0 past the stack's end. */
static uint64_t next_word(StackReader *reader)
{
    const Cpu *cpu = &reader->startup->thread->cpu;
    const uint64_t offset = reader->address % GUEST_PAGE;
    if (!reader->has_page || offset == 0)
        reader->has_page = server_read(reader->startup->server, reader->address - offset,
                                       reader->page, GUEST_PAGE);
    reader->address += cpu_word_size(cpu);
    return reader->has_page ? abi_get_word(cpu, reader->page + offset, 0) : 0;
}

/* The stack has argc, and then argv, envp and the auxiliary vector, each of which ends with a 0. */
static void read_auxv(Startup *startup)
{
    const Emulator *emulator = &startup->process->emulator;
    StackReader reader = {startup, startup->thread->cpu.x[emulator->convention->sp]};
    next_word(&reader);
    for (uint32_t ends = 0; ends < 2;)
        ends += next_word(&reader) == 0;
    for (uint64_t type; (type = next_word(&reader)) != AT_NULL;)
        g_hash_table_insert(emulator->target->remote->auxv, GSIZE_TO_POINTER(type),
                            GSIZE_TO_POINTER(next_word(&reader)));
}

static uint64_t auxv(const Startup *startup, uint64_t type)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(startup->process->emulator.target->remote->auxv,
                                                GSIZE_TO_POINTER(type)));
}

static bool check_processor(Startup *startup)
{
    enum {
        A64_SVE = 1 << 22,
        A64_SIGNS = 1 << 30,
        ARM_VFP3 = 1 << 13,
        RISCV_NEEDS = 1 << ('A' - 'A') | 1 << ('D' - 'A')
    };
    Emulator *emulator = &startup->process->emulator;
    const uint64_t has = auxv(startup, AT_HWCAP);
    if (emulator->model.isa == ISA_AARCH64)
        return !(has & (A64_SVE | A64_SIGNS)) ||
               emulator_refuse(
                   emulator, "the processor that QEMU_CPU picks has SVE or pointer authentication");
    const bool suits = emulator->model.isa == ISA_ARM
                           ? has & ARM_VFP3 && server_register(startup->server, "cpsr") >= 0
                           : (has & RISCV_NEEDS) == RISCV_NEEDS;
    return suits || emulator_refuse(
                        emulator, "the processor that QEMU_CPU picks is older or smaller than %s",
                        emulator->model.isa == ISA_ARM ? "Armv7-A with VFPv3" : "RV32G or RV64G");
}

static bool open_memory(Startup *startup)
{
    uint8_t marker[16];
    const uint64_t address = auxv(startup, AT_RANDOM);

    const char *path = startup->process->emulator.target->launch->path;
    /* The stack ends with the path of the program. */
    const uint64_t top = ((auxv(startup, AT_EXECFN) + strlen(path)) | (MACHINE_PAGE - 1)) + 1;
    errno = ENOENT;
    return (server_read(startup->server, address, marker, sizeof marker) &&
            user_memory_open(startup->process, marker, address, top)) ||
           emulator_refuse(&startup->process->emulator,
                           "QEMU's memory cannot be reached through /proc: %s", g_strerror(errno));
}

/* Steps a system call, which has been written where the program starts. */
static uint64_t inject(Startup *startup, CallKind call, const uint64_t arguments[6])
{
    const Convention *convention = startup->process->emulator.convention;
    Cpu state = startup->thread->cpu;
    for (uint32_t i = 0; i < 6; i++)
        state.x[convention->arguments[0] + i] = arguments[i];
    state.x[convention->system_call] = abi_call_number(state.model.isa, call);
    state.location = cpu_pc(&state) & ~UINT64_C(3);
    const CoreRegisters registers = core_registers_of(&state);
    core_registers_send(startup->server, &registers);
    server_request(startup->server, "s");
    return core_registers_fetch(startup->server, &state) ? state.x[convention->result] : UINT64_MAX;
}

static bool install_handler(Startup *startup)
{
    UserProcess *process = startup->process;
    GuestThread *thread = startup->thread;
    const uint64_t file = (uint64_t)startup->shared_file;
    const uint64_t mapped =
        inject(startup, CALL_MMAP,
               (uint64_t[]){process->shared_address, process->shared_size,
                            PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED, file, 0});
    inject(startup, CALL_CLOSE, (uint64_t[6]){file});
    if (mapped != process->shared_address)
        return emulator_refuse(&process->emulator,
                               "QEMU cannot map executable memory that is shared with stepcount");
    handover_prepare(process);
    thread->area = handover_take_area(process);
    const uint64_t action = thread->area + AREA_SCRATCH, old = action + 64, stack = old + 64;
    const GuestAction parking = signals_parking_action(process, SA_RESTART);
    abi_put_action(&thread->cpu, false, &parking, shared_at(process, action));
    abi_put_stack(&thread->cpu, &(GuestStack){thread->area + AREA_STACK, 0, AREA_SIZE - AREA_STACK},
                  shared_at(process, stack));
    const bool ok = inject(startup, CALL_SIGACTION,
                           (uint64_t[6]){SIGILL, action, old, sizeof parking.mask}) == 0 &&
                    inject(startup, CALL_SIGALTSTACK, (uint64_t[6]){stack}) == 0;
    process->actions[SIGILL] = abi_get_action(&thread->cpu, false, shared_at(process, old));
    return ok ||
           emulator_refuse(&process->emulator, "QEMU does not take stepcount's signal handler");
}

static bool inject_setup(Startup *startup)
{
    const MemorySource source = user_memory_source(startup->process);
    const uint64_t entry = cpu_pc(&startup->thread->cpu) & ~UINT64_C(3);
    Assembly code = {startup->thread->cpu.model.isa};
    /* A step through a system call may run the next instruction too. */
    assemble_system_call(&code);
    assemble_barrier(&code);
    uint8_t original[sizeof code.bytes];
    if (!source.read(source.context, entry, original, code.size) ||
        !source.write(source.context, entry, code.bytes, code.size))
        return emulator_refuse(&startup->process->emulator,
                               "QEMU's memory cannot be written through /proc: %s",
                               g_strerror(errno));
    return install_handler(startup) && source.write(source.context, entry, original, code.size);
}

/* QEMU goes on when the connection closes. */
static bool park(Startup *startup)
{
    UserProcess *process = startup->process;
    GuestThread *thread = startup->thread;
    const uint64_t location = thread->cpu.location;
    thread->cpu.location = handover_slot(process, &(Assembly){thread->cpu.model.isa}, 0);
    const CoreRegisters registers = core_registers_of(&thread->cpu);
    core_registers_send(startup->server, &registers);
    g_clear_pointer(&startup->server, server_close);
    thread->is_away = true;
    if (!handover_await(process, thread, -1) ||
        !abi_find_layout(&thread->cpu, handover_context(process, thread), thread->area + AREA_STACK,
                         &process->layout) ||
        mailbox_of(process, thread)->frame <
            thread->area + AREA_SIZE - (AREA_STACK - AREA_SPARE_FRAME))
        return emulator_refuse(&process->emulator,
                               "this QEMU's signal frames are not laid out as Linux's");
    handover_end(process, thread, &thread->cpu);
    thread->cpu.location = location;
    memcpy(&thread->blocked, handover_context(process, thread) + process->layout.mask,
           sizeof thread->blocked);
    process->restorer = mailbox_of(process, thread)->link;
    user_memory_forget_mappings(process);
    return true;
}

/* The program would otherwise find its first descriptor taken by the socket that QEMU listened on.
 */
static bool close_server_sockets(Startup *startup)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", startup->thread->task);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *theirs = g_build_filename(folder, name, NULL),
                        *ours = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *file = g_file_read_link(theirs, NULL),
                        *inherited = g_file_read_link(ours, NULL);
        if (file && g_str_has_prefix(file, "socket:") && g_strcmp0(file, inherited) != 0)
            handover_call(startup->process, startup->thread, CALL_CLOSE,
                          (uint64_t[4]){g_ascii_strtoull(name, NULL, 10)});
    }
    return true;
}

/* QEMU inherits the file, and closes it before the program starts. */
static bool share_memory(Startup *startup)
{
    UserProcess *process = startup->process;
    const bool is_32_bit = cpu_word_size(&startup->thread->cpu) == 4;
    process->shared_address = is_32_bit ? SHARED_ADDRESS_32 : SHARED_ADDRESS_64;
    process->shared_size = is_32_bit ? SHARED_SIZE_32 : SHARED_SIZE_64;
    startup->shared_file = memfd_create(SHARED_FILE_NAME, 0);
    if (startup->shared_file >= 0 &&
        ftruncate(startup->shared_file, (off_t)process->shared_size) == 0)
        process->shared = mmap(NULL, process->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                               startup->shared_file, 0);
    return process->shared != MAP_FAILED ||
           emulator_refuse(&process->emulator, "cannot make memory to share with QEMU: %s",
                           g_strerror(errno));
}

static bool start(Startup *startup)
{
    Emulator *emulator = &startup->process->emulator;
    if (!share_memory(startup) || !(startup->server = emulator_start(emulator)))
        return false;
    startup->thread->task = target_pid(emulator->target);
    if (!core_registers_fetch(startup->server, &startup->thread->cpu))
        return emulator_refuse(emulator, "QEMU's GDB server has other registers than expected");
    read_auxv(startup);
    return check_processor(startup) && open_memory(startup) && inject_setup(startup) &&
           park(startup) && close_server_sockets(startup);
}

void user_start(Target *target)
{
    UserProcess *process = g_new(UserProcess, 1);
    *process = (UserProcess){
        {.free = free_process},
        g_ptr_array_new_with_free_func(g_free),
        .shared = MAP_FAILED,
        .slots =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .memory_file = -1,
        .maps_file = -1,
    };
    const MemorySource source = user_memory_source(process);
    emulator_init(&process->emulator, target, &source);
    GuestThread *thread = process->current = g_new0(GuestThread, 1);
    g_ptr_array_add(process->threads, thread);
    cpu_init(&thread->cpu, process->emulator.model, process->emulator.memory);
    Startup startup = {process, NULL, thread};
    if (start(&startup))
        thread->id = emulator_add_thread(&process->emulator, &thread->cpu);
    else
        emulator_refuse(&process->emulator, "QEMU ended as it started");
    close(startup.shared_file);
    /* The program must not start when the connection closes. */
    if (target->error && target_pid(target))
        kill(target_pid(target), SIGKILL);
    g_clear_pointer(&startup.server, server_close);
}
