/* The analysis of memory traffic and the heap. It keeps the address map, which later analyses
 * share. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis memory_analysis;
