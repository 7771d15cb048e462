/* Sets up a thread's context from what stepcount knows of the thread. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/engine/fast/rings.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/tracer/options.h"

/* Makes the reader's thread the owner of its context. The thread keeps the program's gs base. */
bool thread_context_claim(Trace *trace, const Arena *arena, const RingReader *reader);
/* Copies the thread's scopes into its context, and returns the mode of the innermost. */
FastMode thread_context_load_scopes(const RingReader *reader);
