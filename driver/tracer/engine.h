/* What an engine must do, and what the trace does for it.
 *
 * The trace owns the program, finds the places of interest in it (hooks), and keeps for each thread
 * the scopes that say whether it counts. An engine only moves threads, and reports what they ran.
 */
#pragma once

#include "driver/program/choice/allocators.h"
#include "driver/program/image/image.h"
#include "driver/tracer/syscalls/filter.h"
#include "driver/tracer/trace.h"

#define GENERAL_REGISTERS (REGISTER_BIT(TARGET_PC + 1) - 1)

/* An address at which something begins. */
typedef struct {
    uint64_t address;
    /* For engines to catch. */
    bool enters;  /* a region */
    bool is_call; /* entering here counts as a call */
    const Allocator *allocator;
    const Wrapper *wrapper; /* of a system call that the trace may have to see */
    /* For the trace, which has a breakpoint there. */
    bool is_loader;
    bool is_program_entry;
    bool is_resolver;
    bool spawns;                    /* vfork and its like */
    bool reads_clock, reads_random; /* until the first time */
    bool checks_leaks;              /* LeakSanitizer goes on to trace the program itself. */
    bool exits;                     /* the C library's exit, in a program with that sanitizer */
    bool starts_thread;             /* new threads begin here, in a run of the whole program */
    /* Only of interest in a thread that is followed. */
    bool switches; /* to another stack */
    bool yields;   /* A goroutine gives way to Go's scheduler. */
    bool preempts; /* Go's handler has made a goroutine call this, which is not counted. */
    bool binds;    /* A PLT entry leads here until the dynamic linker has bound its symbol. */
} Hook;

/* Whether every thread that comes there has to stop for the trace. */
static inline bool hook_needs_stop(const Hook *hook)
{
    return hook->is_loader || hook->is_program_entry || hook->is_resolver || hook->spawns ||
           hook->reads_clock || hook->reads_random || hook->checks_leaks || hook->exits ||
           hook->switches || hook->yields || hook->preempts;
}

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
} Unfinished;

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
            Unfinished unfinished; /* what it interrupted */
            uint32_t link_count;   /* likewise */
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
static inline bool scope_rules(const Scope *scope)
{
    return scope->kind == SCOPE_REGION || scope->kind == SCOPE_HANDLER ||
           scope->kind == SCOPE_UNCOUNTED;
}

typedef enum {
    MODE_NATIVE,   /* only hooks, and the returns of its scopes, are of interest */
    MODE_COUNTED,  /* in a region */
    MODE_FOLLOWED, /* not counted, but it may come back into a region by any jump */
} Mode;

/* A run of one signal, each of which came soon after the one before. */
typedef struct {
    int number;
    uint32_t length;
    int64_t came_at, handled_at; /* of the last that was delivered */
    int64_t due_at;              /* for the one that is held back, or 0 */
    bool is_sent_again;          /* That one is on its way. */
    bool has_sent;               /* The thread itself has sent a signal since the last came. */
} Flood;

typedef struct {
    uint32_t id;
    Stop stop;      /* its latest */
    GArray *scopes; /* Scope, outermost first */
    GArray *links;
    uint64_t stack_low, stack_high;
    struct {
        uint64_t low, high;
    } seen_stack; /* instead, on a remote target */
    Unfinished unfinished;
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
    Flood flood;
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

/* Where a return or an indirect jump has led. */
typedef struct {
    uint64_t pc, sp, result;
    /* What an allocator has stored, or the size of the string that it has copied. NULL if that can
     * still be read. */
    const uint64_t *stored;
} Landing;

typedef enum {
    CHANGE_SECCOMP, /* The program is installing a filter. */
    CHANGE_TWINS,   /* It is making a task that has both its memory and its thread pointer. */
} ProgramChange;

struct Engine {
    const char *name;
    void (*free)(Engine *engine);
    /* From now on, catch threads that reach the hook. Comes again when the hook changes. */
    void (*arm)(Engine *engine, const Hook *hook);
    /* Accounts for what a thread did up to a stop. True if it is to be moved on. */
    bool (*settle)(Engine *engine, Thread *thread, const Stop *stop);
    void (*advance)(Engine *engine, Thread *thread);
    /* The thread is gone, or its program has been replaced. */
    void (*retire)(Engine *engine, Thread *thread);
    /* Comes after each stop, and when it is woken. Reports what running threads have done, all of
     * it if `wholly`, and returns how many milliseconds it can wait. */
    int (*serve)(Engine *engine, bool wholly);

    /* The rest is for an engine that follows threads without stopping them, and else NULL. */
    bool follows_unseen; /* it is doing so */
    int wake_fd;         /* can be read when it wants to serve */
    /* The thread stands at a new program's first instruction, and can be made to run ours. */
    void (*start)(Engine *engine, Thread *thread);
    /* Sees each stop first, and may change it. False if it will repeat the stop later. */
    bool (*accept)(Engine *engine, Thread *thread, Stop *stop);
    /* The code in a range means something else now, or is gone. */
    void (*forget)(Engine *engine, uint64_t start, uint64_t end, bool is_gone);
    /* Comes before the module is hooked. */
    void (*load)(Engine *engine, const Module *module);
    /* Comes before `thread` makes the change. */
    void (*adapt)(Engine *engine, const Thread *thread, ProgramChange change);
    /* The address of code that has changed without forget(), or 0. */
    uint64_t (*find_stale)(Engine *engine);
    /* Lets running threads go native. */
    void (*release)(Engine *engine);
};

/* The call of vfork or posix_spawn whose child is to be followed next. */
typedef struct {
    GPid task;         /* that makes it, or 0 */
    int64_t deadline;  /* for the child to turn up, as the call may fail; 0 once it has */
    uint64_t loops[2]; /* where the child is made to wait, or 0 */
    GArray *waiting;   /* Stop: of the threads whose turn is to come */
} Spawning;

/* A signal's action as the kernel takes it. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} SignalAction;

/* When the program first read something that differs from run to run. */
typedef struct {
    bool has_happened, was_in_region;
    uint64_t regions; /* that had been entered by then */
} FirstRead;

struct Trace {
    const TraceOptions *options;
    TraceResult *result;
    const EventSink *sink;
    Code *code;
    const Convention *convention;
    Target *target;
    Image *image;
    Module *linker; /* glibc's dynamic linker, or NULL */
    Engine *engine;
    GHashTable *hooks;      /* address → Hook */
    GHashTable *threads;    /* id → Thread */
    GPtrArray *parked;      /* the scopes of stacks that were switched away from */
    uint64_t first_sp;      /* where the program stood at the start */
    uint64_t regions;       /* entered so far */
    uint64_t quiet_signals; /* bit n-1: signal n does not stop a thread */
    int wake_fd;      /* can be read when there is an interrupt, or the engine wants to serve */
    bool needs_order; /* the sink does; may become true before a hook is armed */
    Spawning spawning;
    CallFilter *filter, own_filter; /* The engine may keep it where the program can read it. */
    SignalAction trap_action;       /* the program's own for SIGTRAP */
    FirstRead first_reads[VARIATION_COUNT];
    uint64_t limit_excess; /* by which RLIMIT_AS is higher than the program has set it */
    bool has_goroutines;
    bool counts_binding;    /* Lookups are counted. */
    bool has_twins;         /* See CHANGE_TWINS. */
    GArray *sharers;        /* GPid: the live children in the same memory, for which GDB lifts its
                               breakpoints */
    bool is_exiting;        /* See Hook.exits. */
    const Thread *alone;    /* See trace_run_alone(). */
    GArray *put_off;        /* Stop: those of the other threads in that time */
    bool has_checked_code;  /* as the program exits */
    bool has_early_threads; /* It made threads before the counting of the whole program began. */
    bool is_detached;
    bool is_letting_go; /* GDB is to detach as soon as all threads are still. */
    bool whole_program;
    bool satisfied; /* the sink wants no more */
    bool released;  /* and the program has been let go */
    struct {
        int signal;
        uint64_t pc;
    } last_signal;
};

void trace_emit(Trace *trace, const Event *event);
/* Tells the user something about the counts, once however often it is said. */
void trace_note(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks the counts as cut short, unless they are already, or the sink has all that it wants. */
void trace_cut_short(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Keeps all other threads from running more than the steps that they have begun; NULL ends that. */
void trace_run_alone(Trace *trace, const Thread *thread);
/* Stops counting for good, and has GDB detach. */
void trace_let_go(Trace *trace);
bool trace_is_in_region(const Trace *trace); /* whether any thread is */

/* signals.c: those that return false have left the thread to its next stop. */

/* Comes first at a stop for a signal, and signals_quieten() once the stop is settled. */
bool signals_receive(Trace *trace, Thread *thread, int number);
void signals_quieten(Trace *trace, Thread *thread);
/* Undoes the quieting, which is only safe while no thread is followed. */
void signals_hear_all(Trace *trace);
/* For a thread that is about to call rt_sigreturn. */
bool signals_leave_handler(Trace *trace, const Thread *thread);

/* children.c */

/* For a thread that has just entered a function that makes a child in its own memory. False if its
 * stop will be repeated. */
bool children_expect(Trace *trace, const Thread *thread);
void children_take_fork(Trace *trace, const Thread *thread, GPid pid); /* resumes the thread */
void children_take_free(void *data, Child child);                      /* `data` is the Trace */
/* Comes before the clone that makes one of Trace.sharers. */
void children_expect_sharer(Trace *trace);
/* Comes after each stop. True if it should come again soon. */
bool children_tend(Trace *trace);

/* resolvers.c */

bool resolvers_run(Trace *trace, const Thread *thread, uint64_t address, uint64_t *variant);
/* Tells the choice of other ifuncs that pick the same variant, as memcpy and memmove do. */
void resolvers_find_sharers(Trace *trace, const Thread *thread, Choice *choice, const Module *home,
                            const Function *resolver, uint64_t variant);

/* hooks.c */

const Hook *hooks_find(const Trace *trace, uint64_t address);
Hook *hooks_at(Trace *trace, uint64_t address); /* made if there is none */
/* That of the function with this symbol, or NULL if the module has no such function. */
Hook *hooks_at_symbol(Trace *trace, const Module *module, const char *symbol);
/* Sets or clears one of the flags for which the trace keeps a breakpoint. */
void hooks_watch(Trace *trace, const Hook *hook, bool *flag, bool on);
/* A forked program is past its entry, and has run its ifunc resolvers. So may a remote one be. */
void hooks_start_program(Trace *trace, Thread *thread, bool is_forked);
void hooks_end_program(Trace *trace);
/* Finds the modules that came and went, and hooks the new ones. */
void hooks_refresh(Trace *trace, const Thread *thread);
/* Does the trace's own business at the address where a thread stands. */
bool hooks_attend(Trace *trace, const Thread *thread);
/* To be called before a thread makes a system call that may create another, which starts at `pc`.
 */
void hooks_expect_thread(Trace *trace, uint64_t pc);

/* scope.c */

Mode thread_mode(const Thread *thread);
Scope *thread_top_scope(const Thread *thread); /* NULL if none */
/* Whether it is in a call that is to run to its return without being stepped. */
bool thread_skips_call(const Thread *thread);
void scope_enter_region(Trace *trace, Thread *thread, uint64_t sp, bool is_call,
                        const Callers *callers);
void scope_enter_allocator(Trace *trace, Thread *thread, const Scope *call);
void scope_enter_vdso(Trace *trace, Thread *thread, uint64_t pc, uint64_t sp, uint64_t returns_to);
/* `sp` points to the signal's context, and `low` is the base of the alternate stack or 0. */
void scope_enter_handler(Trace *trace, Thread *thread, uint64_t sp, uint64_t low);
/* The thread is not counted until a transfer leaves its stack pointer above `sp`. */
void scope_enter_uncounted(Trace *trace, Thread *thread, uint64_t sp);
/* The same until the dynamic linker jumps to the symbol, with the stack pointer at `sp` again. */
void scope_enter_binding(Trace *trace, Thread *thread, uint64_t sp);
/* For a thread that was stepped through a call. Lookups take thousands of steps otherwise. */
void scope_note_call(const Trace *trace, Thread *thread, const Site *call, uint64_t sp);
/* For a thread about to make a call from `sp`. It does nothing if that is within the top scope. */
void scope_enter_other_stack(Trace *trace, Thread *thread, uint64_t sp);
/* The frames from `low` up to `high`, in the suspended `scopes`, now lie `distance` further up. */
void scope_move_stack(Trace *trace, const Thread *thread, GArray *scopes, uint64_t low,
                      uint64_t high, uint64_t distance);
/* Marks the run as incomplete, since a region has gone to `pc` on a stack where it is not followed.
 */
void scope_report_lost(Trace *trace, uint64_t pc);
/* Ends the scopes that a transfer has left. */
void scope_unwind(Trace *trace, Thread *thread, const Landing *landing);
void scope_leave_all(Trace *trace, Thread *thread);
/* Sends an EVENT_REGION event for the region that the thread counts in, if it does. */
void scope_signal_region(Trace *trace, const Thread *thread, EventKind kind, uint64_t sp);

/* stacks.c */

/* Tells the sink where a thread's stack is, once. `pointer` is its thread pointer. */
void stacks_find(Trace *trace, Thread *thread, GPid task, uint64_t sp, uint64_t pointer);
/* A remote target's stack is what its pointer has been seen to cover. The thread is about to use
 * it from `sp` down to `lowest`. With `callers`, it may be another stack than before. */
void stacks_see(Trace *trace, Thread *thread, uint64_t sp, uint64_t lowest, const Callers *callers);
bool stacks_have_seen(const Thread *thread, uint64_t sp);

/* links.c */

typedef struct {
    uint64_t level, return_address;
} Entrance;

GArray *links_new(void);
/* For a thread at a function's first instruction, whose registers hold links_needs(). */
Entrance links_enter(Trace *trace, Thread *thread, const Registers *registers);
RegisterSet links_needs(const Trace *trace);
/* The level after a call, a return or an indirect jump at `from`, or a return unseen (NULL). */
uint64_t links_follow(const Trace *trace, Thread *thread, const Site *from, uint64_t pc,
                      uint64_t sp);
/* Adds the return addresses of the calls that were stepped, where unwinding fell short of them:
 * much of the C library has no tables on Arm and RISC-V. */
void links_extend(const Thread *thread, Callers *callers);
/* The level where a thread goes on without having left a frame, as after a signal. */
uint64_t links_level(const Trace *trace, Thread *thread, uint64_t sp);
/* The level that the plain return of a function leaves. */
static inline uint64_t links_after_return(const Trace *trace, uint64_t level)
{
    return level + MAX(trace->convention->entry_depth, 1);
}

/* arrival.c: these read the registers of a stopped thread, and fail if it is dying. */

/* After a return or an indirect jump at `from`, which has led to that level. */
bool arrival_transfer(Trace *trace, Thread *thread, const Site *from, uint64_t level);
/* The same where it was not seen. */
bool arrival_resumption(Trace *trace, Thread *thread);
bool arrival_from_handler(Trace *trace, Thread *thread); /* after rt_sigreturn */
/* Begins whatever begins where the thread stands. May be repeated. */
bool arrival_begin(Trace *trace, Thread *thread);
bool arrival_find_stack(Trace *trace, Thread *thread);
