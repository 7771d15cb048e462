#include "driver/analysis/access_models/thread_order.h"

#include "driver/util/array_slot.h"

enum {
    /* This bounds the chains of creators and joiners that are followed. */
    MAX_CHAIN = 64,
    /* A pthread_t points just above its thread's stack, past the thread-local variables. */
    HANDLE_BELOW = 1 << 10,
    HANDLE_ABOVE = 64 << 10,
};

/* A thread or a time of 0 stands for none. */
typedef struct {
    uint32_t segment;
    uint32_t creator, joiner;
    uint32_t created, joined, exited;
    uint64_t stack_top; /* This is 0 until it is known. */
} OrderedThread;

/* A call of pthread_create() or pthread_join() whose other thread is not known yet. */
typedef struct {
    uint32_t thread, time;
    uint64_t handle;
} PendingCall;

struct ThreadOrder {
    uint32_t clock;
    GArray *threads; /* The OrderedThreads, by id. */
    GArray *open;    /* The ids of the threads that are alive, or still wait to be joined. */
    GArray *creates, *joins; /* The PendingCalls, the oldest first. */
};

ThreadOrder *thread_order_new(void)
{
    ThreadOrder *order = g_new(ThreadOrder, 1);
    *order = (ThreadOrder){1, g_array_new(FALSE, TRUE, sizeof(OrderedThread)),
                           g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                           g_array_new(FALSE, FALSE, sizeof(PendingCall)),
                           g_array_new(FALSE, FALSE, sizeof(PendingCall))};
    return order;
}

void thread_order_free(ThreadOrder *order)
{
    g_array_unref(order->threads);
    g_array_unref(order->open);
    g_array_unref(order->creates);
    g_array_unref(order->joins);
    g_free(order);
}

static OrderedThread *thread_at(const ThreadOrder *order, uint32_t id)
{
    return &g_array_index(order->threads, OrderedThread, id);
}

static OrderedThread *find_or_add(ThreadOrder *order, uint32_t id)
{
    OrderedThread *thread = ARRAY_SLOT(order->threads, OrderedThread, id);
    if (!thread->created) {
        thread->created = thread->segment = order->clock;
        g_array_append_val(order->open, id);
    }
    return thread;
}

/* A thread makes one call at a time, so its earlier one has failed or has found no thread. */
static void forget_call(GArray *calls, uint32_t thread)
{
    for (uint32_t i = calls->len; i-- > 0;)
        if (g_array_index(calls, PendingCall, i).thread == thread)
            g_array_remove_index(calls, i);
}

static void begin_call(ThreadOrder *order, GArray *calls, uint32_t thread, uint64_t handle)
{
    forget_call(order->creates, thread);
    forget_call(order->joins, thread);
    thread_at(order, thread)->segment = order->clock;
    g_array_append_vals(calls, &(PendingCall){thread, order->clock, handle}, 1);
}

static void find_creator(ThreadOrder *order, OrderedThread *thread)
{
    if (order->creates->len == 0)
        return;
    const PendingCall *call = &g_array_index(order->creates, PendingCall, 0);
    thread->creator = call->thread;
    thread->created = call->time;
    g_array_remove_index(order->creates, 0);
}

/* Stacks are used again, so the joined thread is the newest that had the stack before the call. */
static OrderedThread *find_joined(const ThreadOrder *order, const PendingCall *call)
{
    for (uint32_t i = order->open->len; i-- > 0;) {
        const uint32_t id = g_array_index(order->open, uint32_t, i);
        OrderedThread *thread = thread_at(order, id);
        if (id != call->thread && !thread->joiner && thread->created < call->time &&
            thread->stack_top &&
            call->handle + HANDLE_BELOW - thread->stack_top < HANDLE_BELOW + HANDLE_ABOVE)
            return thread;
    }
    return NULL;
}

static void match_joins(ThreadOrder *order)
{
    for (uint32_t i = order->joins->len; i-- > 0;) {
        const PendingCall *call = &g_array_index(order->joins, PendingCall, i);
        OrderedThread *thread = find_joined(order, call);
        if (thread) {
            thread->joiner = call->thread;
            thread->joined = call->time;
            g_array_remove_index(order->joins, i);
        }
    }
}

/* No join will be seen for a thread that has no creator or no stack. */
static void close_ended(ThreadOrder *order)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < order->open->len; i++) {
        const uint32_t id = g_array_index(order->open, uint32_t, i);
        const OrderedThread *thread = thread_at(order, id);
        if (!thread->exited || (!thread->joiner && thread->creator && thread->stack_top))
            g_array_index(order->open, uint32_t, kept++) = id;
    }
    g_array_set_size(order->open, kept);
}

void thread_order_event(ThreadOrder *order, const Event *event)
{
    const EventKind kind = event->kind;
    if (kind != EVENT_THREAD_CREATING && kind != EVENT_THREAD_CREATED &&
        kind != EVENT_THREAD_JOINING && kind != EVENT_THREAD_STACK && kind != EVENT_THREAD_EXIT)
        return;
    order->clock++;
    OrderedThread *thread = find_or_add(order, event->thread);
    if (kind == EVENT_THREAD_CREATING) {
        begin_call(order, order->creates, event->thread, 0);
    } else if (kind == EVENT_THREAD_JOINING) {
        begin_call(order, order->joins, event->thread, event->address);
    } else if (kind == EVENT_THREAD_CREATED) {
        find_creator(order, thread);
    } else if (kind == EVENT_THREAD_EXIT) {
        thread->exited = order->clock;
    } else if (!thread->stack_top || event->stack.is_seen) {
        thread->stack_top = event->stack.high;
    }
    match_joins(order);
    close_ended(order);
}

bool thread_order_is_serial(const ThreadOrder *order)
{
    return order->open->len <= 1 && order->creates->len == 0;
}

Period thread_order_now(ThreadOrder *order, uint32_t thread)
{
    return (Period){thread, find_or_add(order, thread)->segment, order->clock, order->clock};
}

/* Returns whether a segment of a thread leads to `later`, directly or by creating threads. */
static bool leads_to(const ThreadOrder *order, uint32_t id, uint32_t segment, const Period *later)
{
    uint32_t descendant = later->thread, time = later->segment;
    for (int i = 0; i < MAX_CHAIN && descendant && descendant != id; i++) {
        const OrderedThread *thread = thread_at(order, descendant);
        descendant = thread->creator;
        time = thread->created - 1;
    }
    return descendant == id && segment <= time;
}

static bool precedes(const ThreadOrder *order, const Period *a, const Period *b)
{
    const OrderedThread *first = thread_at(order, a->thread), *second = thread_at(order, b->thread);
    if ((!second->creator && a->last < second->created) ||
        (!first->joiner && first->exited && first->exited <= b->first))
        return true;
    uint32_t id = a->thread, segment = a->segment;
    for (int i = 0; i < MAX_CHAIN && id; i++) {
        if (leads_to(order, id, segment, b))
            return true;
        segment = thread_at(order, id)->joined;
        id = thread_at(order, id)->joiner;
    }
    return false;
}

bool thread_order_are_concurrent(const ThreadOrder *order, const Period *a, const Period *b)
{
    return a->thread != b->thread && !precedes(order, a, b) && !precedes(order, b, a);
}
