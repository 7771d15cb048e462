/* How the program gets our attention. It can keep no descriptor of ours, and may lose the right to
 * send us a signal; so it wakes a thread through the shared memory, which passes that on. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"

typedef struct Wakeup Wakeup;

/* Makes the eventfd `fd` readable at each ring. Until the same thread frees it, the program can
 * also tell that we are alive. */
Wakeup *wakeup_new(SharedState *shared, int fd);
void wakeup_free(Wakeup *wakeup);
