/* With other.c: functions, variables and inlining. Tests find lines by the words in comments. */
#include "inlined.h"

#include <stdio.h>
#include <stdlib.h>

int table[100] = {1};
__thread int per_thread[4096];
int other(int value);

__attribute__((noinline)) static int twin(int value)
{
    return value * table[value];
}

__attribute__((noinline)) int kernel(int value)
{
    static volatile long calls;
    calls++;
    return middle(value) + twin(value); /* calls middle */
}

extern int __kernel_alias(int value) __attribute__((alias("kernel")));

int main(int argc, char **argv)
{
    per_thread[argc] = kernel(argc);
    puts(argv[0]);
    return other(per_thread[1]) + rand();
}
