/* The one stream of events that every engine produces and every analysis consumes.
 *
 * Each thread's events are in the order in which they happened. Across threads, an access comes
 * after the allocation of the heap block that it touches, and before that block is freed. What an
 * event points to is only valid while it is being delivered, except for the objects of code.h. */
#pragma once

#include "driver/program/code.h"

enum { EVENT_MAX_FRAMES = 12 };

/* One execution of a whole basic block. */
typedef struct {
    const BasicBlock *block;
    /* Any captured operands follow the values. values[0] can be read even if there are none. */
    const uint64_t *values;
    /* Twice the basic block's id, plus one if the run ended in a conditional branch that jumped.
     * Hot loops index their tables with this, and need not read the basic block. */
    uint32_t outcome;
} Run;

static inline Run run_make(const BasicBlock *block, const uint64_t *values, bool taken)
{
    return (Run){block, values, 2 * block->id + taken};
}

static inline uint32_t run_block_id(const Run *run)
{
    return run->outcome / 2;
}

static inline bool run_is_taken(const Run *run)
{
    return run->outcome % 2;
}

/* Memory in which the values of all regular runs of an event lie, so that they can be copied in one
 * go. `first` is NULL if there is no such memory. */
typedef struct {
    const uint64_t *first;
    size_t count;
} RunWords;

/* Further runs that are like a thread's last one, but for their values: the turns of a loop that is
 * one regular basic block, without `has_sp`. */
typedef struct {
    const Run *first;
    size_t count;
    size_t stride; /* Each run takes so many words, of which the last is no value. */
} Repeats;

typedef enum {
    EVENT_MODULE_LOAD,
    EVENT_MODULE_UNLOAD,
    EVENT_EXEC,         /* The program was replaced: the heap and all other threads are gone. */
    EVENT_THREAD_START, /* This may be left out for a thread that begins in a region. */
    /* This comes once the stack's bounds are known, before the thread's first run. */
    EVENT_THREAD_STACK,
    EVENT_THREAD_EXIT,
    /* These three come only if the sink needs them. A thread calls pthread_create(); a thread has
     * been made, in any way; a thread calls pthread_join() with the pthread_t in `address`. */
    EVENT_THREAD_CREATING,
    EVENT_THREAD_CREATED,
    EVENT_THREAD_JOINING,
    EVENT_REGION_ENTER,
    EVENT_REGION_LEAVE,
    /* A signal handler or another stack takes over. Regions entered meanwhile are new ones. */
    EVENT_REGION_SUSPEND,
    EVENT_REGION_RESUME,
    EVENT_REGION_MOVE, /* Frames of a region have new stack pointers; any inside them have ended. */
    EVENT_RUNS,        /* Calls and returns are among the runs whose basic block has_sp. */
    EVENT_REPEATS,     /* If the sink takes this, it may follow EVENT_RUNS or itself directly. */
    /* This replaces the runs of a regular basic block, if the sink needs neither order nor
     * addresses. */
    EVENT_TOTAL,
    EVENT_TOTAL_CALLS, /* For such a sink, this replaces leaving a region and entering it again. */
    EVENT_SYSTEM_CALL, /* This follows the run that made the call. */
    EVENT_VDSO_CALL,   /* The last run led into the vDSO, which has now returned. */
    /* An allocator has returned. The events of any that it called have come first. */
    EVENT_ALLOCATE,
    EVENT_RESIZE, /* realloc was entered. Its EVENT_ALLOCATE tells the outcome. */
    EVENT_FREE,
    EVENT_FREE_HEAP,   /* All heap blocks in one of an allocator's heaps are freed. */
    EVENT_FORGET_HEAP, /* Such a heap is gone, but its heap blocks live on. */
    /* The thread's copy of the executable's thread-local variables has been found. This only comes
     * if the sink needs callers. */
    EVENT_THREAD_STORAGE,
    /* A window is one call, whose cost is that of all threads' regions between these two. */
    EVENT_WINDOW_OPEN,
    EVENT_WINDOW_CLOSE,
} EventKind;

typedef struct {
    const char *allocator;
    uint64_t address; /* This is 0 if the allocation failed. */
    uint64_t size;
    uint64_t resized; /* The heap block that realloc was given, or 0. */
    uint32_t frame_count;
    const uint64_t *frames; /* The return addresses, innermost first. */
    uint64_t heap;          /* The address of the allocator's heap that was asked for, or 0. */
} Allocation;

/* The frames outside a region, innermost first: the return address into each, and its CFA, which
 * is 0 if it is not known. */
typedef struct {
    uint32_t count;
    uint64_t addresses[EVENT_MAX_FRAMES], cfas[EVENT_MAX_FRAMES];
} Callers;

typedef struct {
    EventKind kind;
    uint32_t thread; /* Threads are numbered from 1, in order of creation. */
    union {
        const Module *module;
        struct {
            uint64_t low, high;
            /* The range is only what the thread was seen to use. It replaces the last such range,
             * and may lie in a module's memory. */
            bool is_seen;
        } stack;
        struct {
            const Module *module;
            uint64_t start, end;
        } storage;
        struct {
            uint64_t id;            /* This is the same in all events of one region. */
            uint64_t sp;            /* The stack pointer on entering or resuming. */
            bool is_call;           /* This entry counts as a call. */
            const Callers *callers; /* This is only set on entering, if the sink needs it. */
            bool is_midway; /* It begins inside a function, and goes on when that returns. */
        } region;
        struct {
            uint64_t region_id;
            uint64_t low, high; /* The range of the frames' old stack pointers. */
            uint64_t distance;
        } move;
        struct {
            const Run *items;
            size_t count;
            RunWords words;
        } runs;
        Repeats repeats;
        struct {
            const BasicBlock *block;
            uint64_t count, taken;
        } total;
        uint64_t system_call; /* The number of the call. */
        struct {
            const char *name;
            uint64_t sp, entry;
        } vdso;
        Allocation allocation;
        uint64_t address; /* The heap block that is resized or freed, or the heap. */
    };
    bool is_pool; /* It is the program's own pool that allocates or frees. */
} Event;

typedef struct {
    /* Returns false once the sink wants no more events, because a limit has been reached. */
    bool (*deliver)(void *context, const Event *event);
    void *context;
    /* Returns a number of further runs and regions that cannot reach a limit. */
    uint64_t (*headroom)(const void *context);
    bool needs_order; /* The sink needs every run in order, and cannot use totals. */
    bool needs_callers;
    bool needs_thread_calls;
    bool takes_repeats;
} EventSink;
