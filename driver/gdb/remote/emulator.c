#include "driver/gdb/remote/emulator.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/process.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "mi/environment.h"

enum { START_US = 30 * G_USEC_PER_SEC, POLL_US = 2000 };

/* QEMU 10 lays the program out among its own mappings. A heap for one of its other threads would be
 * mapped at a moment that varies, so QEMU alone is given this variable. */
#define ARENAS "MALLOC_ARENA_MAX"

/* QEMU hands its own environment to the program. A variable that could keep QEMU itself from
 * starting is passed with its option -E instead, though that cannot take a comma. */
static bool goes_by_option(const char *entry)
{
    return mi_environment_withholds(entry) && strchr(entry, '=') && !strchr(entry, ',');
}

static GStrv command_for(const Target *target, const char *socket)
{
    const Launch *launch = target->launch;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, launch->emulator, "-g", socket, "-L", launch->sysroot, "-0",
                            launch->argv[0], NULL);
    if (target->machine->emulated_cpu && !g_getenv("QEMU_CPU"))
        g_strv_builder_add_many(words, "-cpu", target->machine->emulated_cpu, NULL);
    if (!g_getenv(ARENAS))
        g_strv_builder_add_many(words, "-U", ARENAS, NULL);
    for (char **entry = environ; *entry; entry++)
        if (goes_by_option(*entry))
            g_strv_builder_add_many(words, "-E", *entry, NULL);
    g_strv_builder_add_many(words, "--", launch->path, NULL);
    g_strv_builder_addv(words, (const char **)launch->argv + 1);
    return g_strv_builder_end(words);
}

/* In the value of one of QEMU's options, a comma is written twice. */
static void add_semihosting(GStrvBuilder *words, char *const *arguments)
{
    g_autoptr(GString) settings = g_string_new("enable=on,target=native,chardev=console");
    for (char *const *argument = arguments; *argument; argument++) {
        g_autoptr(GString) text = g_string_new(*argument);
        g_string_replace(text, ",", ",,", 0);
        g_string_append_printf(settings, ",arg=%s", text->str);
    }
    g_strv_builder_add_many(words, "-semihosting-config", settings->str, NULL);
}

/* Semihosting and the first serial port share the standard output. A reset ends the run. */
static GStrv board_command_for(const Target *target, const char *socket)
{
    const Launch *launch = target->launch;
    const Machine *machine = target->machine;
    g_autofree char *server = g_strconcat("unix:", socket, ",server=on,wait=off", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, launch->emulator, "-machine", launch->board, "-nodefaults",
                            "-display", "none", "-no-reboot", "-S", "-gdb", server, "-chardev",
                            "stdio,id=console,mux=on", "-serial", "chardev:console", "-kernel",
                            launch->path, NULL);
    add_semihosting(words, launch->argv);
    /* QEMU warns if these boards' Ethernet leads nowhere. This leads to a network with no way out.
     */
    if (g_str_has_prefix(launch->board, "mps"))
        g_strv_builder_add_many(words, "-nic", "user,restrict=on", NULL);
    /* RISC-V's machines would put a boot loader where the firmware is. */
    if (g_str_has_prefix(machine->arch, "riscv"))
        g_strv_builder_add_many(words, "-bios", "none", NULL);
    /* AArch64's generic machine has a 32-bit processor by default. */
    const char *cpu = g_getenv("QEMU_CPU");
    if (cpu || (machine->emulated_cpu && g_str_has_prefix(launch->board, "virt")))
        g_strv_builder_add_many(words, "-cpu", cpu ? cpu : machine->emulated_cpu, NULL);
    return g_strv_builder_end(words);
}

static Process *fork_emulator(const Launch *emulated, GError **error)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **entry = environ; *entry; entry++)
        if (!goes_by_option(*entry))
            g_strv_builder_add(kept, *entry);
    if (!g_getenv(ARENAS))
        g_strv_builder_add(kept, ARENAS "=1");
    g_auto(GStrv) environment = g_strv_builder_end(kept);
    Launch launch = *emulated;
    launch.environment = environment;
    return process_fork(&launch, 0, error);
}

/* A socket's path is limited in length, and GDB and QEMU read a meaning into ':', ',' and '%'. */
static char *find_socket_parent(void)
{
    g_autofree char *folder = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    const bool suits = strlen(folder) < sizeof(struct sockaddr_un) / 2 && !strpbrk(folder, ":,%\n");
    return g_strdup(suits ? folder : "/tmp");
}

/* The socket's file exists a moment before QEMU listens on it, so this asks the kernel. */
static bool is_listening(const char *socket)
{
    g_autofree char *table = NULL;
    g_autofree char *ending = g_strconcat(" ", socket, "\n", NULL);
    const char *found =
        g_file_get_contents("/proc/net/unix", &table, NULL, NULL) ? strstr(table, ending) : NULL;
    const char *line = found ? memrchr(table, '\n', (size_t)(found - table)) : NULL;
    return line && g_strstr_len(line, found - line, " 00010000 ");
}

char *remote_start_emulator(Target *target)
{
    const Launch *launch = target->launch;
    g_autofree char *parent = find_socket_parent();
    g_autofree char *pattern = g_build_filename(parent, "stepcount-XXXXXX", NULL);
    if (!g_mkdtemp(pattern)) {
        target_fail(target, "cannot make a folder for the emulator's socket, %s: %s", pattern,
                    g_strerror(errno));
        return NULL;
    }
    char *socket = g_build_filename(pattern, "gdb", NULL);
    g_auto(GStrv) command = (launch->board ? board_command_for : command_for)(target, socket);
    Launch emulated = *launch;
    emulated.path = launch->emulator;
    emulated.argv = command;
    /* QEMU would put a terminal in raw mode, and leave it so when it is killed. */
    emulated.has_no_input = launch->board != NULL;
    target->process = fork_emulator(&emulated, &target->error);
    if (target->process) {
        target->pid = process_pid(target->process);
        process_release(target->process);
    }

    const int64_t deadline = g_get_monotonic_time() + START_US;
    while (!target->error && !is_listening(socket)) {
        if (!procfs_is_alive(target_pid(target)) || g_get_monotonic_time() > deadline)
            g_set_error(&target->error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                        "%s could not start %s", target->remote->name, launch->path);
        g_usleep(POLL_US);
    }
    return socket;
}

void remote_remove_socket(char *path)
{
    if (!path)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_unlink(path);
    g_rmdir(folder);
    g_free(path);
}
