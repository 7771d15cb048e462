/* The backend for a process on this machine.
 *
 * GDB runs in non-stop mode, so each thread is stopped and resumed by itself. It is given no
 * symbols: it then starts sooner, steps faster and plants no breakpoints of its own. */
#pragma once

#include "driver/gdb/backend.h"

extern const Backend local_backend;
