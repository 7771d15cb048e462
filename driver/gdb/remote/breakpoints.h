/* Plants breakpoints in a remote target, just before it is resumed. */
#pragma once

#include "driver/gdb/target.h"

/* Plants the breakpoints at `addresses`, and takes all others out. */
void remote_plant(Target *target, const uint64_t *addresses, size_t count);
void remote_plant_all(Target *target);
