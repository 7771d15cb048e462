/* Gives each of several runs of a program the same standard input, output and error, for --verify.
 *
 * What the C library executes depends on the kind of file that it writes to. So the output of every
 * run is caught in temporary files, even that of the run which is to be shown. */
#pragma once

#include "driver/cli/cli.h"

typedef struct Replay Replay;

/* Fails, with a message that gives the remedy, if standard input cannot be read a second time. */
Replay *replay_new(GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Rewinds standard input, and redirects standard output and error to new files, for the program to
 * inherit. */
bool replay_begin(Replay *replay, GError **error);
/* Restores stepcount's own standard output and error, if they are still redirected. */
void replay_restore(Replay *replay);

/* Writes what the latest run printed to where it was meant to go. */
bool replay_show(Replay *replay, GError **error);
/* Returns a checksum of what the latest run printed. The caller frees it. */
char *replay_digest(Replay *replay);
