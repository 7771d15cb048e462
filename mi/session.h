/* A running GDB: sends it commands, and yields the records that it sends of its own accord.
 *
 * Nothing here waits for ever. A GDB that ends or stops answering is an error, which quotes the
 * last thing that it said. */
#pragma once

#include "mi/parser.h"

typedef struct MiSession MiSession;

#define MI_ERROR (mi_error_quark())
GQuark mi_error_quark(void);
typedef enum {
    MI_ERROR_START,   /* GDB could not be run, or does not speak MI. */
    MI_ERROR_LOST,    /* GDB ended, or stopped answering. */
    MI_ERROR_COMMAND, /* GDB refused one command, and the message is its own. */
} MiError;

/* Starts `program` with MI's options and then `arguments`, which ends in NULL, and does not wait
 * for it. GDB gets a process session of its own, away from the terminal's signals, and gets
 * `death_signal` when the caller dies. */
MiSession *mi_session_start(const char *program, const char *const *arguments, int death_signal,
                            GError **error);

/* Kills GDB and reaps it. A process that GDB was tracing is released in its current state. */
void mi_session_free(MiSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MiSession, mi_session_free)

GPid mi_session_pid(const MiSession *session);

/* Sends one command and returns its result record, which the caller frees. Records that arrive
 * meanwhile are kept for mi_session_next(). */
MiRecord *mi_session_command(MiSession *session, const char *command, GError **error);

/* Sets how long GDB may take to answer each later command. 0 restores the usual minute. */
void mi_session_set_patience(MiSession *session, uint32_t seconds);

/* Returns the next MI_EXEC, MI_NOTIFY, MI_CONSOLE or MI_LOG record, which the caller frees. Returns
 * NULL with no error if none comes in `timeout_ms`, if a signal is caught, or if `wake_fd` (-1 for
 * none) becomes readable. */
MiRecord *mi_session_next(MiSession *session, int timeout_ms, int wake_fd, GError **error);
