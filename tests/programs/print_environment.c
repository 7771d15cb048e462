/* Prints the variables that its arguments name. */
#include <stdio.h>
#include <stdlib.h>

static volatile int calls;

__attribute__((noinline)) void kernel(void)
{
    calls++;
}

int main(int argc, char **argv)
{
    kernel();
    for (int i = 1; i < argc; i++)
        printf("%s=%s\n", argv[i], getenv(argv[i]) ? getenv(argv[i]) : "(unset)");
    return 0;
}
