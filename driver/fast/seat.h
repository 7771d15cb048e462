/* Sets up a thread's context from what stepcount knows of the thread. */
#pragma once

#include "driver/fast/ring.h"

/* Makes the thread the owner, and points its gs there. */
bool seat_claim(Trace *trace, const Reader *reader);
/* Copies its scopes in, and returns the flavor of the innermost. */
Flavor seat_load_scopes(const Reader *reader);
