/* GCC at -O3 gives `shape` a copy for its constant argument, and moves its rare branch apart. */
#include "work.h"

FUNCTION __attribute__((cold)) static void rare(void)
{
    MULTIPLY(100);
}

FUNCTION static void shape(int turns, int odd)
{
    for (int i = 0; i < turns; i++)
        MULTIPLY(1);
    if (odd) {
        rare();
        MULTIPLY(10);
    }
}

int main(int argc, char **argv)
{
    shape(3, argc == 1);
    shape(3, argc == 2);
    return 0;
}
