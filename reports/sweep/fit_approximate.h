/* Finds the law that comes closest to the samples. */
#pragma once

#include "reports/sweep/law.h"

/* The samples must be in strictly ascending order of n. */
Law law_fit_approximate(const LawSample *samples, uint32_t count);
