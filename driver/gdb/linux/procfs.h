/* Reads what /proc tells about a process. `task` is the id of any of its live threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end, offset, inode;
    bool readable, executable;
    char *path; /* This is "" for anonymous memory, or may be a name such as "[stack]". */
    bool writable, is_shared;
} Mapping;

/* Returns the Mappings in order of address, or none if the task is gone. The caller frees the
 * array. */
GArray *procfs_mappings(GPid task);
/* Does the same for the text of a `maps` file, which it changes. */
GArray *procfs_parse_mappings(char *text);
const Mapping *procfs_mapping_at(const GArray *mappings, uint64_t address);
/* Finds the one mapping that has the address, without listing all others. On success, the caller
 * frees the path. */
bool procfs_find_mapping(GPid task, uint64_t address, Mapping *mapping);

/* Returns whether the mapping is of the memory that the fast engine shares with the program. */
bool procfs_is_own_memory(const Mapping *mapping);
bool procfs_has_own_memory(GPid task);

/* Returns the GPids of the process's threads, starting with the first. The caller frees them. */
GArray *procfs_tasks(GPid pid);
/* Returns the child that the thread has made last, or 0. */
GPid procfs_last_child(GPid task);
/* Returns the process's arguments, of which there is at least one. The caller frees them. */
GStrv procfs_arguments(GPid pid);
/* Returns a number that changes when the task executes another program. */
uint64_t procfs_program_id(GPid task);

/* Returns an entry of the auxiliary vector, or 0. */
uint64_t procfs_auxv(GPid task, uint64_t type);

bool procfs_catches_signal(GPid task, int signal_number);
bool procfs_ignores_signal(GPid task, int signal_number);
/* Returns whether a signal is pending that has a handler and is not blocked. */
bool procfs_awaits_handler(GPid task);
/* Returns whether the signal is both pending and blocked. */
bool procfs_holds_signal(GPid task, int signal_number);

/* Returns the number of the system call that the task sleeps in, or -1. */
int64_t procfs_system_call(GPid task);

/* Returns the number on the line of the task's status with that label, such as "Tgid", or else
 * 0. */
uint64_t procfs_status_number(GPid task, const char *label);
/* Does the same for a set in hexadecimal, such as "CapEff". */
uint64_t procfs_status_bits(GPid task, const char *label);
/* Returns a field of the task's `stat`, numbered as in proc(5). It has to be the third or a later
 * one. */
uint64_t procfs_stat_field(GPid task, uint32_t number);
/* Returns the letter of the task's state, such as S for asleep, or X if it is gone. */
char procfs_state(GPid task);
/* Returns whether one of the task's files, such as "environ", contains the text. */
bool procfs_mentions(GPid task, const char *name, const char *text);
bool procfs_has_shadow_stack(GPid task);
/* Returns whether the tracer has stopped another thread of the task's process. */
bool procfs_has_other_stopped(GPid task);
/* Returns whether a descriptor of the task is its own process's /proc/PID/mem. If so, `position` is
 * set to the file offset. */
bool procfs_is_memory_file(GPid task, int descriptor, uint64_t *position);

/* Returns whether some thread of the process still has its memory. */
bool procfs_is_alive(GPid pid);
/* Returns the id that the task itself sees, which differs from ours in a PID namespace. */
GPid procfs_own_id(GPid task);
