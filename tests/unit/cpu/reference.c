#include "tests/unit/cpu/reference.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/gdb/startup.h"
#include "driver/qemu/backend/backend.h"
#include "driver/qemu/user/handover.h"
#include "driver/qemu/user/memory.h"
#include "driver/qemu/user/signals.h"

enum { ENTRY = 0x10000, PAGE = 4096, CODE_ADDRESS = 0x20000000, SPACING = 8, PATIENCE_MS = 20000 };

struct Reference {
    Launch launch;
    char *argv[2];
    Decoder *decoder;
    Target *target;
    UserProcess *process;
    MemorySource memory;
    uint64_t next; /* The first address of the page of code that has not been used. */
};

#define WRITE_PROGRAM(bits, machine, flags)                                                        \
    do {                                                                                           \
        const struct {                                                                             \
            Elf##bits##_Ehdr file;                                                                 \
            Elf##bits##_Phdr code;                                                                 \
        } headers = {                                                                              \
            {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits, ELFDATA2LSB, EV_CURRENT},        \
             ET_EXEC,                                                                              \
             machine,                                                                              \
             EV_CURRENT,                                                                           \
             ENTRY + PAGE / 2,                                                                     \
             sizeof headers.file,                                                                  \
             .e_flags = (flags),                                                                   \
             sizeof headers.file,                                                                  \
             sizeof headers.code,                                                                  \
             1},                                                                                   \
            {PT_LOAD, .p_vaddr = ENTRY, .p_filesz = PAGE, .p_memsz = PAGE, .p_flags = PF_R | PF_X, \
             .p_align = PAGE}};                                                                    \
        memcpy(bytes, &headers, sizeof headers);                                                   \
    } while (0)

/* The program is one page, none of which is ever run. */
static char *write_program(Isa isa)
{
    char bytes[PAGE] = {0};
    if (isa == ISA_AARCH64 || isa == ISA_RISCV64)
        WRITE_PROGRAM(64, isa == ISA_AARCH64 ? EM_AARCH64 : EM_RISCV, 0);
    else
        WRITE_PROGRAM(32, isa == ISA_ARM ? EM_ARM : EM_RISCV,
                      isa == ISA_ARM ? EF_ARM_EABI_VER5 : 0);
    char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_file_set_contents(path, bytes, sizeof bytes, NULL);
    g_chmod(path, 0700);
    return path;
}

/* QEMU forgets the code that it has translated there. */
static void map(Reference *reference, uint64_t address, uint64_t size, uint64_t rights)
{
    UserProcess *process = reference->process;
    Cpu state = process->current->cpu;
    handover_aim_call(process, &state, CALL_MMAP,
                      (uint64_t[]){address, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED});
    const uint8_t *arguments = process->emulator.convention->arguments;
    state.x[arguments[0] + 4] = state.address_mask;
    state.x[arguments[0] + 5] = 0;
    g_assert_true(handover_run(process, process->current, &state));
    g_assert_cmpuint(state.x[arguments[0]], ==, address);
}

static void catch_faults(UserProcess *process)
{
    GuestThread *thread = process->current;
    const uint64_t scratch = thread->area + AREA_SCRATCH;
    const GuestAction action = signals_parking_action(process, 0);
    abi_put_action(&thread->cpu, false, &action, shared_at(process, scratch));
    for (uint64_t number = SIGTRAP; number <= SIGSEGV; number++)
        handover_call(process, thread, CALL_SIGACTION,
                      (uint64_t[]){number, scratch, 0, sizeof action.mask});
}

Reference *reference_new(const char *arch, const uint8_t data[DATA_SIZE])
{
    g_autofree char *emulator = g_find_program_in_path(machine_named(arch)->emulator);
    Isa isa = ISA_AARCH64;
    if (!emulator || !cpu_find_isa(arch, &isa))
        return NULL;
    Reference *reference = g_new0(Reference, 1);
    reference->argv[0] = write_program(isa);
    reference->launch = (Launch){.path = reference->argv[0],
                                 reference->argv,
                                 .emulator = g_intern_string(emulator),
                                 .sysroot = "/"};
    reference->decoder = decoder_new(arch, NULL);
    GError *error = NULL;
    reference->target =
        target_start(&interpreted_backend, NULL, &reference->launch, reference->decoder, &error);
    g_unlink(reference->argv[0]);
    g_assert_no_error(error);
    reference->process = (UserProcess *)emulator_of(reference->target);
    reference->memory = user_memory_source(reference->process);
    catch_faults(reference->process);
    map(reference, DATA_ADDRESS, DATA_SIZE, PROT_READ | PROT_WRITE);
    g_assert_true(reference->memory.write(reference->process, DATA_ADDRESS, data, DATA_SIZE));
    reference->next = CODE_ADDRESS + PAGE;
    return reference;
}

void reference_free(Reference *reference)
{
    target_free(reference->target);
    decoder_free(reference->decoder);
    g_free(reference->argv[0]);
    g_free(reference);
}

Cpu reference_initial_state(const Reference *reference)
{
    return reference->process->current->cpu;
}

bool reference_read(const Reference *reference, uint64_t address, void *buffer, size_t size)
{
    const bool exists = address - DATA_ADDRESS < DATA_SIZE || address - CODE_ADDRESS < PAGE;
    return exists && reference->memory.read(reference->process, address, buffer, size);
}

uint64_t reference_next_address(Reference *reference, bool may_jump)
{
    if (may_jump || reference->next + 2 * SPACING > CODE_ADDRESS + PAGE) {
        map(reference, CODE_ADDRESS, PAGE, PROT_READ | PROT_EXEC);
        reference->next = CODE_ADDRESS;
    }
    const uint64_t address = may_jump ? CODE_ADDRESS + PAGE / 2 : reference->next;
    reference->next += may_jump ? PAGE : 2 * SPACING;
    return address;
}

void reference_place(Reference *reference, const Encoded *instruction, DecodeMode mode_after)
{
    const bool has_page = reference->next == CODE_ADDRESS + PAGE &&
                          instruction->address < CODE_ADDRESS + PAGE / 2 + SPACING;
    Assembly undefined = {reference->process->emulator.model.isa};
    assemble_undefined(&undefined, mode_after);
    uint8_t bytes[PAGE];
    const size_t size = has_page ? PAGE : SPACING;
    const uint64_t start = has_page ? CODE_ADDRESS : instruction->address;
    const size_t end = instruction->address - start + instruction->length;
    /* RISC-V may jump to any halfword, and zeros are undefined there. */
    for (size_t i = 0; i < size; i++)
        bytes[i] = undefined.isa >= ISA_RISCV32
                       ? 0
                       : undefined.bytes[(i + (has_page ? 0 : end)) % undefined.size];
    memcpy(bytes + end - instruction->length, instruction->bytes, instruction->length);
    g_assert_true(reference->memory.write(reference->process, start, bytes, size));
}

int reference_run(Reference *reference, Cpu *state)
{
    UserProcess *process = reference->process;
    GuestThread *thread = process->current;
    thread->signal = 0;
    handover_begin(process, thread, &(Handover){state});
    if (!handover_await(process, thread, PATIENCE_MS))
        return 0;
    handover_end(process, thread, state);
    return thread->signal ? thread->signal : SIGILL;
}
