/* Fits a law to samples: an exact one if there is one, and else an approximate one. */
#pragma once

#include "reports/sweep/law.h"

/* The samples must be in strictly ascending order of n. */
Law law_fit(const LawSample *samples, uint32_t count);
