/* The one stream that every engine produces and every analysis consumes.
 *
 * Each thread's events are in the order in which they happened. Across threads, an access comes
 * after the allocation of the block that it touches, and before the block is freed. What an event
 * points to is only valid while it is being delivered, except for the objects of code.h. */
#pragma once

#include "driver/program/code.h"

enum { EVENT_MAX_FRAMES = 12 };

/* One execution of a whole block. */
typedef struct {
    const BasicBlock *block;
    const uint64_t *values; /* one can be read even if it has none */
    bool taken;             /* it ended in a conditional branch, which jumped */
} Run;

typedef enum {
    EVENT_MODULE_LOAD,
    EVENT_MODULE_UNLOAD,
    EVENT_EXEC,         /* the heap and all other threads are gone */
    EVENT_THREAD_START, /* It may be left out for a thread that begins in a region. */
    EVENT_THREAD_STACK, /* once its bounds are known, and before the thread's first run */
    EVENT_THREAD_EXIT,
    EVENT_REGION_ENTER,
    EVENT_REGION_LEAVE,
    /* A signal handler or another stack takes over. Regions entered meanwhile are new ones. */
    EVENT_REGION_SUSPEND,
    EVENT_REGION_RESUME,
    EVENT_REGION_MOVE, /* Frames of a region have new stack pointers; any inside them have ended. */
    EVENT_RUNS,        /* calls and returns are the runs whose block has_sp */
    /* Instead of runs, for regular blocks, if the sink asks for neither order nor addresses. */
    EVENT_TOTAL,
    EVENT_TOTAL_CALLS, /* likewise, instead of leaving a region and entering it again */
    EVENT_SYSTEM_CALL, /* after the run that made it */
    EVENT_VDSO_CALL,   /* the last run led into the vDSO, which has now returned */
    EVENT_ALLOCATE,    /* an allocator returned; those that it called have come first */
    EVENT_RESIZE,      /* realloc was entered; its EVENT_ALLOCATE tells the outcome */
    EVENT_FREE,
    EVENT_FREE_HEAP,   /* all blocks of one of an allocator's heaps are freed */
    EVENT_FORGET_HEAP, /* such a heap is gone, and its blocks live on */
} EventKind;

typedef struct {
    const char *allocator;
    uint64_t address; /* 0 if it failed */
    uint64_t size;
    uint64_t resized; /* the block that realloc was given, or 0 */
    uint32_t frame_count;
    const uint64_t *frames; /* return addresses, innermost first */
    uint64_t heap;          /* the address of the allocator's heap that was asked for, or 0 */
} Allocation;

/* The frames outside a region, innermost first: the return address into each, and its CFA, which
 * is 0 if it is not known. */
typedef struct {
    uint32_t count;
    uint64_t addresses[EVENT_MAX_FRAMES], cfas[EVENT_MAX_FRAMES];
} Callers;

typedef struct {
    EventKind kind;
    uint32_t thread; /* from 1, in order of creation */
    union {
        const Module *module;
        struct {
            uint64_t low, high;
            /* It is only as much as the thread has used, takes the place of the last such, and may
             * lie in a module's memory. */
            bool is_seen;
        } stack;
        struct {
            uint64_t id;            /* the same in all events of one region */
            uint64_t sp;            /* the stack pointer, on entering and on resuming */
            bool is_call;           /* on entering: it counts as a call */
            const Callers *callers; /* on entering, if the sink needs them; else NULL */
        } region;
        struct {
            uint64_t region_id;
            uint64_t low, high; /* of the stack pointers that they had */
            uint64_t distance;
        } move;
        struct {
            const Run *items;
            size_t count;
        } runs;
        struct {
            const BasicBlock *block;
            uint64_t count, taken;
        } total;
        uint64_t system_call; /* its number */
        struct {
            const char *name;
            uint64_t sp, entry;
        } vdso;
        Allocation allocation;
        uint64_t address; /* of the block resized or freed, or of the heap */
    };
    bool is_pool; /* the program's own pool allocates or frees */
} Event;

typedef struct {
    /* Returns false once it wants no more: a limit has been reached. */
    bool (*deliver)(void *context, const Event *event);
    void *context;
    /* So many more runs and regions cannot reach a limit. */
    uint64_t (*headroom)(const void *context);
    bool needs_order; /* totals will not do */
    bool needs_callers;
} EventSink;
