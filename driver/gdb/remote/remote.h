/* The backend for a program behind a GDB server: QEMU's, or one that the user started.
 *
 * Such servers stop all threads at once, and there is no /proc to ask. Breakpoints are only planted
 * when the target runs freely, so stepping uses none of the few that flash memory allows. */
#pragma once

#include "driver/gdb/backend.h"
#include "driver/gdb/target.h"

extern const Backend remote_backend;

/* Returns whether the emulator closed the connection before the program's end. */
bool remote_was_lost(const Target *target);
/* Ends an emulated board whose firmware has finished with this exit status. */
void remote_end_firmware(Target *target, int status);
