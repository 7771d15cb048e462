/* Finds the law that comes closest to the samples. */
#pragma once

#include "reports/sweep/law.h"

/* The samples ascend strictly in n. */
Law law_fit_approximate(const Sample *samples, uint32_t count);
