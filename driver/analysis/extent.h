/* A range of the program's memory that accesses are charged to. */
#pragma once

#include "reports/profile.h"

typedef enum { AREA_STACK, AREA_HEAP, AREA_ALLOCATOR, AREA_GLOBALS, AREA_OTHER, AREA_COUNT } Area;

/* Each load and store remembers the extent that it last touched, and only checks its bounds. So an
 * extent is never freed while recording goes on: its size is set to 0 when it stops holding. */
typedef struct {
    uint64_t start, size;
    Traffic traffic;
} Extent;
