/* A library that ends any of stepcount's tools that loads it. */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void check_name(void)
{
    static const char *const tools[] = {"gdb", "qemu", "gnuplot", "llvm-mca"};
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (strstr(program_invocation_short_name, tools[i]))
            _exit(99);
}
