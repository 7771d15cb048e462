/* What a Target keeps for a program behind a GDB server. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RemoteState {
    const char *name;    /* The server's name, for messages. */
    GHashTable *planted; /* address → RemoteBreakpoint */
    GHashTable *auxv;    /* type → value */
    int64_t answer_by;   /* The steps under way have to end by this time, unless it is 0. */
    /* The time at which GDB lost the program without reporting an exit, or 0. */
    int64_t unheard_from;
    bool is_running, has_moved;
    bool was_lost;         /* The emulator closed its connection before it ended. */
    bool was_switched_off; /* stepcount has killed the emulator while that was running. */
    int status, signal;    /* How the program ended, if it is not our child. */
} RemoteState;
