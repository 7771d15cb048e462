/* Knows which accesses of different threads cannot have been concurrent.
 *
 * The order in which threads' accesses arrive is coarse, and varies from run to run. So the order
 * here is the one that the program itself imposes, by creating and joining threads. Those calls cut
 * each thread into segments. Only for a thread whose creation or join is not seen does it matter
 * when its start or its exit arrives. Locks, barriers and the like impose no order here. */
#pragma once

#include "driver/program/event.h"

/* When some accesses happened. All times are read from a clock that ticks with each event. */
typedef struct {
    uint32_t thread;
    uint32_t segment;     /* The time at which the thread last began to create or join another. */
    uint32_t first, last; /* The times at which the first and the last of them arrived. */
} Period;

typedef struct ThreadOrder ThreadOrder;

ThreadOrder *thread_order_new(void);
void thread_order_free(ThreadOrder *order);

void thread_order_event(ThreadOrder *order, const Event *event);

/* Returns whether one thread is left, and all that has happened precedes its next access. */
bool thread_order_is_serial(const ThreadOrder *order);
/* Returns the period of an access that the thread makes now. */
Period thread_order_now(ThreadOrder *order, uint32_t thread);
bool thread_order_are_concurrent(const ThreadOrder *order, const Period *a, const Period *b);
