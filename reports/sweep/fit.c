#include "reports/sweep/fit.h"

#include "reports/sweep/fit_approximate.h"
#include "reports/sweep/fit_exact.h"

Law law_fit(const LawSample *samples, uint32_t count)
{
    const Law exact = law_fit_exact(samples, count);
    return exact.kind == LAW_EXACT ? exact : law_fit_approximate(samples, count);
}
