#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, CODE_SIZE = 16, RW = PROT_READ | PROT_WRITE, RX = PROT_READ | PROT_EXEC };

typedef long Function(long);
Function count_up, count_down, patched, beside_patched, self_changing; /* templates.s */

static long run(Function *function, long argument)
{
    return around((void (*)(long))function, argument);
}

static void use_plugins(long rounds)
{
    Function *previous = NULL;
    for (long i = 0; i < 2 * rounds; i++) {
        void *library = dlopen(i % 2 ? "$ORIGIN/down.so" : "$ORIGIN/up.so", RTLD_NOW);
        CHECK(library);
        Function *plugin = dlsym(library, "plugin");
        CHECK(!previous || plugin == previous);
        CHECK(run(plugin, 10) == (i % 2 ? -10 : 10));
        CHECK(dlclose(library) == 0);
        previous = plugin;
    }
}

SCENARIO(plugins)
{
    use_plugins(first);
}

static volatile bool is_over;

static void *keep_spinning(void *unused)
{
    long calls = 0;
    for (; !calls || !is_over; calls++)
        CHECK(spin(10) == 55);
    return (void *)calls;
}

SCENARIO(plugins_among_threads)
{
    const pthread_t thread = start_thread(keep_spinning, 0);
    use_plugins(first);
    is_over = true;
    fact("calls", (long)join_thread(thread));
}

static Function *resolve(void)
{
    return count_down;
}

long dispatched(long turns) __attribute__((ifunc("resolve")));

SCENARIO(ifunc)
{
    CHECK(dispatched(10) == -10);
    count_up(10);
}

char from[1000], to[1000];

SCENARIO(memcpy)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (long i = 0; i < 3; i++)
        copy(to, from, first);
}

static void *map(void *address, int protection)
{
    void *page = mmap(address, PAGE, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    CHECK(page != MAP_FAILED);
    return page;
}

static void *code;
static void (*install)(Function *template);

static void write_in_place(Function *template)
{
    memcpy(code, template, CODE_SIZE);
}

static void flip(Function *template)
{
    CHECK(mprotect(code, PAGE, RW) == 0);
    write_in_place(template);
    CHECK(mprotect(code, PAGE, RX) == 0);
}

static void map_again(Function *template)
{
    CHECK(munmap(code, PAGE) == 0);
    map(code, RW);
    flip(template);
}

static void *alias;

static void write_through_alias(Function *template)
{
    memcpy(alias, template, CODE_SIZE);
}

static void alternate(long rounds)
{
    for (long i = 0; i < 2 * rounds; i++) {
        install(i % 2 ? count_down : count_up);
        CHECK(run(code, 10) == (i % 2 ? -10 : 10));
    }
}

/* The code changes between regions, and then inside one. */
static void rewrite(void *page, void (*method)(Function *), long rounds)
{
    code = page;
    install = method;
    alternate(rounds);
    around(alternate, rounds);
}

SCENARIO(in_place)
{
    rewrite(map(NULL, RW | RX), write_in_place, first);
}

SCENARIO(flip)
{
    rewrite(map(NULL, RX), flip, first);
}

SCENARIO(map_again)
{
    rewrite(map(NULL, RX), map_again, first);
}

SCENARIO(alias)
{
    const int file = memfd_create("code", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    alias = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
    rewrite(mmap(NULL, PAGE, RX, MAP_SHARED, file, 0), write_through_alias, first);
}

SCENARIO(patch)
{
    CHECK(run(patched, 10) == 10);
    rewrite(patched, flip, first);
}

/* The copy is made as a tool for hot patching would, with whatever is in the page at the time. */
static void map_copy_over(Function *template)
{
    char page[PAGE];
    memcpy(page, code, PAGE);
    memcpy(page, template, CODE_SIZE);
    const int file = memfd_create("copy", 0);
    CHECK(write(file, page, PAGE) == PAGE);
    CHECK(mmap(code, PAGE, RX, MAP_PRIVATE | MAP_FIXED, file, 0) == code && close(file) == 0);
}

static void write_through_proc(Function *template)
{
    const int file = open("/proc/self/mem", O_RDWR);
    CHECK(pwrite(file, template, CODE_SIZE, (off_t)code) == CODE_SIZE && close(file) == 0);
}

static void write_after_bare_call(Function *template)
{
    CHECK(syscall(SYS_mprotect, code, PAGE, RW | RX) == 0);
    write_in_place(template);
}

SCENARIO(replace)
{
    void (*const methods[])(Function *) = {map_copy_over, write_through_proc,
                                           write_after_bare_call};
    CHECK(run(patched, 10) == 10);
    rewrite(patched, methods[second], first);
}

/* As a program that moves its code to huge pages does. */
SCENARIO(copy_back)
{
    void *copy = map(NULL, RW);
    CHECK(run(patched, 10) == 10);
    memcpy(copy, patched, PAGE);
    CHECK(mprotect(copy, PAGE, RX) == 0);
    CHECK(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, patched) == patched);
    CHECK(run(patched, 10) == 10);
}

/* Nothing shows this call, which is made by no function of the C library. */
SCENARIO(change_unseen)
{
    CHECK(run(patched, 10) == 10);
    CHECK(system_call((long)patched, PAGE, RW | RX, 0, SYS_mprotect) == 0);
    code = patched;
    write_in_place(count_down);
    run(patched, 10);
}

SCENARIO(change_before_first_run)
{
    CHECK(run(patched, 10) == 10);
    CHECK(system_call((long)patched, PAGE, RW | RX, 0, SYS_mprotect) == 0);
    code = beside_patched;
    write_in_place(count_down);
    CHECK(run(beside_patched, 10) == -10);
}

SCENARIO(lazy_plugin)
{
    char path[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path - sizeof "/lazy.so");
    strcpy((char *)memrchr(path, '/', (size_t)length), "/lazy.so");
    void *library = dlopen(path, RTLD_LAZY);
    CHECK(library && run(dlsym(library, "twice"), 21) == 42);
}

SCENARIO(self_changing)
{
    code = map(NULL, RW | RX);
    write_in_place(self_changing);
    for (long i = 1; i <= 3; i++)
        CHECK(run(code, i) == i);
}
