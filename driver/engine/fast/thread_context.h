/* Sets up a thread's context from what stepcount knows of the thread. */
#pragma once

#include "driver/engine/fast/arena.h"
#include "driver/engine/fast/ring.h"
#include "driver/engine/fast/shared.h"
#include "driver/tracer/options.h"

/* Makes the thread the owner. Its gs is left as the program has it. */
bool seat_claim(Trace *trace, const Arena *arena, const Reader *reader);
/* Copies its scopes in, and returns the flavor of the innermost. */
Flavor seat_load_scopes(const Reader *reader);
