/* Connects GDB to a server, and disconnects it. */
#pragma once

#include "driver/gdb/remote/state.h"
#include "driver/gdb/target.h"

RemoteState *remote_state_new(const Target *target);
/* A failure is left in the target. */
void remote_connect(Target *target, const char *gdb);
/* Disconnects from a server that the user started. The program runs on, unless it is to be
 * killed. */
void remote_leave(Target *target, bool kill);
