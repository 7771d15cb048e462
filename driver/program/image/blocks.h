/* Decodes the program's memory into sites and blocks. What was decoded before is used again only if
 * its bytes are still the same. */
#pragma once

#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"

/* The longest block that starts at `address`, as the memory is now; NULL if it cannot be read. Each
 * instruction is decoded once. */
const BasicBlock *image_block_in(Image *image, uint64_t address, DecodeMode mode);
static inline const BasicBlock *image_block(Image *image, uint64_t address)
{
    return image_block_in(image, address, 0);
}
/* The mode that the instruction there was decoded in, if it has been. */
bool image_recalls_mode(const Image *image, uint64_t address, DecodeMode *mode);
/* What a block of one predicated instruction is when its condition fails. */
const BasicBlock *image_skipped(Image *image, const BasicBlock *block);
/* Decodes the basic block at `address` if need be, and tells which idiom begins there. */
Idiom image_idiom_at(Image *image, uint64_t address);
