/* The distinct bytes that each data object had accessed, as a bit for each byte of each page. */
#pragma once

#include "driver/record/memory/extent.h"

typedef struct Footprint Footprint;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);

void footprint_mark(Footprint *footprint, uint32_t object, uint64_t address, uint64_t size);
/* The same for bytes of an extent that is all the object's, whose marked range it lets grow. */
void footprint_mark_in(Footprint *footprint, uint32_t object, Extent *extent, uint64_t address,
                       uint64_t size);

/* Fills in what each of the profile's objects touched, and the working set. */
void footprint_write(const Footprint *footprint, Profile *profile, uint64_t line_size);
