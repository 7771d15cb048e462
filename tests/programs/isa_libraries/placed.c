/* Reads the clock, and then prints where its stack and its name are. */
#include <stdio.h>
#include <time.h>

__attribute__((noipa)) int report(void)
{
    return 0;
}

int main(int argc, char **argv)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%p %p\n", (void *)&now, (void *)argv[0]);
    return report();
}
