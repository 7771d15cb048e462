/* Takes the page faults of fresh memory on another thread. They are a fifth of the time that a
 * large program takes to translate. */
#pragma once

#include <stddef.h>

/* Has the kernel allocate the pages of a range that is about to be filled. The contents never
 * change, so the caller may use the range at once, and may even free it. */
void prefault(void *start, size_t size);
