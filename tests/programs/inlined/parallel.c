/* Two threads share each loop. */
#include "../finding/work.h"

FUNCTION void kernel(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 6; i++)
        MULTIPLY(1);
}

static inline __attribute__((always_inline)) void melted(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 6; i++)
        MULTIPLY(10);
}

FUNCTION void host(void)
{
    melted();
    MULTIPLY(100);
}

int main(void)
{
#pragma omp parallel num_threads(2)
    MULTIPLY(1000);
    kernel();
    host();
    return 0;
}
