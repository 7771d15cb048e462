/* Programs that change stacks by themselves. */
#include "scenario.h"

#include <setjmp.h>

/* stacks.s */
void switch_stacks(void **save, void *load);
long call_on_stack(long argument, long (*function)(long), void *top);

enum { STACK_WORDS = 8192 };

static void *scheduler, *coroutine;

NOINLINE void take_turns(void)
{
    for (int i = 0; i < 3; i++) {
        spin(10);
        switch_stacks(&coroutine, scheduler);
    }
}

static void coroutine_main(void)
{
    take_turns();
    switch_stacks(&coroutine, scheduler);
}

/* The coroutine's stack is an array on the scheduler's if `first` is set. */
SCENARIO(coroutine)
{
    void *local[STACK_WORDS];
    void **stack = first ? local : malloc(sizeof local);
    stack[STACK_WORDS - 2] = coroutine_main;
    coroutine = &stack[STACK_WORDS - 2 - 6];
    for (int i = 0; i < 4; i++) {
        switch_stacks(&scheduler, coroutine);
        unchosen(10);
    }
}

NOINLINE long borrow_stack(long top)
{
    const long sum = call_on_stack(10, spin, (void *)top);
    return sum + tiny(0);
}

static long borrow_higher_stack(long top)
{
    return borrow_stack(top) + unchosen(10);
}

/* Calls are made on a lower stack, and then on a higher one. */
SCENARIO(borrow)
{
    static _Alignas(16) long stacks[2][STACK_WORDS];
    CHECK(borrow_stack((long)(stacks + 1)) == 56);
    unchosen(10);
    CHECK(call_on_stack((long)(stacks + 2), borrow_higher_stack, stacks + 1) == 56 + 55);
}

static jmp_buf outside, inside;

NOINLINE long leave_and_return(long unused)
{
    if (!_setjmp(inside))
        _longjmp(outside, 1);
    spin(10);
    succeed();
}

SCENARIO(jumps)
{
    static _Alignas(16) long stack[STACK_WORDS];
    if (!_setjmp(outside))
        call_on_stack(0, leave_and_return, stack + STACK_WORDS);
    _longjmp(inside, 1);
}

static long wait_for_jump(long top)
{
    if (!_setjmp(outside))
        call_on_stack(0, leave_and_return, (void *)top);
    unchosen(10);
    _longjmp(inside, 1);
}

/* The region jumps to a small stack just above its own if `first` is set, and else just below. */
SCENARIO(neighbours)
{
    static _Alignas(16) long stacks[2][1024];
    call_on_stack((long)(stacks + 2 - first), wait_for_jump, stacks + 1 + first);
}

/* The region's stack is an array on the thread's own, above the frame that it jumps to. */
SCENARIO(array)
{
    _Alignas(16) long stack[STACK_WORDS];
    call_on_stack((long)(stack + STACK_WORDS), wait_for_jump, stack + STACK_WORDS / 2);
}

NOINLINE long jump_within(long unused)
{
    if (!_setjmp(inside))
        _longjmp(inside, 1);
    return spin(10);
}

SCENARIO(within)
{
    static _Alignas(16) long stack[STACK_WORDS];
    call_on_stack(0, jump_within, stack + STACK_WORDS);
    unchosen(10);
}
