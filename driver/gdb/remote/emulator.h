/* Runs a program for another processor under qemu-user. Whoever connects to QEMU's GDB server
 * controls the process, so it listens on no port, but on a socket in a folder that only this user
 * can enter. */
#pragma once

#include "driver/gdb/target.h"

/* Starts the emulator as the target's process. Returns the path of the socket that it listens on,
 * for remote_remove_socket(), or NULL. */
char *remote_start_emulator(Target *target);
void remote_remove_socket(char *path);
