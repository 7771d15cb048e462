/* A Target is the live program under GDB. This header has its state and the kinds of its stops. The
 * other headers of this folder move threads, and give access to registers, memory and breakpoints.
 *
 * Any call on a thread can fail, because the thread may be killed at any moment. The caller then
 * leaves the thread to its next stop: it does no more with it, and target_wait() will report that
 * stop, the thread's exit, or the error. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/machines.h"

typedef struct Target Target;

typedef enum {
    STOP_NONE,      /* The wait ended with nothing to report. */
    STOP_REACHED,   /* All the steps were made, or a breakpoint was reached. */
    STOP_SIGNAL,    /* The signal is delivered when the thread is resumed. */
    STOP_EXEC,      /* The thread is at the start of a new program. All breakpoints are gone. */
    STOP_ATTACH,    /* The thread was running before stepcount came; see local/attaching.h. */
    STOP_PAUSE,     /* See target_pause(). */
    STOP_LINKING,   /* See target_watch_linking(). */
    STOP_RANDOM,    /* A getrandom begins or ends; see target_watch_random(). */
    STOP_FORK,      /* The child will run, without breakpoints, once the thread is resumed. */
    STOP_INTERRUPT, /* We have asked for the stop. Only a backend sees this kind. */
    STOP_THREAD_START,
    STOP_THREAD_EXIT,
    STOP_EXIT,
} StopKind;

typedef struct {
    StopKind kind;
    uint32_t thread;
    int signal;
    Child child;
    bool is_return; /* The getrandom of a STOP_RANDOM has returned. */
    bool took_trap; /* The breakpoint has used up a SIGTRAP that was blocked and pending. */
} Stop;

const Launch *target_launch(const Target *target);
const Machine *target_machine(const Target *target);
/* Returns whether the program is firmware, with no Linux beneath it. */
bool target_is_bare(const Target *target);
/* Returns whether the program has ever had more than one thread. */
bool target_has_threads(const Target *target);
/* Returns 0 if the program is not a process on this machine. */
GPid target_pid(const Target *target);
/* Returns the kernel's id of a local thread, or 0 on failure. */
GPid target_task(Target *target, uint32_t thread);

/* Has target_wait() report a stop once more, after those that are waiting. */
void target_repeat_stop(Target *target, const Stop *stop);
/* Makes target_wait() fail with this message. */
void target_fail(Target *target, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Returns whether the thread has a stop of that kind that target_wait() has not reported yet. */
bool target_has_stop(const Target *target, uint32_t thread, StopKind kind);
bool target_has_stops(const Target *target);
bool target_is_detached(const Target *target);
bool target_has_exited(const Target *target);
/* Resumes a thread in the same way as the last time. */
void target_resume_again(Target *target, uint32_t thread);
/* Returns whether the thread was last resumed for steps. */
bool target_was_stepped(Target *target, uint32_t thread);
/* Returns whether every thread is stopped, and target_wait() has no stop left to report. */
bool target_is_still(const Target *target);
/* Returns whether tracing has made a system call fail with EINTR, which the host could not undo. */
bool target_has_failed_call(const Target *target);
