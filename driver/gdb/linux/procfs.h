/* What the kernel tells of a process in /proc. `task` is the id of any of its live threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end, offset, inode;
    bool readable, executable;
    char *path; /* "" if anonymous; "[stack]", "[vdso]" */
} Mapping;

/* The Mappings by address, none if the task is gone. The caller frees the array. */
GArray *procfs_mappings(GPid task);
const Mapping *procfs_mapping_at(const GArray *mappings, uint64_t address);

/* An entry of the auxiliary vector, or 0. */
uint64_t procfs_auxv(GPid task, uint64_t type);

bool procfs_catches_signal(GPid task, int signal_number);
bool procfs_ignores_signal(GPid task, int signal_number);
/* Some signal is pending that is caught, and not blocked. */
bool procfs_awaits_handler(GPid task);
/* It is pending, and blocked. */
bool procfs_holds_signal(GPid task, int signal_number);

/* The number of the one that it sleeps in, or -1. */
int64_t procfs_system_call(GPid task);

/* The number on the line with that label, such as "Tgid", in the task's status; 0 if there is none.
 */
uint64_t procfs_status_number(GPid task, const char *label);
/* A field of the task's `stat`, numbered as in proc(5). It has to be the third or a later one. */
uint64_t procfs_stat_field(GPid task, uint32_t number);
/* Whether a file such as "environ" has the text in it. */
bool procfs_mentions(GPid task, const char *name, const char *text);
bool procfs_has_shadow_stack(GPid task);
/* Whether a thread of the task's process other than itself is stopped by its tracer. */
bool procfs_has_other_stopped(GPid task);
/* Whether a descriptor of the task is the file of its process's memory; if so, its position. */
bool procfs_is_memory_file(GPid task, int descriptor, uint64_t *position);

/* Some thread of the process still has its memory. */
bool procfs_is_alive(GPid pid);
/* The id that the task itself sees, which differs in a PID namespace. */
GPid procfs_own_id(GPid task);
