/* Finds a law that gives every sample exactly. */
#pragma once

#include "reports/sweep/law.h"

/* The samples ascend strictly in n. */
Law law_fit_exact(const Sample *samples, uint32_t count);
