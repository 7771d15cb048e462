/* Watches the connection to a server, for the program's end and for silence. */
#pragma once

#include "driver/gdb/target.h"
#include "mi/session.h"

void remote_note_resume(Target *target, bool steps);
/* These two implement the backend's operations. */
bool remote_note_record(Target *target, const MiRecord *record);
void remote_check(Target *target);
