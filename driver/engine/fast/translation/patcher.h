/* Hooks a function by replacing its first five bytes with a jump to a trampoline, so that entering
 * it needs no stop. The trampoline calls the runtime, and then runs the displaced instructions. */
#pragma once

#include "driver/engine/fast/memory/arena.h"
#include "driver/program/image/image.h"

typedef struct Patcher Patcher;

Patcher *patcher_new(Image *image, Decoder *decoder, Arena *arena);
void patcher_free(Patcher *patcher);

/* Patches the function at `address`. Returns the address of its displaced instructions, from which
 * it runs as if it had no hook, as it does in the program's children. Returns 0 if a patch would
 * not be safe. */
uint64_t patcher_hook(Patcher *patcher, uint64_t address);
/* If `pc` is in a trampoline, before its call of the runtime, returns the hook's address and sets
 * `sp_shift` to what must be added to rsp there. Otherwise returns 0. */
uint64_t patcher_origin(const Patcher *patcher, uint64_t pc, uint64_t *sp_shift);
/* Does the same for the rest of a trampoline. The thread can only go on at the address that this
 * returns once the patch is gone. */
uint64_t patcher_resumption(const Patcher *patcher, uint64_t pc, uint64_t *sp_shift);
/* Returns the address of the copy of a displaced instruction other than the first, or 0. */
uint64_t patcher_moved_to(const Patcher *patcher, uint64_t address);
