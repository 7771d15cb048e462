/* Notices the end of a local program, which GDB does not always report. */
#pragma once

#include "driver/gdb/target.h"
#include "mi/session.h"

/* Takes GDB's "thread-group-exited" record. */
void ending_note_record(Target *target, const MiRecord *record);
/* Turns a failure that was caused by the program's death into its STOP_EXIT, and fails the target
 * for a refused command whose thread has turned out not to be dying. */
void ending_check(Target *target);
