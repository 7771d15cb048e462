/* Turns GDB's records into a queue of stops, and waits for them. */
#pragma once

#include "driver/gdb/target.h"
#include "mi/session.h"

/* Waits for a stop, no longer than `timeout_ms` or until `wake_fd` can be read. */
bool target_wait(Target *target, int timeout_ms, int wake_fd, Stop *stop, GError **error);
/* Call this after target_wait() has failed. Returns whether the target can still be used, which is
 * only so for an attached process whose GDB is alive. */
bool target_recover(Target *target);

/* The rest is for the backends. */

void target_note_record(Target *target, const MiRecord *record);
/* Queues a stop. `results` describes the thread that has stopped, and has its id under `id_key`. */
void target_note_stop(Target *target, const MiValue *results, const char *id_key,
                      const char *reason);
/* Handles one of GDB's records. Returns false if none comes in time. */
bool target_pump(Target *target, int timeout_ms, int wake_fd);
/* Waits until the thread stands still or is gone, or the time is up. */
void target_await(Target *target, uint32_t thread, int64_t timeout_us);
