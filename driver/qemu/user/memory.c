#include "driver/qemu/user/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "driver/decode/bits.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/qemu/user/handover.h"
#include "driver/util/host_facts.h"

enum { MARKER_SIZE = 16, SEARCHED_PAGES = 4096 };

static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size)
{
    const UserProcess *process = context;
    return pread(process->memory_file, buffer, size, (off_t)(process->guest_base + address)) ==
           (ssize_t)size;
}

static bool write_bytes(void *context, uint64_t address, const void *buffer, size_t size)
{
    const UserProcess *process = context;
    return pwrite(process->memory_file, buffer, size, (off_t)(process->guest_base + address)) ==
           (ssize_t)size;
}

/* The file stays open, since the program may take away the right to open it. */
static const GArray *host_mappings(UserProcess *process)
{
    if (process->host_mappings)
        return process->host_mappings;
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[8192];
    for (ssize_t size;
         (size = pread(process->maps_file, chunk, sizeof chunk, (off_t)text->len)) > 0;)
        g_string_append_len(text, chunk, size);
    return process->host_mappings = procfs_parse_mappings(text->str);
}

/* Returns whether shared memory can only change through this mapping, or else rarely. */
static bool is_unshared(const UserProcess *process, const Mapping *own)
{
    const GArray *mappings = process->host_mappings;
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *other = &g_array_index(mappings, Mapping, i);
        const bool overlaps = other->offset < own->offset + (own->end - own->start) &&
                              own->offset < other->offset + (other->end - other->start);
        if (other != own && other->inode == own->inode && other->is_shared && overlaps &&
            (other->writable || own->writable))
            return false;
    }
    const bool is_anonymous = g_str_has_prefix(own->path, "/dev/zero");
    return is_anonymous ? !process->has_forked : !own->writable;
}

static int compare_with_mapping(const void *address, const void *mapping)
{
    const uint64_t at = *(const uint64_t *)address;
    return (at >= ((const Mapping *)mapping)->end) - (at < ((const Mapping *)mapping)->start);
}

/* QEMU maps the program's memory with the rights that the program has, but for executing. */
static uint32_t find_rights(void *context, uint64_t page)
{
    UserProcess *process = context;
    const GArray *mappings = host_mappings(process);
    const uint64_t address = process->guest_base + page;
    const Mapping *mapping = mappings->len ? bsearch(&address, mappings->data, mappings->len,
                                                     sizeof *mapping, compare_with_mapping)
                                           : NULL;
    if (!mapping || !mapping->readable)
        return 0;
    const bool is_cached = !mapping->is_shared || is_unshared(process, mapping);
    process->caches_shared |= is_cached && mapping->is_shared && !mapping->writable;
    return PAGE_READ | (mapping->writable ? PAGE_WRITE : 0) | (is_cached ? PAGE_CACHED : 0);
}

static void put_value(Cpu *state, uint32_t number, uint64_t value, size_t size)
{
    state->x[number] =
        (cpu_is_riscv(state) ? (uint64_t)bits_signed(value, 8 * (uint32_t)size) : value) &
        state->address_mask;
    state->x[number + 1] = value >> 32;
}

static bool exchange(void *context, uint64_t address, size_t size, uint64_t old, uint64_t value)
{
    UserProcess *process = context;
    if (size > sizeof value) {
        target_fail(process->emulator.target,
                    "the fast engine cannot make an exclusive store of 16 "
                    "bytes to memory that is shared with other processes; use --engine step");
        return true;
    }
    Cpu state = process->current->cpu;
    Assembly code = {state.model.isa};
    assemble_exchange(&code, (uint32_t)size);
    put_value(&state, EXCHANGE_OLD, old, size);
    put_value(&state, EXCHANGE_NEW, value, size);
    state.x[EXCHANGE_ADDRESS] = address;
    state.location = handover_slot(process, &code, 0);
    return handover_run(process, process->current, &state) && state.x[EXCHANGE_FAILED] == 0;
}

MemorySource user_memory_source(UserProcess *process)
{
    return (MemorySource){process, find_rights, read_bytes, write_bytes, exchange};
}

static bool is_at_base(UserProcess *process, uint64_t base, const uint8_t *marker, uint64_t address)
{
    uint8_t found[MARKER_SIZE];
    process->guest_base = base;
    return read_bytes(process, address, found, sizeof found) &&
           memcmp(found, marker, sizeof found) == 0;
}

static int open_entry(GPid pid, const char *name, int flags)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

/* The stack is at the end of one of QEMU's mappings, unless the kernel has joined another to it. */
bool user_memory_open(UserProcess *process, const uint8_t *marker, uint64_t address, uint64_t top)
{
    const GPid pid = target_pid(process->emulator.target);
    process->memory_file = open_entry(pid, "mem", O_RDWR);
    process->maps_file = open_entry(pid, "maps", O_RDONLY);
    if (process->memory_file < 0 || process->maps_file < 0 ||
        is_at_base(process, 0, marker, address))
        return process->memory_file >= 0 && process->maps_file >= 0;
    const GArray *mappings = host_mappings(process);
    for (uint64_t below = 0; below < SEARCHED_PAGES * MACHINE_PAGE; below += MACHINE_PAGE) {
        for (uint32_t i = 0; i < mappings->len; i++) {
            const Mapping *mapping = &g_array_index(mappings, Mapping, i);
            if (mapping->writable && !*mapping->path && below < mapping->end - mapping->start &&
                is_at_base(process, mapping->end - below - top, marker, address))
                return true;
        }
    }
    return false;
}

void user_memory_close(UserProcess *process)
{
    user_memory_forget_mappings(process);
    close(process->memory_file);
    close(process->maps_file);
}

void user_memory_sync(UserProcess *process)
{
    GuestMemory *memory = process->emulator.memory;
    guest_memory_sync(memory);
    process->caches_shared = false;
}

void user_memory_forget_mappings(UserProcess *process)
{
    g_clear_pointer(&process->host_mappings, g_array_unref);
    g_clear_pointer(&process->guest_mappings, g_array_unref);
    process->emulator.memory->code_epoch++;
}

uint64_t user_memory_mapping_start(UserProcess *process, uint64_t address)
{
    const Mapping *mapping =
        procfs_mapping_at(host_mappings(process), process->guest_base + address);
    return mapping ? mapping->start - process->guest_base : address;
}

bool user_memory_exists(const UserProcess *process)
{
    return read_bytes((void *)process, process->shared_address, &(uint8_t){0}, 1);
}

/* Only QEMU knows what is executable, and it tells that in its emulation of this file. */
static GArray *read_guest_mappings(UserProcess *process, GuestThread *thread)
{
    static const char path[] = "/proc/self/maps";
    const uint64_t scratch = thread->area + AREA_SCRATCH;
    g_autoptr(GString) text = g_string_new(NULL);
    memcpy(shared_at(process, scratch), path, sizeof path);
    const int64_t file =
        handover_call(process, thread, CALL_OPENAT, (uint64_t[4]){(uint64_t)AT_FDCWD, scratch});
    const uint64_t arguments[4] = {(uint64_t)file, scratch, AREA_SPARE_FRAME - AREA_SCRATCH};
    for (int64_t size;
         file >= 0 && (size = handover_call(process, thread, CALL_READ, arguments)) > 0;)
        g_string_append_len(text, (const char *)shared_at(process, scratch), size);
    if (file >= 0)
        handover_call(process, thread, CALL_CLOSE, arguments);
    return procfs_parse_mappings(text->str);
}

bool user_memory_is_executable(UserProcess *process, GuestThread *thread, uint64_t address)
{
    if (!process->guest_mappings)
        process->guest_mappings = read_guest_mappings(process, thread);
    const Mapping *mapping = procfs_mapping_at(process->guest_mappings, address);
    /* QEMU leaves out a mapping of the host's that has parts with different rights. */
    return mapping ? mapping->executable
                   : guest_memory_rights(process->emulator.memory, address, 1) & PAGE_READ;
}
