/* A Linux program under qemu-user, whose threads the interpreter runs in turns.
 *
 * QEMU's GDB server cannot hold several threads, so it is only used at the start. From then on each
 * of QEMU's threads is "parked" in a signal handler of stepcount's, with its signal frame in memory
 * that stepcount shares. For a "handover", stepcount writes registers into that frame and lets the
 * handler return. The thread executes a system call or another instruction, then an undefined one,
 * and so is parked again. The program's own signals arrive in the same way, and are delivered to it
 * by signals.h. */
#pragma once

#include <signal.h>

#include "driver/qemu/emulator.h"
#include "driver/qemu/user/abi.h"
#include "driver/util/spinning.h"

/* Each thread has an area of the shared memory, with these parts after its Mailbox. */
enum {
    AREA_BITS = 14,
    AREA_SIZE = 1 << AREA_BITS,
    AREA_SCRATCH = 256, /* The arguments of stepcount's own system calls point here. */
    AREA_SPARE_FRAME = 4352,
    AREA_STACK = 9728, /* This is the alternate stack, on which QEMU puts the signal frame. */
};

/* A thread of a 32-bit program only uses the low halves. */
typedef struct {
    uint64_t is_parked;
    uint64_t frame,
        link;            /* The handler's stack pointer, and the address that it could return to. */
    uint64_t wakeup;     /* The address of the word that the thread sets when it parks. */
    uint64_t sleeps_if;  /* A parked thread sleeps if this is 1, and otherwise spins. */
    uint64_t futex_call; /* The number of that system call. */
    uint64_t is_listening; /* See handover_listen(). */
} Mailbox;

typedef struct {
    Cpu cpu;
    uint32_t id;
    GPid task;
    uint64_t area;
    bool is_away;   /* A handover is under way. */
    uint64_t slot;  /* The address of the code of the last handover. */
    CallKind call;  /* The last system call that the program began. */
    bool may_write; /* That call may write to memory. */
    bool has_ended;
    uint64_t interpreted_us;
    uint32_t blocks_since_poll; /* The engine looks for signals after so much work. */

    uint64_t blocked;
    uint64_t blocked_in_call; /* This replaces `blocked` during calls such as sigsuspend. */
    bool has_mask_in_call;
    GuestStack alternate_stack;
    bool holds_sigill; /* A SIGILL was sent while the thread had it blocked. */
    int signal;        /* This signal has come, and is yet to be delivered. It is 0 if none has. */
    uint8_t siginfo[SIGINFO_SIZE];
    /* This signal came while the thread was listening, and is to be the next. */
    int heard;
    uint8_t heard_info[SIGINFO_SIZE];
    bool is_listening;
    bool is_timed; /* The last signal that was delivered came from a timer. */
} GuestThread;

typedef struct {
    Emulator emulator;
    GPtrArray *threads;
    GuestThread *current; /* The thread that is being interpreted. */
    bool is_released;     /* QEMU runs the program by itself, or runs another program. */
    int fatal_signal;

    /* ---- The shared memory: slots of code, and then the threads' areas ---- */
    uint8_t *shared;
    uint64_t shared_address;
    size_t shared_size;
    GHashTable *slots; /* GBytes of code → address */
    size_t slot_bytes;
    GQueue free_areas;
    uint64_t handler;  /* The address of the code that parks a thread. */
    uint64_t restorer; /* QEMU's own code for returning from a handler. */
    ContextLayout layout;
    SpinHistory spinning;

    /* ---- The program's memory ---- */
    int memory_file, maps_file;
    uint64_t guest_base;   /* QEMU has the program's address 0 here. */
    GArray *host_mappings; /* These two are NULL until they are needed. */
    GArray *guest_mappings;
    bool has_forked;
    bool caches_shared; /* A page that another process may change has been copied. */

    GuestAction actions[NSIG];

    /* ---- See cpu_time.h ---- */
    bool has_cpu_timer;
    int64_t turn_began;
    uint64_t interpreted_us;
} UserProcess;

static inline uint64_t signal_set(int number)
{
    return UINT64_C(1) << (number - 1);
}
