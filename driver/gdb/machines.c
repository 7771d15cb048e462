#include "driver/gdb/machines.h"

#include <string.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/symbols/elf/arm_attributes.h"
#include "driver/symbols/elf/contents.h"
#include "driver/util/host_facts.h"

// clang-format off
static const Machine machines[] = {
    {"x86-64", "i386:x86-64", "qemu-x86_64", "qemu-system-x86", NULL, "libc6-amd64-cross",
     {"/usr/x86_64-linux-gnu"}, {60, 231, 59, 322}},
    /* QEMU's default processor has SVE, which the C library would use and we cannot decode. */
    {"aarch64", "aarch64", "qemu-aarch64", "qemu-system-arm", "neoverse-n1", "libc6-arm64-cross",
     {"/usr/aarch64-linux-gnu"}, {93, 94, 221, 281}, .context_pc = 440},
    {"arm", "arm", "qemu-arm", "qemu-system-arm", NULL, "libc6-armhf-cross",
     {"/usr/arm-linux-gnueabihf", "/usr/arm-linux-gnueabi"}, {1, 248, 11, 387}},
    {"riscv32", "riscv:rv32", "qemu-riscv32", "qemu-system-misc", NULL, NULL,
     {"/usr/riscv32-linux-gnu"}, {93, 94, 221, 281}},
    {"riscv64", "riscv:rv64", "qemu-riscv64", "qemu-system-misc", NULL, "libc6-riscv64-cross",
     {"/usr/riscv64-linux-gnu"}, {93, 94, 221, 281}},
};
// clang-format on

const Machine *machine_named(const char *arch)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        if (strcmp(machines[i].arch, arch) == 0)
            return &machines[i];
    return NULL;
}

char *machine_list_names(void)
{
    GString *names = g_string_new(machines[0].arch);
    for (size_t i = 1; i < G_N_ELEMENTS(machines); i++)
        g_string_append_printf(names, "%s%s", i + 1 < G_N_ELEMENTS(machines) ? ", " : " and ",
                               machines[i].arch);
    return g_string_free(names, FALSE);
}

bool machine_call_ends_thread(const Machine *machine, uint64_t system_call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machine->ending_calls); i++)
        if (machine->ending_calls[i] == system_call)
            return true;
    return false;
}

static bool holds(const char *sysroot, const char *file)
{
    g_autofree char *path = g_build_filename(sysroot, file, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* This looks for the file in the same way as QEMU. */
char *machine_local_path(const Launch *launch, const char *path)
{
    if (g_path_is_absolute(path) && holds(launch->sysroot, path))
        return g_build_filename(launch->sysroot, path, NULL);
    return g_strdup(path);
}

static const char *find_sysroot(const Machine *machine, const char *linker)
{
    const char *chosen = g_getenv("QEMU_LD_PREFIX");
    if (chosen)
        return chosen;
    const bool is_foreign = strcmp(machine->arch, HOST_ARCH) != 0;
    for (const char *const *root = machine->sysroots; is_foreign && linker && *root; root++)
        if (holds(*root, linker))
            return *root;
    return "/";
}

const char *machine_default_sysroot(const Binary *program)
{
    const Machine *machine = machine_named(binary_arch(program));
    if (!machine || strcmp(machine->arch, HOST_ARCH) == 0)
        return "/";
    return binary_interpreter(program) ? find_sysroot(machine, binary_interpreter(program))
                                       : machine->sysroots[0];
}

static bool check_sysroot(const Machine *machine, const Launch *launch, const char *linker,
                          bool was_given, GError **error)
{
    if (!g_file_test(launch->sysroot, G_FILE_TEST_IS_DIR)) {
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED, "the sysroot %s is not a folder",
                    launch->sysroot);
        return false;
    }
    if (!linker || holds(launch->sysroot, linker))
        return true;
    g_autofree char *install = machine->libc_package && !was_given
                                   ? g_strdup_printf("install %s, or ", machine->libc_package)
                                   : g_strdup("");
    g_set_error(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND,
                "%s needs %s, which is not under %s; %sname the folder that holds the target's "
                "libraries with --sysroot",
                launch->path, linker, launch->sysroot, install);
    return false;
}

/* Code for a Cortex-M may also be linked as a Linux program, which qemu-arm runs. Firmware differs
 * in its table of vectors, which is at address 0 or names the entry point in its second word. */
static bool has_vector_table(const Binary *program)
{
    size_t count = 0;
    const Segment *segments = binary_segments(program, &count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t reset = binary_word_at(program, segments[i].address + sizeof(uint32_t));
        if (segments[i].address == 0 || reset == (binary_entry(program) | 1))
            return true;
    }
    return false;
}

static const char *suggest_board(CortexM cortex_m)
{
    switch (cortex_m) {
    case CORTEX_M_V6:
    case CORTEX_M_V6S:
        return "microbit";
    case CORTEX_M_V7:
        return "mps2-an385";
    case CORTEX_M_V7E:
        return "mps2-an386";
    case CORTEX_M_V8_1:
        return "mps3-an547";
    default:
        return "mps2-an505";
    }
}

/* Returns whether the emulator lists the machine. Properties may follow its name, after a comma. */
static bool knows_board(const char *emulator, const char *board)
{
    g_autofree char *list = NULL;
    g_spawn_sync(NULL, (char *[]){(char *)emulator, (char *)"-machine", (char *)"help", NULL}, NULL,
                 G_SPAWN_DEFAULT, NULL, NULL, &list, NULL, NULL, NULL);
    g_autofree char *row = g_strdup_printf("\n%.*s ", (int)strcspn(board, ","), board);
    return list && strstr(list, row);
}

static bool find_board_emulator(const Machine *machine, Binary *program, Launch *launch,
                                GError **error)
{
    g_autofree char *name = g_strconcat("qemu-system", machine->emulator + strlen("qemu"), NULL);
    g_autofree char *path = g_find_program_in_path(name);
    if (binary_interpreter(program))
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "%s is a Linux program, not firmware; leave out --machine", launch->path);
    else if (!path)
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                    "%s is not on the PATH to run %s; install it (apt install %s)", name,
                    launch->path, machine->board_package);
    else if (!knows_board(path, launch->board))
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                    "%s has no machine '%s'; '%s -machine help' lists them", name, launch->board,
                    name);
    else
        launch->emulator = g_intern_string(path);
    launch->sysroot = "/";
    return launch->emulator != NULL;
}

bool machine_find_tools(Binary *program, Launch *launch, GError **error)
{
    const Machine *machine = machine_named(binary_arch(program));
    if (launch->board)
        return find_board_emulator(machine, program, launch, error);
    const CortexM cortex_m = binary_cortex_m(program);
    if (!launch->endpoint && cortex_m && has_vector_table(program)) {
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "%s is firmware for a Cortex-M; name the board that it was linked for, such as "
                    "--machine %s, or connect to a real one with --remote",
                    launch->path, suggest_board(cortex_m));
        return false;
    }
    if (!launch->endpoint && strcmp(machine->arch, HOST_ARCH) == 0)
        return true;
    if (!launch->endpoint) {
        g_autofree char *linked_statically = g_strconcat(machine->emulator, "-static", NULL);
        g_autofree char *path = g_find_program_in_path(machine->emulator);
        if (!path && !(path = g_find_program_in_path(linked_statically))) {
            g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                        "%s is built for %s, and %s is not on the PATH to run it; install "
                        "qemu-user (apt install qemu-user), or use --remote",
                        launch->path, machine->arch, machine->emulator);
            return false;
        }
        launch->emulator = g_intern_string(path);
    }
    const char *linker = binary_interpreter(program);
    const bool was_given = launch->sysroot != NULL;
    if (!was_given)
        launch->sysroot = find_sysroot(machine, linker);
    return check_sysroot(machine, launch, linker, was_given, error);
}
