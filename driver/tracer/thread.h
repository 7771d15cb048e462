/* What the tracer knows of one thread. Its scopes say whether it counts. */
#pragma once

#include "driver/gdb/target.h"
#include "driver/program/choice/allocator_signature.h"
#include "driver/program/event.h"
#include "driver/tracer/syscall_filter.h"

typedef enum {
    SCOPE_REGION,
    SCOPE_HANDLER,
    SCOPE_UNCOUNTED, /* The thread is followed, and the region around it is paused. */
    SCOPE_ALLOCATOR,
    SCOPE_VDSO,
    SCOPE_OTHER_STACK, /* A call runs on another stack than the enclosing scope. */
    SCOPE_NATIVE,      /* A call from an uncounted scope runs natively. */
} ScopeKind;

/* A repeated instruction that was interrupted, with the values that it began with. */
typedef struct {
    const Site *site;
    uint64_t values[INSTRUCTION_MAX_VALUES];
} UnfinishedInstruction;

/* A scope is something that a thread is inside of, until a return or an indirect jump leaves its
 * stack pointer outside low..sp. Here the stack pointer is the "level" of scopes/link_stack.h. */
typedef struct {
    ScopeKind kind;
    uint64_t low, sp;
    uint64_t return_address; /* This is set for a call that may run natively to its return. */
    bool has_breakpoint;     /* The scope has a breakpoint at its return address. */
    union {
        uint64_t region_id;
        bool is_binding; /* This uncounted scope is the dynamic linker's lookup of a symbol. */
        /* For SCOPE_OTHER_STACK, the sink was told to move the callers' frames up. */
        bool has_raised;
        struct {
            int timer_signal; /* The signal's number if a timer sent it, or else 0. */
            int64_t came_at;
            UnfinishedInstruction unfinished; /* The instruction that the signal interrupted. */
            uint32_t link_count;              /* The length of the link stack at that time. */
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

/* Returns whether the scope decides if the thread is counted. Others inherit that from outside. */
static inline bool scope_decides_mode(const Scope *scope)
{
    return scope->kind == SCOPE_REGION || scope->kind == SCOPE_HANDLER ||
           scope->kind == SCOPE_UNCOUNTED;
}

typedef enum {
    MODE_NATIVE,   /* Only hooks, and the returns of the thread's scopes, are caught. */
    MODE_COUNTED,  /* The thread is in a region. */
    MODE_FOLLOWED, /* The thread is not counted, but any jump may take it back into a region. */
} ThreadMode;

typedef struct {
    uint64_t low, high;
} SeenStack;

/* A series of one signal, each of which came soon after the one before; see local/floods.h. */
typedef struct {
    int number;
    uint32_t length;
    int64_t came_at, handled_at; /* These are the times of the last that was delivered. */
    int64_t due_at;     /* The signal that is held back is due at this time. It is 0 if none is. */
    bool is_sent_again; /* That signal has been sent again, and is on its way. */
    bool has_sent;      /* The thread itself has sent a signal since the last came. */
    /* The number of the last signal that was sent again, until that is seen to arrive. It never
     * does if it has merged with another. */
    int unseen_number;
} SignalFlood;

typedef struct {
    /* ---- The thread itself ---- */
    uint32_t id;
    Stop stop;     /* The thread's latest stop. */
    bool is_child; /* It is another process in the same memory, which GDB takes for a thread. */

    /* ---- Where it is in the program ---- */
    GArray *scopes;     /* Its Scopes, outermost first. */
    GArray *link_stack; /* Its open calls; see scopes/link_stack.h. */
    UnfinishedInstruction unfinished;
    bool follows_calls; /* The engine follows it through allocators, even outside a region. */

    bool waits_for_window;    /* It stays stopped until a window has opened or closed. */
    uint64_t passed_boundary; /* It has done that at this entry, and has not moved since. */

    /* ---- Its stacks ---- */
    uint64_t stack_low, stack_high; /* The bounds of a local thread's own stack, or 0 if unknown. */
    bool has_storage; /* The sink has been told where its thread-local variables are. */
    /* The range that a remote thread's stack pointer was seen to cover. */
    SeenStack seen_stack;
    /* Where the swapcontext that the thread is in will return. */
    struct {
        uint64_t pc, sp;
        uint64_t context; /* The ucontext_t that is being saved, or 0. It is always 0 on x86-64. */
    } switch_return;
    /* The stack pointer before a jump that switches_check_jump() has to check, or 0. */
    uint64_t jumps_from;

    /* ---- Signals ---- */
    /* The last signal that stopped the thread. */
    struct {
        int number;
        bool is_caught;
        /* It is a timer's, and came so soon that signals_leave_handler() has to see its handler. */
        bool is_flood;
        bool is_timer;
        bool has_other_stops; /* The thread has stopped for something else since. */
        int64_t came_at, resumed_at;
    } signal;
    SignalFlood flood;
    /* The program has SIGTRAP blocked, though stepcount's own traps have unblocked it. */
    bool blocks_trap;
    bool has_trap_waiting; /* A SIGTRAP was sent to the thread in that time. */

    /* ---- System calls ---- */
    struct {
        bool is_pending; /* The thread is being stepped through `made`, which passed the filter. */
        SystemCall made;
        uint64_t data[4]; /* What the code that handles the call keeps until it has ended. */
    } call;
    bool is_in_old_call;    /* It is in a system call that it began before stepcount attached. */
    uint64_t random_buffer; /* The buffer of the getrandom that the thread is in. */
    GRand *random;          /* This is NULL until the thread first needs seeded bytes. */

    /* ---- The engines' own state ---- */
    void *step_state, *fast_state;
} Thread;

ThreadMode thread_mode(const Thread *thread);
/* Returns whether the thread is in a call that is to run to its return without being stepped. */
bool thread_skips_call(const Thread *thread);
/* Returns the innermost scope that decides whether the thread counts, or NULL. */
const Scope *thread_deciding_scope(const Thread *thread);

static inline Scope *thread_scope_at(const Thread *thread, uint32_t index)
{
    return &g_array_index(thread->scopes, Scope, index);
}

/* Returns the innermost scope, or NULL. */
static inline Scope *thread_top_scope(const Thread *thread)
{
    return thread->scopes->len ? thread_scope_at(thread, thread->scopes->len - 1) : NULL;
}
