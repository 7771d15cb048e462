/* Steps through restartable sequences (see rseq(2)).
 *
 * The kernel would abort a sequence at every step. So it is not told of the sequence, and all other
 * threads stand still until the stepped one has left it. Functions that return false have left the
 * thread to its next stop. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Call this before stepping the basic block that begins at `site`. */
bool rseq_step_begin(Trace *trace, Thread *thread, const Site *site);
/* Call this once a stop has been accounted for. A signal aborts the sequence, as it would
 * natively. */
bool rseq_step_handle_stop(Trace *trace, Thread *thread, bool has_signal);
void rseq_step_retire(Trace *trace, const Thread *thread);
