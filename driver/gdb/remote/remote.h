/* The part of a Target that lies behind a GDB server: QEMU's, or one that the user started.
 *
 * Such servers stop all threads at once, and there is no /proc to ask. Breakpoints are only planted
 * when the target runs freely, so stepping uses none of the few that flash memory allows. */
#pragma once

#include "driver/gdb/target_private.h"

struct Remote {
    const char *name;     /* of the server, for messages */
    GHashTable *planted;  /* address → Planted */
    GHashTable *auxv;     /* type → value */
    int64_t answer_by;    /* for the steps under way, or 0 */
    int64_t unheard_from; /* since when GDB has had no program, though none has exited; or 0 */
    bool is_running, has_moved;
    bool was_lost;      /* the emulator's connection ended before it did */
    int status, signal; /* of a program that is not our child */
};

/* connect.c */

/* Leaves any failure in the target. */
void remote_connect(Target *target, const char *gdb);
/* Lets a target that the user started run on, unless it is to be killed. */
void remote_leave(Target *target, bool kill);
void remote_free(Remote *remote);

/* emulator.c */

/* Starts the emulator as the target's process. Returns the path of the socket that it listens on,
 * for remote_remove_socket(), or NULL. */
char *remote_start_emulator(Target *target);
void remote_remove_socket(char *path);

/* link.c */

/* Comes before the target is resumed. It plants the breakpoints at `addresses`, and no others. */
void remote_plant(Target *target, const uint64_t *addresses, size_t count);
void remote_plant_all(Target *target);
void remote_note_resume(Target *target, bool steps);
/* Sees each record first. True if it is done with it. */
bool remote_note_record(Target *target, const MiRecord *record);
/* Notices a server that has gone, or fallen silent. */
void remote_check(Target *target);

/* memory.c */

size_t remote_read(Target *target, uint64_t address, void *buffer, size_t size);
