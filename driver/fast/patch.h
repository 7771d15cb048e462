/* Turns a function's first five bytes into a jump to the runtime, so that entering it needs no
 * stop.
 */
#pragma once

#include "driver/fast/arena.h"
#include "driver/target/image.h"

typedef struct Patcher Patcher;

Patcher *patcher_new(Image *image, Arena *arena);
void patcher_free(Patcher *patcher);

/* False if that would not be safe. Publishes, as TOPIC_UNHOOKED, a way to run the function as it
 * was, which the program's children take too. */
bool patcher_hook(Patcher *patcher, uint64_t address);
