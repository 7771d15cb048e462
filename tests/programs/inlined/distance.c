/* Clang gives this square root the position of the host's store, if it must set errno. */
#include <math.h>

volatile double x = 3, y = 4, sink;

static double distance(double a, double b)
{
    return sqrt(a * a + b * b);
}

int main(void)
{
    sink = distance(x, y);
    return 0;
}
