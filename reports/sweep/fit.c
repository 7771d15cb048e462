#include "reports/sweep/fit.h"

#include "reports/sweep/approximate.h"
#include "reports/sweep/exact.h"

Law law_fit(const Sample *samples, uint32_t count)
{
    const Law exact = law_fit_exact(samples, count);
    return exact.kind == LAW_EXACT ? exact : law_fit_approximate(samples, count);
}
