/* Decodes the program's memory into sites and basic blocks. What was decoded before is used again
 * only if its bytes are still the same. */
#pragma once

#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"

/* Returns the longest basic block that starts at `address` in the memory as it is now, or NULL if
 * that cannot be read. Each instruction is decoded only once. */
const BasicBlock *image_block_in(Image *image, uint64_t address, DecodeMode mode);
static inline const BasicBlock *image_block(Image *image, uint64_t address)
{
    return image_block_in(image, address, 0);
}
/* Gives the mode in which the instruction at `address` was decoded. Returns false if it has not
 * been, or may have changed. */
bool image_recalls_mode(const Image *image, uint64_t address, DecodeMode *mode);
/* Returns what a basic block of one predicated instruction becomes when its condition fails. */
const BasicBlock *image_skipped(Image *image, const BasicBlock *block);
/* Decodes the basic block at `address` if need be, and tells which idiom begins there. */
Idiom image_idiom_at(Image *image, uint64_t address);

/* Returns true only if the code at `address` is fixed, and overwrites all the status flags before
 * it can read one or branch. */
bool image_flags_are_dead(Image *image, uint64_t address);

/* While this is on, fixed code is read a page at a time, and kept until image_forget_reads(). */
void image_batch_reads(Image *image, bool on);
/* Call this whenever the program may have changed fixed code unseen, or has loaded other code. */
void image_forget_reads(Image *image);
/* Returns whether the memory differs from a basic block. It is read a page at a time, and kept
 * until image_forget_reads(). Memory that cannot be read does not differ. */
bool image_block_is_stale(Image *image, const BasicBlock *block);
