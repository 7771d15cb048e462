/* Holds a local program's threads still, in a way that they cannot notice.
 *
 * A stop interrupts the system call that a thread sleeps in. Most calls then start again by
 * themselves, but epoll_wait and a few others would fail with EINTR. GDB stops all threads at a
 * vfork, so they are held beforehand, which restarts those calls too. */
#pragma once

#include "driver/gdb/target.h"

/* Stops the threads that run freely, and with `all` those that are being stepped too. These stops
 * are not reported. Holds are counted, and the last release resumes the threads. */
void target_hold_threads(Target *target, bool all);
void target_release_threads(Target *target);
bool target_is_held(Target *target, uint32_t thread);
/* Asks a running thread to stop. It reports STOP_PAUSE, unless something else stops it first. */
void target_pause(Target *target, uint32_t thread);
/* Sets the range of code in which a hold without `all` only stops threads that are in a system
 * call. */
void target_exempt_code(Target *target, uint64_t start, uint64_t end);
/* Resumes the threads that are held, if no hold is left. */
void target_resume_held(Target *target);

/* The first of these holds the threads for a vfork, and the second releases them once it is
 * made. */
void target_expect_vfork(Target *target);
void target_end_vfork(Target *target);
