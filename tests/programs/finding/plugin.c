/* A library that takes the place of fir.c's, and runs code as it is loaded. */
#include "work.h"

FUNCTION void fir_low(void)
{
    MULTIPLY(64);
}

__attribute__((constructor)) static void prepare(void)
{
    MULTIPLY(128);
}
