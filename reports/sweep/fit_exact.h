/* Finds a law that gives every sample exactly. */
#pragma once

#include "reports/sweep/law.h"

/* The samples must be in strictly ascending order of n. */
Law law_fit_exact(const LawSample *samples, uint32_t count);
