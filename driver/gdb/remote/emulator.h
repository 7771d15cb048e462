/* Runs a program for another processor under qemu-user. Its GDB server gives whoever connects the
 * run of the process, so it listens in a folder that only this user can enter, and on no port. */
#pragma once

#include "driver/gdb/target.h"

/* Starts the emulator as the target's process. Returns the path of the socket that it listens on,
 * for remote_remove_socket(), or NULL. */
char *remote_start_emulator(Target *target);
void remote_remove_socket(char *path);
