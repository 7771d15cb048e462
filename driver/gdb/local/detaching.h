/* Detaches from a process that stepcount has attached to, in good order. */
#pragma once

#include "driver/gdb/linux/tracee.h"
#include "driver/gdb/target.h"

/* The process must have no breakpoints or patches left, and target_is_still() must hold. With
 * `unmaps`, stepcount's memory is unmapped. Returns false if some of that is left. */
bool target_restore(Target *target, const SignalAction *trap_action, bool unmaps);
