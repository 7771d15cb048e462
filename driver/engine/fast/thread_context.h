/* Sets up a thread's context from what stepcount knows of the thread. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/tracer/options.h"

/* Makes the thread the owner. Its gs is left as the program has it. */
bool thread_context_claim(Trace *trace, const Arena *arena, const RingReader *reader);
/* Copies its scopes in, and returns the flavor of the innermost. */
FastMode thread_context_load_scopes(const RingReader *reader);
