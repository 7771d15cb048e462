/* What a Target keeps for a program behind a GDB server. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct RemoteState {
    const char *name;     /* of the server, for messages */
    GHashTable *planted;  /* address → Planted */
    GHashTable *auxv;     /* type → value */
    int64_t answer_by;    /* for the steps under way, or 0 */
    int64_t unheard_from; /* since when GDB has had no program, though none has exited; or 0 */
    bool is_running, has_moved;
    bool was_lost;      /* the emulator's connection ended before it did */
    int status, signal; /* of a program that is not our child */
} RemoteState;
