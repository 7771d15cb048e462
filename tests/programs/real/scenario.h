/* The programs here hold several scenarios each, and are run as PROGRAM SCENARIO [NUMBER]...
 * They check what they can see themselves, and print "ok" if all was as it would be untraced.
 */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *name;
    void (*run)(long first, long second, long third);
} Scenario;

#define SCENARIO(name)                                                                             \
    static void run_##name(long, long, long);                                                      \
    __attribute__((used, section("scenarios"))) static const Scenario entry_##name = {#name,       \
                                                                                      run_##name}; \
    static void run_##name(long first, long second, long third)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define NOINLINE __attribute__((noinline, noclone))

__attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition);
/* Prints "ok" and exits with 0. */
__attribute__((noreturn)) void succeed(void);
/* Appends a shell assignment to the file `facts`, for numbers that vary from run to run. */
void fact(const char *name, long value);
pthread_t start_thread(void *(*routine)(void *), long argument);
void *join_thread(pthread_t thread);
void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags);
/* Waits until a thread of this process sleeps in a system call. */
void await_system_call(pid_t task, long number);

/* kernels.s */
long spin(long turns);
long unchosen(long turns);
long tiny(long value);
long around(void (*callback)(long), long argument);
long system_call(long first, long second, long third, long fourth, long number);
void fill(long *block, long words);
long drain(const long *block, long words);

#ifdef __cplusplus
}
#endif
