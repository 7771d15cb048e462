/* Programs whose counts could differ from run to run. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>

extern char **environ;

static void check_file(const char *path, const void *expected, size_t size)
{
    static char bytes[1 << 18];
    FILE *file = fopen(path, "r");
    CHECK(fread(bytes, 1, sizeof bytes, file) == size && memcmp(bytes, expected, size) == 0);
}

/* Tells where its stack and its name are, and checks what the kernel says of them. */
SCENARIO(addresses)
{
    char **end = environ;
    while (*end)
        end++;
    check_file("/proc/self/cmdline", program_invocation_name,
               (size_t)(*environ - program_invocation_name));
    check_file("/proc/self/environ", *environ, (size_t)(strchr(end[-1], 0) + 1 - *environ));
    CHECK(strcmp((char *)getauxval(AT_PLATFORM), "x86_64") == 0);
    fact("stack", (long)&end);
    fact("name", (long)program_invocation_name);
    spin(1);
}

static uint32_t words[3];

static void draw(long is_bare)
{
    CHECK((is_bare ? system_call((long)words, sizeof words, 0, 0, SYS_getrandom)
                   : getrandom(words, sizeof words, 0)) == sizeof words);
}

SCENARIO(random)
{
    fact("given", *(uint32_t *)getauxval(AT_RANDOM));
    for (long is_bare = 0; is_bare <= 1; is_bare++) {
        draw(is_bare);
        fact("outside", words[2]);
        around(draw, is_bare);
        fact("inside", words[2]);
    }
}

static void read_source(long which)
{
    struct timespec now;
    free(malloc(1));
    if (which == 1)
        CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    else if (which == 2)
        CHECK(getrandom(&now, sizeof now, 0) == sizeof now);
    else if (which == 3)
        CHECK(syscall(SYS_getrandom, &now, sizeof now, 0) == sizeof now);
    else if (which == 4)
        CHECK(read(open("/dev/urandom", O_RDONLY), &now, sizeof now) == sizeof now);
    else if (which == 5)
        __builtin_ia32_rdtsc();
}

/* Reads one source before the region, one in it, and one after it. */
SCENARIO(sources)
{
    read_source(first);
    around(read_source, second);
    read_source(third);
}

static void *pause_for_ever(void *unused)
{
    for (;;)
        pause();
}

SCENARIO(last_moment_thread)
{
    start_thread(pause_for_ever, 0);
    _exit(0);
}
