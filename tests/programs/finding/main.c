/* With fir.c, which may be a library. */
#include "work.h"

#include <stdio.h>

void fir_low(void);
void fir_high(void);

FUNCTION static void helper(void)
{
    MULTIPLY(8);
}

FUNCTION void unused(void)
{
    MULTIPLY(16);
}

static inline __attribute__((always_inline)) void melted(void)
{
    MULTIPLY(32);
}

FUNCTION void host(void)
{
    melted();
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        fir_low();
    fir_high();
    helper();
    host();
    return puts("finished") < 0;
}
