/* Starts qemu-user, and parks the program's first thread before its first instruction. */
#pragma once

#include "driver/gdb/target.h"

/* This gives the target a UserProcess as its Emulator. A failure is left in the target. */
void user_start(Target *target);
