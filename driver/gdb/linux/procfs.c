#include "driver/gdb/linux/procfs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "driver/util/host_facts.h"

/* The argument of the ioctl PROCMAP_QUERY of Linux 6.11, which older headers lack. */
typedef struct {
    uint64_t size, query_flags, query_address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t device_major, device_minor, name_size, build_id_size;
    uint64_t name_address, build_id_address;
} MappingQuery;

#define MAPPING_QUERY _IOWR('f', 17, MappingQuery)
enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2, QUERY_EXECUTABLE = 4, QUERY_SHARED = 8 };

/* Returns an empty string if the file cannot be read. */
static char *read_entry(GPid task, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", task, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

static void clear_mapping(void *mapping)
{
    g_free(((Mapping *)mapping)->path);
}

/* Parses a line of the form "start-end rwxp offset major:minor inode path". */
static Mapping parse_mapping(char *at)
{
    Mapping mapping = {.start = g_ascii_strtoull(at, &at, 16)};
    mapping.end = g_ascii_strtoull(at + 1, &at, 16);
    mapping.readable = at[1] == 'r';
    mapping.writable = at[2] == 'w';
    mapping.executable = at[3] == 'x';
    mapping.is_shared = at[4] == 's';
    mapping.offset = g_ascii_strtoull(at + 6, &at, 16);
    mapping.inode = g_ascii_strtoull(strchr(at + 1, ' '), &at, 10);
    GString *path = g_string_new(at + strspn(at, " "));
    g_string_replace(path, "\\012", "\n", 0);
    mapping.path = g_string_free(path, FALSE);
    return mapping;
}

GArray *procfs_parse_mappings(char *text)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const Mapping mapping = parse_mapping(line);
        g_array_append_val(mappings, mapping);
    }
    return mappings;
}

GArray *procfs_mappings(GPid task)
{
    g_autofree char *text = read_entry(task, "maps", NULL);
    return procfs_parse_mappings(text);
}

const Mapping *procfs_mapping_at(const GArray *mappings, uint64_t address)
{
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

static bool query_mapping(FILE *maps, uint64_t address, Mapping *mapping)
{
    char name[PATH_MAX] = "";
    MappingQuery query = {sizeof query, .query_address = address, .name_size = sizeof name,
                          .name_address = (uintptr_t)name};
    if (ioctl(fileno(maps), MAPPING_QUERY, &query) != 0)
        return false;
    *mapping = (Mapping){query.start,
                         query.end,
                         query.offset,
                         query.inode,
                         query.flags & QUERY_READABLE,
                         query.flags & QUERY_EXECUTABLE,
                         g_strdup(name),
                         query.flags & QUERY_WRITABLE,
                         query.flags & QUERY_SHARED};
    return true;
}

/* The kernel writes the list as it is read, and the newest mappings tend to come first. */
static bool scan_for_mapping(FILE *maps, uint64_t address, Mapping *mapping)
{
    g_autofree char *line = NULL;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        char *dash = NULL;
        if (address < g_ascii_strtoull(line, &dash, 16))
            break;
        if (address < g_ascii_strtoull(dash + 1, NULL, 16)) {
            line[strcspn(line, "\n")] = '\0';
            *mapping = parse_mapping(line);
            return true;
        }
    }
    return false;
}

bool procfs_find_mapping(GPid task, uint64_t address, Mapping *mapping)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", task);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    const bool found =
        query_mapping(maps, address, mapping) || scan_for_mapping(maps, address, mapping);
    fclose(maps);
    return found;
}

bool procfs_is_own_memory(const Mapping *mapping)
{
    return g_str_has_prefix(mapping->path, "/memfd:" SHARED_FILE_NAME " ");
}

bool procfs_has_own_memory(GPid task)
{
    return procfs_mentions(task, "maps", "/memfd:" SHARED_FILE_NAME " ");
}

GArray *procfs_tasks(GPid pid)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(GPid));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));)
        g_array_append_vals(ids, &(GPid){(GPid)g_ascii_strtoll(name, NULL, 10)}, 1);
    return ids;
}

GPid procfs_last_child(GPid task)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", task);
    g_autofree char *text = g_strchomp(read_entry(task, name, NULL));
    const char *space = strrchr(text, ' ');
    return (GPid)g_ascii_strtoll(space ? space : text, NULL, 10);
}

/* A server that has changed its title may have padded that with zeros. */
GStrv procfs_arguments(GPid pid)
{
    size_t size = 0;
    g_autofree char *text = read_entry(pid, "cmdline", &size);
    while (size > 0 && !text[size - 1])
        size--;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t at = 0; at <= size; at += strlen(text + at) + 1)
        g_strv_builder_add(builder, text + at);
    return g_strv_builder_end(builder);
}

/* The auxiliary vector has the addresses of the program, its stack and the dynamic linker. */
uint64_t procfs_program_id(GPid task)
{
    size_t size = 0;
    char *vector = read_entry(task, "auxv", &size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(vector, size);
    return g_bytes_hash(bytes);
}

uint64_t procfs_auxv(GPid task, uint64_t type)
{
    size_t size = 0;
    g_autofree uint64_t *words = (uint64_t *)(void *)read_entry(task, "auxv", &size);
    for (size_t i = 0; i + 1 < size / sizeof *words; i += 2)
        if (words[i] == type)
            return words[i + 1];
    return 0;
}

/* Returns whether the signal is in the set that has this label in a task's status. */
static bool is_in_set(const char *status, const char *label, int signal_number)
{
    const char *line = strstr(status, label);
    return line && g_ascii_strtoull(line + strlen(label), NULL, 16) >> (signal_number - 1) & 1;
}

static bool is_pending(const char *status, int signal_number)
{
    return is_in_set(status, "\nSigPnd:", signal_number) ||
           is_in_set(status, "\nShdPnd:", signal_number);
}

bool procfs_catches_signal(GPid task, int signal_number)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    return is_in_set(status, "\nSigCgt:", signal_number);
}

bool procfs_ignores_signal(GPid task, int signal_number)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    const bool by_default = signal_number == SIGCHLD || signal_number == SIGURG ||
                            signal_number == SIGWINCH || signal_number == SIGCONT;
    return is_in_set(status, "\nSigIgn:", signal_number) ||
           (by_default && !is_in_set(status, "\nSigCgt:", signal_number));
}

bool procfs_awaits_handler(GPid task)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    for (int number = 1; number < NSIG; number++)
        if (is_in_set(status, "\nSigCgt:", number) && !is_in_set(status, "\nSigBlk:", number) &&
            is_pending(status, number))
            return true;
    return false;
}

bool procfs_holds_signal(GPid task, int signal_number)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    return is_in_set(status, "\nSigBlk:", signal_number) && is_pending(status, signal_number);
}

static uint64_t status_value(GPid task, const char *label, uint32_t base)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    g_autofree char *start = g_strconcat("\n", label, ":", NULL);
    const char *line = strstr(status, start);
    return line ? g_ascii_strtoull(line + strlen(start), NULL, base) : 0;
}

uint64_t procfs_status_number(GPid task, const char *label)
{
    return status_value(task, label, 10);
}

uint64_t procfs_status_bits(GPid task, const char *label)
{
    return status_value(task, label, 16);
}

uint64_t procfs_stat_field(GPid task, uint32_t number)
{
    g_autofree char *stat = read_entry(task, "stat", NULL);
    const char *after_name = strrchr(stat, ')');
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", -1);
    return number - 2 < g_strv_length(fields) ? g_ascii_strtoull(fields[number - 2], NULL, 10) : 0;
}

char procfs_state(GPid task)
{
    g_autofree char *stat = read_entry(task, "stat", NULL);
    const char *after_name = strrchr(stat, ')');
    return (char)(after_name ? after_name[2] : 'X');
}

bool procfs_mentions(GPid task, const char *name, const char *text)
{
    size_t size = 0;
    g_autofree char *contents = read_entry(task, name, &size);
    return memmem(contents, size, text, strlen(text)) != NULL;
}

bool procfs_has_shadow_stack(GPid task)
{
    return procfs_mentions(task, "status", "\nx86_Thread_features:\tshstk");
}

bool procfs_has_other_stopped(GPid task)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", task);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        const GPid other = (GPid)g_ascii_strtoll(name, NULL, 10);
        g_autofree char *status = read_entry(other, "status", NULL);
        if (other != task && strstr(status, "\nState:\tt"))
            return true;
    }
    return false;
}

bool procfs_is_memory_file(GPid task, int descriptor, uint64_t *position)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", task, descriptor);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (!path || !g_str_has_prefix(path, "/proc/") || !g_str_has_suffix(path, "/mem"))
        return false;
    const GPid owner = (GPid)g_ascii_strtoll(path + strlen("/proc/"), NULL, 10);
    g_autofree char *name = g_strdup_printf("fdinfo/%d", descriptor);
    g_autofree char *facts = read_entry(task, name, NULL);
    *position =
        g_str_has_prefix(facts, "pos:") ? g_ascii_strtoull(facts + strlen("pos:"), NULL, 10) : 0;
    return procfs_status_number(owner, "Tgid") == procfs_status_number(task, "Tgid");
}

int64_t procfs_system_call(GPid task)
{
    g_autofree char *text = read_entry(task, "syscall", NULL);
    return g_ascii_isdigit(text[0]) ? g_ascii_strtoll(text, NULL, 10) : -1;
}

bool procfs_is_alive(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        g_autofree char *status = read_entry((GPid)g_ascii_strtoll(name, NULL, 10), "status", NULL);
        if (strstr(status, "\nVmSize:"))
            return true;
    }
    return false;
}

GPid procfs_own_id(GPid task)
{
    g_autofree char *status = read_entry(task, "status", NULL);
    char *line = strstr(status, "\nNSpid:");
    if (!line)
        return task;
    line[1 + strcspn(line + 1, "\n")] = '\0';
    return (GPid)g_ascii_strtoll(strrchr(line, '\t'), NULL, 10);
}
