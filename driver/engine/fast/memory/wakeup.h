/* Lets the program wake stepcount. The program can keep no descriptor of ours, and may lose the
 * right to send us a signal. So it wakes a futex in the shared memory, and a thread of ours passes
 * that on to an eventfd. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"

typedef struct Wakeup Wakeup;

/* Makes the eventfd `fd` readable at each wakeup. This also locks `host_lock`, by which the program
 * can tell that stepcount is alive, so the same thread has to call wakeup_free(). */
Wakeup *wakeup_new(SharedState *shared, int fd);
void wakeup_free(Wakeup *wakeup);
