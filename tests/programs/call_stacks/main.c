/* Allocations from one place and at one stack pointer, whose call stacks differ further out.
 * Usage: call_stacks [LIBRARY...] */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

typedef void *Maker(uintptr_t sp);

/* See makers.s. */
Maker at_stack_pointer, through_another_frame;

static void *make(void)
{
    return malloc(8);
}

#define CALLER(name)                                                                               \
    static void *name(uintptr_t sp)                                                                \
    {                                                                                              \
        return make();                                                                             \
    }
CALLER(a)
CALLER(b)
CALLER(c)
CALLER(d)
CALLER(e)
CALLER(f)

static void call_each(Maker *const *makers)
{
    const uintptr_t sp = (uintptr_t)__builtin_frame_address(0) - 1024;
    for (; *makers; makers++)
        (*makers)(sp);
}

static void other_callers(void)
{
    call_each((Maker *[]){a, b, a, b, c, d, e, f, a, f, NULL});
}

static void other_frame_pointer(void)
{
    call_each((Maker *[]){through_another_frame, at_stack_pointer, NULL});
}

static void in_library(Maker *maker)
{
    maker(0);
}

int main(int argc, char **argv)
{
    other_callers();
    other_frame_pointer();
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        in_library((Maker *)dlsym(library, "plain"));
        dlclose(library);
    }
    return 0;
}
