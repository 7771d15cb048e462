/* Each function multiplies a number of times that tells it from the others. */
#include "work.h"

FUNCTION static void helper(void)
{
    MULTIPLY(1);
}

FUNCTION void fir_low(void)
{
    MULTIPLY(2);
}

FUNCTION void fir_high(void)
{
    MULTIPLY(4);
    helper();
}
