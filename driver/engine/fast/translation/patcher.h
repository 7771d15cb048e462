/* Turns a function's first five bytes into a jump to the runtime, so that entering it needs no
 * stop.
 */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/program/image/image.h"

typedef struct Patcher Patcher;

Patcher *patcher_new(Image *image, Decoder *decoder, Arena *arena);
void patcher_free(Patcher *patcher);

/* Returns the address from which the function runs as it was, which is where the program's children
 * go on; or 0 if a jump would not be safe. */
uint64_t patcher_hook(Patcher *patcher, uint64_t address);
/* For a thread between a hook and the runtime: the hook's address, and what to add to rsp. Else 0.
 */
uint64_t patcher_origin(const Patcher *patcher, uint64_t pc, uint64_t *sp_shift);
