#include "scenario.h"

#include <csetjmp>
#include <initializer_list>
#include <sys/syscall.h>
#include <ucontext.h>

extern "C" {
/* tails.s */
void *tail_to_malloc(size_t size);
void tail_to(void (*callback)(long), long argument);
}

namespace
{

jmp_buf escape;
int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed = tiny(destroyed);
    }
};

void jump(long)
{
    spin(10);
    longjmp(escape, 1);
}

void jump_and_land(long)
{
    if (!setjmp(escape))
        around(jump, 0);
    spin(10);
}

void hurl(long value)
{
    const Guard guard;
    throw value;
}

void hurl_and_catch(long value)
{
    try {
        around(hurl, value);
    } catch (long caught) {
        CHECK(caught == value);
        spin(10);
    }
}

/* The first exception makes the unwinder set itself up, which is slow to step. */
void warm_up()
{
    try {
        throw 0;
    } catch (int) {
    }
}

/* The C library sets up its own use of the unwinder when a thread first exits or is cancelled. */
void warm_up_threads()
{
    join_thread(start_thread([](void *) -> void * { pthread_exit(nullptr); }, 0));
}

void leave_program(long status)
{
    atexit([] { spin(10); });
    puts("ok");
    exit(status);
}

void leave_thread(long result)
{
    const Guard guard;
    pthread_exit((void *)result);
}

volatile pid_t victim;
volatile long turns;

void sleep_forever(long)
{
    const Guard guard;
    victim = gettid();
    for (;;)
        pause();
}

NOINLINE void turn_forever(long)
{
    for (;;)
        turns = turns + 1;
}

ucontext_t contexts[3];

void prepare(int index, void (*routine)(), ucontext_t *link)
{
    getcontext(&contexts[index]);
    contexts[index].uc_stack = {malloc(1 << 16), 0, 1 << 16};
    contexts[index].uc_link = link;
    makecontext(&contexts[index], routine, 0);
}

void yield_between_spins(long index)
{
    spin(10);
    swapcontext(&contexts[index], &contexts[0]);
    spin(10);
}

void resume(long index)
{
    swapcontext(&contexts[0], &contexts[index]);
    unchosen(5);
}

} // namespace

SCENARIO(tail_calls)
{
    long *block = (long *)tail_to_malloc(24);
    unchosen(5);
    fill(block, 3);
    if (!setjmp(escape))
        tail_to(jump, 0);
}

SCENARIO(jump_out)
{
    for (volatile long i = 0; i < first; i = i + 1) {
        if (!setjmp(escape))
            around(jump, 0);
        unchosen(5);
    }
}

SCENARIO(jump_inside)
{
    around(jump_and_land, 0);
}

SCENARIO(catch_outside)
{
    warm_up();
    for (long i = 0; i < first; i++) {
        try {
            around(hurl, i);
        } catch (long caught) {
            CHECK(caught == i);
            unchosen(5);
        }
    }
    CHECK(destroyed == first);
}

SCENARIO(catch_inside)
{
    warm_up();
    for (long i = 0; i < first; i++)
        around(hurl_and_catch, i);
    CHECK(destroyed == first);
}

SCENARIO(exit)
{
    around(leave_program, first);
}

SCENARIO(pthread_exit)
{
    warm_up_threads();
    const auto routine = [](void *) -> void * {
        struct Outer {
            ~Outer()
            {
                destroyed += unchosen(1);
            }
        } outer;
        return (void *)around(leave_thread, 7);
    };
    CHECK(join_thread(start_thread(routine, 0)) == (void *)7 && destroyed == 2);
}

SCENARIO(cancel_sleeping)
{
    warm_up_threads();
    const auto routine = [](void *) -> void * {
        const Guard guard;
        return (void *)around(sleep_forever, 0);
    };
    const pthread_t thread = start_thread(routine, 0);
    while (!victim)
        usleep(1000);
    await_system_call(victim, SYS_pause);
    pthread_cancel(thread);
    CHECK(join_thread(thread) == PTHREAD_CANCELED && destroyed == 2);
}

SCENARIO(cancel_running)
{
    warm_up_threads();
    const auto routine = [](void *) -> void * {
        const Guard guard;
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
        return (void *)around(turn_forever, 0);
    };
    long total = 0;
    for (long i = 0; i < first; i++) {
        turns = 0;
        const pthread_t thread = start_thread(routine, 0);
        while (turns < 10)
            usleep(1000);
        pthread_cancel(thread);
        CHECK(join_thread(thread) == PTHREAD_CANCELED && destroyed == i + 1);
        total += turns;
    }
    fact("turns", total);
}

SCENARIO(coroutines)
{
    for (long i = 0; i < first; i++) {
        prepare(
            1, [] { around(yield_between_spins, 1); }, &contexts[0]);
        prepare(
            2, [] { around(yield_between_spins, 2); }, &contexts[0]);
        for (long index : {1, 2, 2, 1})
            resume(index);
    }
}

/* The region's stack is left for one that ends, and so links back to it. */
SCENARIO(switch_away)
{
    prepare(
        1, [] { tiny(unchosen(5)); }, &contexts[0]);
    around(
        [](long) {
            swapcontext(&contexts[0], &contexts[1]);
            spin(10);
        },
        0);
}

SCENARIO(migrate)
{
    prepare(
        1, [] { around(yield_between_spins, 1); }, &contexts[0]);
    resume(1);
    const auto routine = [](void *) -> void * {
        resume(1);
        return nullptr;
    };
    join_thread(start_thread(routine, 0));
}
