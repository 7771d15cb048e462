/* Gives each of several runs of a program the same standard input, output and error.
 *
 * What the C library executes depends on the kind of file that it writes to. So the output of every
 * run is caught in temporary files, even of the one that is to be shown. */
#pragma once

#include "driver/cli/cli.h"

typedef struct Replay Replay;

/* Fails, with the remedy, if standard input cannot be read a second time. */
Replay *replay_new(GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Rewinds the input, and makes new files our own output and error, for the program to inherit. */
bool replay_begin(Replay *replay, GError **error);
/* Gives us our own output and error back, if that has not been done. */
void replay_restore(Replay *replay);

/* Writes what the latest run printed to where it was meant to go. */
bool replay_show(Replay *replay, GError **error);
/* A checksum of what the latest run printed, which the caller frees. */
char *replay_digest(Replay *replay);
