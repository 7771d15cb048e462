/* What the tracer knows of one thread, above all the scopes that say whether it counts. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/program/choice/allocators.h"
#include "driver/program/event.h"
#include "driver/tracer/syscall_filter.h"

typedef enum {
    SCOPE_REGION,
    SCOPE_HANDLER,
    SCOPE_UNCOUNTED, /* The thread is followed, and the region around it is paused. */
    SCOPE_ALLOCATOR,
    SCOPE_VDSO,
    SCOPE_OTHER_STACK, /* A call that is made on another stack than the scope around it has. */
    SCOPE_NATIVE,      /* A call from an uncounted scope, which need not be stepped. */
} ScopeKind;

/* A repeated instruction that was interrupted, with the values that it began with. */
typedef struct {
    const Site *site;
    uint64_t values[INSTRUCTION_MAX_VALUES];
} UnfinishedInstruction;

/* Something that a thread is inside of, until a return or an indirect jump leaves its stack pointer
 * outside low..sp. Here the stack pointer is the "level" of links.c. */
typedef struct {
    ScopeKind kind;
    uint64_t low, sp;
    uint64_t return_address; /* of an allocator or the vDSO */
    bool has_breakpoint;     /* there */
    union {
        uint64_t region_id;
        bool is_binding; /* of an uncounted scope */
        bool has_raised; /* For another stack, the sink has been told to raise the frames. */
        struct {
            int timer_signal; /* 0 for any other */
            int64_t came_at;
            UnfinishedInstruction unfinished; /* what it interrupted */
            uint32_t link_count;              /* likewise */
        } handler;
        struct {
            const char *name;
            uint64_t entry;
        } vdso;
        struct {
            const Allocator *allocator;
            uint64_t arguments[ALLOCATOR_ARGUMENTS];
            uint64_t frames[EVENT_MAX_FRAMES];
            uint32_t frame_count;
        } call;
    };
} Scope;

/* Whether it decides if the thread counts. */
static inline bool scope_decides_mode(const Scope *scope)
{
    return scope->kind == SCOPE_REGION || scope->kind == SCOPE_HANDLER ||
           scope->kind == SCOPE_UNCOUNTED;
}

typedef enum {
    MODE_NATIVE,   /* only hooks, and the returns of its scopes, are of interest */
    MODE_COUNTED,  /* in a region */
    MODE_FOLLOWED, /* not counted, but it may come back into a region by any jump */
} ThreadMode;

/* A run of one signal, each of which came soon after the one before. */
typedef struct {
    int number;
    uint32_t length;
    int64_t came_at, handled_at; /* of the last that was delivered */
    int64_t due_at;              /* for the one that is held back, or 0 */
    bool is_sent_again;          /* That one is on its way. */
    bool has_sent;               /* The thread itself has sent a signal since the last came. */
} SignalFlood;

typedef struct {
    uint32_t id;
    Stop stop;      /* its latest */
    GArray *scopes; /* Scope, outermost first */
    GArray *link_stack;
    uint64_t stack_low, stack_high;
    struct {
        uint64_t low, high;
    } seen_stack; /* instead, on a remote target */
    UnfinishedInstruction unfinished;
    struct {
        uint64_t pc, sp;
        uint64_t context; /* that it saves, until it has switched; 0 on x86-64 */
    } switch_return;      /* where the swapcontext that it is in will return */
    uint64_t jumps_from;  /* See switches_check_jump(): the stack pointer before that jump, or 0. */
    struct {
        int number;
        bool is_caught;
        bool is_flood; /* so its handler is followed, for signals_leave_handler() */
        bool is_timer;
        bool has_other_stops; /* since */
        int64_t came_at, resumed_at;
    } signal; /* the last that stopped it */
    SignalFlood flood;
    struct {
        bool is_pending; /* It is being stepped through `made`, which the filter has passed. */
        SystemCall made;
        uint64_t data[4]; /* what an argument pointed to before the call */
    } call;
    /* The program has SIGTRAP blocked, though stepcount's own traps have unblocked it. */
    bool blocks_trap;
    bool has_trap_waiting; /* A SIGTRAP was sent to it in that time. */
    bool is_child; /* It is another process in the same memory, which GDB takes for a thread. */
    uint64_t random_buffer; /* of the getrandom that it is in */
    GRand *random;          /* or NULL, until it first needs seeded bytes */
    bool follows_calls;     /* it is followed in an allocator, even outside a region */
    void *step_state, *fast_state;
} Thread;

ThreadMode thread_mode(const Thread *thread);
Scope *thread_top_scope(const Thread *thread); /* NULL if none */
/* Whether it is in a call that is to run to its return without being stepped. */
bool thread_skips_call(const Thread *thread);
/* Returns the innermost scope that decides whether the thread counts, or NULL. */
const Scope *thread_deciding_scope(const Thread *thread);

static inline Scope *thread_scope_at(const Thread *thread, uint32_t index)
{
    return &g_array_index(thread->scopes, Scope, index);
}
