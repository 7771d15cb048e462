#include "scenario.h"

NOINLINE long share_out(long turns)
{
    long sum = 0;
#pragma omp parallel for num_threads(4) schedule(static) reduction(+ : sum)
    for (int i = 0; i < 8; i++)
        sum += spin(turns);
    return sum;
}

static NOINLINE void start_workers(void)
{
#pragma omp parallel num_threads(4)
    unchosen(5);
}

SCENARIO(loops)
{
    start_workers();
    for (int i = 0; i < 2; i++)
        CHECK(share_out(first) == 8 * first * (first + 1) / 2);
    start_workers();
}
