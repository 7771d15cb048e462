/* Connects GDB to a server, and parts from it. */
#pragma once

#include "driver/gdb/target.h"

/* Leaves any failure in the target. */
void remote_connect(Target *target, const char *gdb);
/* Lets a target that the user started run on, unless it is to be killed. */
void remote_leave(Target *target, bool kill);
