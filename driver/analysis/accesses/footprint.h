/* Records which bytes of each data object were accessed, in a bitmap for each page. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct Footprint Footprint;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);

void footprint_mark(Footprint *footprint, uint32_t object, uint64_t address, uint64_t size);
/* Works like footprint_mark(), for bytes of an extent that belongs wholly to the data object. It
 * also widens the extent's marked range where it can. */
void footprint_mark_in(Footprint *footprint, uint32_t object, Extent *extent, uint64_t address,
                       uint64_t size);

/* Writes the bytes and cache lines that each data object touched, and the working set of all. */
void footprint_write(const Footprint *footprint, Profile *profile, uint64_t line_size);
