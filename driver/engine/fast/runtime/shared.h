/* The memory that stepcount shares with the program, as both sides see it.
 *
 *   ARENA_PRIVATE      a private page that tells tasks apart, and reads as zero in a forked child
 *   ARENA_CODE       the runtime, then translations and the directory's nodes
 *   ARENA_SHARED     a Shared
 *   ARENA_CONTEXTS   for each thread a ThreadContext, its ring and its counters; gs points there
 *                    while the thread runs a copy
 *
 * The addresses lie far from where the kernel puts a program's own mappings, and in a range that
 * all the sanitizers leave to the program. */
#pragma once

#include "driver/util/host_facts.h"

#define ARENA_CODE 0x550010000000
#define ARENA_PRIVATE (ARENA_CODE - 0x1000)
#define ARENA_CODE_SIZE 0x10000000
#define ARENA_SHARED (ARENA_CODE + ARENA_CODE_SIZE)
#define ARENA_CONTEXTS (ARENA_SHARED + 0x200000)

/* Offsets in the page at ARENA_PRIVATE. */
#define PRIVATE_PID 0
/* GDB keeps a breakpoint here. It takes that out while the child of a vfork has the memory. */
#define PRIVATE_BREAKPOINT 4
/* Not 0 once there is a task that shares both the memory and the thread pointer of another. */
#define PRIVATE_HAS_SHARED_TLS 5
/* Not 0 once the program has a seccomp filter, which may forbid the runtime's system calls. */
#define PRIVATE_HAS_SECCOMP 6
#define PRIVATE_CONTEXTS_END 8

/* Offsets in a context, for assembly. */
#define CONTEXT_FLAGS 128
#define CONTEXT_PC 136
#define CONTEXT_REASON 144
#define CONTEXT_DESTINATION 152
#define CONTEXT_SELF 160
#define CONTEXT_OWNER 168
#define CONTEXT_TAG_ADDRESS 176
#define CONTEXT_TAG 184
#define CONTEXT_ENTRIES_AND_EXITS 192
#define CONTEXT_DEFERRED_PC 200
#define CONTEXT_DEFERRED_SP 208
#define CONTEXT_DEFERRED_EXIT 216
#define CONTEXT_PROGRAM_GS 224
#define CONTEXT_STACK_LOW 232
#define CONTEXT_STACK_HIGH 240
#define CONTEXT_NATIVE_PC 248
#define CONTEXT_RING 0x10000 /* the runtime's stack grows down from here */
#define CONTEXT_COUNTERS 0x200000
#define CONTEXT_SIZE 0x600000

/* Why translated code calls the runtime. */
#define REASON_MISS 0  /* it has no translation at hand */
#define REASON_LEAVE 1 /* a transfer has left the innermost scope */
#define REASON_HOOK 2
#define REASON_FULL 3 /* the ring's segment is */
#define REASON_SYSTEM_CALL 4
#define REASON_SECTION 5 /* A restartable sequence begins, which a full segment would abort. */

/* How far before the return address that a trampoline pushes it keeps its hook's address. */
#define TRAMPOLINE_HOOK 27
/* Where runtime_hook keeps the program's state, from that return address. */
#define HOOK_RAX (-8)
#define HOOK_RCX (-16)
#define HOOK_R11 (-24)
#define HOOK_FLAGS (-32)
#define HOOK_CONTEXT (-40)
#define HOOK_LAST (-48)
#define HOOK_GS (-56)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "driver/tracer/syscall_filter.h"

/* How code runs. The first two have translations. */
typedef enum {
    FAST_COUNTED,
    FAST_FOLLOWED, /* followed, and not counted */
    FAST_NATIVE,
    FAST_UNKNOWN, /* only stepcount has the scopes further out */
} FastMode;

/* The directory maps a topic and an address to a value, which is never 0. The topic of a
 * translation is its flavor. */
enum {
    TOPIC_HOOK = FAST_FOLLOWED + 1,
    TOPIC_UNWIND,
    TOPIC_BYPASS, /* The address at which a hooked function runs on natively, past its jump. */
};

typedef struct {
    uint64_t address, value;
    uint32_t topic;
    uint32_t next; /* from ARENA_CODE */
} DirectoryNode;

typedef union {
    uint64_t bits;
    struct {
        uint32_t pad;        /* where indirect jumps land, from ARENA_CODE */
        uint8_t entry, body; /* before and after the call of its hook, from the pad */
        bool is_system_call;
    } translation;
    struct {
        bool enters : 1, is_call : 1, allocates : 1, releases : 1, stores : 1, copies : 1;
        bool is_vdso : 1, binds : 1, is_wrapper : 1, is_stack_call : 1, is_stack_jump : 1;
        SyscallWrapper wrapper;
    } hook;
    struct {
        int32_t offset;
        int32_t saved_fp : 24;
        uint32_t kind : 7; /* these three are an UnwindRule's */
        uint32_t is_known : 1;
    } unwind;
} DirectoryValue;

/* A record is a header and up to 30 words. A ring's segment is full once the cursor's second byte
 * is zero, which can be tested without touching the flags; the next starts SEGMENT_START on. */
enum {
    RECORD_MAX_WORDS = 31,
    RECORD_WORDS = 31,       /* the bits of a tag that give its length */
    RECORD_SPECIAL = 1 << 5, /* its words are not the values of a run */
    RECORD_TAKEN = 1 << 6,
    RECORD_RUNTIME = 1 << 7, /* its id is one of those below, and not a block's */
    RECORD_ID_SHIFT = 8,
    SEGMENT_SIZE = 0x10000,
    SEGMENT_START = 0x100,
    SEGMENTS = 16,
    COUNTERS = (CONTEXT_SIZE - CONTEXT_COUNTERS) / sizeof(uint64_t),
    CALL_ARGUMENTS = 6,
    CALL_FRAMES = 12,
};

typedef struct {
    uint32_t tag;
    /* The epoch when it was begun, or 0 if its order among other threads' records is of no account.
     * It is written first, so a stamp at the cursor means that a record is under way. */
    uint32_t stamp;
} RecordHeader;

enum {
    RECORD_ENTER,
    RECORD_CALL,
    RECORD_VDSO,
    RECORD_BINDING,
    RECORD_OTHER_STACK,
    RECORD_PADDING,
    RECORD_LEAVE
};

typedef struct {
    RecordHeader header;
    uint64_t sp, pc;
    union {
        struct {
            uint64_t arguments[CALL_ARGUMENTS], frames[CALL_FRAMES];
        } call;
        struct {
            uint64_t cfas[CALL_FRAMES], frames[CALL_FRAMES];
        } enter; /* if callers are wanted */
        uint64_t vdso_returns_to;
        struct {
            uint64_t result, stored;
        } leave;
    };
} RuntimeRecord;

/* The runtime's copy of a Scope. */
typedef struct {
    uint64_t low, sp;
    uint64_t stores_at; /* where an allocator puts its result, or 0 */
    uint8_t mode;
    bool has_deciding_scope; /* it is, or is inside, a region or a handler */
    bool allocates;
    bool copies; /* the allocator returns a string */
} RuntimeScope;

enum { MAX_RUNTIME_SCOPES = 32, CACHE_LINE = 64 };

typedef struct {
    /* The program's state while the runtime runs; the registers are also where translations spill.
     */
    uint64_t registers[16];
    uint64_t flags; /* as lahf and seto leave them in ax */
    uint64_t pc, reason, destination;

    /* A thread is the owner if it has this fs base, and this tag (its id) at that address, since
     * thread pointers are used again. */
    uint64_t self, owner, tag_address, tag;

    /* When only totals are wanted, a region lingers after its function has returned: if the next
     * call is at the same pc and sp, the two are only counted here. Odd while it lingers. */
    uint64_t entries_and_exits;
    uint64_t deferred_pc, deferred_sp;
    uint64_t deferred_exit; /* minus the stack pointer after that return; 0 inside other scopes */

    uint64_t program_gs; /* what gs would be without stepcount */
    uint64_t stack_low, stack_high;
    uint64_t native_pc; /* where runtime_restore_gs leads */

    uint64_t fs_base, system_call;
    uint64_t rseq_cs_address;   /* where the thread last armed a restartable sequence */
    uint64_t not_sp, minus_low; /* of the innermost watch, ready to be added to rsp */
    uint64_t cursor;
    uint32_t depth;
    RuntimeScope scopes[MAX_RUNTIME_SCOPES]; /* the first stands for what is outside them all */

    _Alignas(CACHE_LINE) uint64_t read; /* how far stepcount has followed the cursor */
    uint64_t request_address;
    uint32_t request; /* the topic that it needs, plus one */
    uint32_t waiting; /* a futex */
} ThreadContext;

enum { JUMP_TABLE_SIZE = 1 << 16, DIRECTORY_BUCKETS = 1 << 16 };

typedef struct {
    uint64_t jump_tables[FAST_FOLLOWED + 1][JUMP_TABLE_SIZE]; /* by an address's low bits: a pad */
    uint32_t directory[DIRECTORY_BUCKETS];
    SyscallFilter filter;
    /* Odd. Each heap event takes the next even number as its stamp. */
    _Alignas(CACHE_LINE) uint32_t epoch;
    _Alignas(CACHE_LINE) uint32_t is_asleep; /* stepcount wants to be rung when there is work */
    uint32_t wakeups;                        /* a futex */
    /* A robust mutex: the kernel marks its first word if stepcount dies. */
    _Alignas(uint64_t) uint32_t host_lock[16];
    uint32_t is_released;
    bool wants_totals, wants_callers;
    /* Changing gs is slow, so a thread whose own is 0 keeps ours, unless the program may look. */
    bool always_restores_gs;
    uint64_t headroom; /* so many unread words cannot reach a limit that ends the program */
} SharedState;

#define SHARED_CHECK(member, offset) _Static_assert(offsetof(ThreadContext, member) == (offset), "")
SHARED_CHECK(flags, CONTEXT_FLAGS);
SHARED_CHECK(pc, CONTEXT_PC);
SHARED_CHECK(reason, CONTEXT_REASON);
SHARED_CHECK(destination, CONTEXT_DESTINATION);
SHARED_CHECK(self, CONTEXT_SELF);
SHARED_CHECK(owner, CONTEXT_OWNER);
SHARED_CHECK(tag_address, CONTEXT_TAG_ADDRESS);
SHARED_CHECK(tag, CONTEXT_TAG);
SHARED_CHECK(program_gs, CONTEXT_PROGRAM_GS);
SHARED_CHECK(stack_low, CONTEXT_STACK_LOW);
SHARED_CHECK(stack_high, CONTEXT_STACK_HIGH);
SHARED_CHECK(native_pc, CONTEXT_NATIVE_PC);
SHARED_CHECK(entries_and_exits, CONTEXT_ENTRIES_AND_EXITS);
SHARED_CHECK(deferred_pc, CONTEXT_DEFERRED_PC);
SHARED_CHECK(deferred_sp, CONTEXT_DEFERRED_SP);
SHARED_CHECK(deferred_exit, CONTEXT_DEFERRED_EXIT);
_Static_assert(sizeof(SharedState) <= ARENA_CONTEXTS - ARENA_SHARED, "");

/* The runtime can call nothing outside itself. */
#define SHARED_INLINE static inline __attribute__((always_inline))
#define SHARED_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SHARED_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SHARED_SWAP(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)

SHARED_INLINE uint32_t directory_bucket(uint32_t topic, uint64_t address)
{
    return (uint32_t)(address + (address >> 16) * 31 + topic) % DIRECTORY_BUCKETS;
}

/* `code` is where the caller has ARENA_CODE. */
SHARED_INLINE DirectoryNode *directory_node(const SharedState *shared, uint8_t *code,
                                            uint32_t topic, uint64_t address)
{
    for (uint32_t at = SHARED_LOAD(shared->directory[directory_bucket(topic, address)]); at;) {
        DirectoryNode *node = (DirectoryNode *)(void *)(code + at);
        if (node->address == address && node->topic == topic)
            return node;
        at = node->next;
    }
    return NULL;
}

/* These calls make or end threads, or change what a context holds, and so are always stepped. */
SHARED_INLINE bool call_changes_threads(uint64_t number)
{
    return number == SYS_clone || number == SYS_clone3 || number == SYS_fork ||
           number == SYS_vfork || number == SYS_execve || number == SYS_execveat ||
           number == SYS_exit || number == SYS_rt_sigreturn || number == SYS_arch_prctl;
}

SHARED_INLINE bool ring_is_full(uint64_t cursor)
{
    return cursor % SEGMENT_SIZE < SEGMENT_START;
}

SHARED_INLINE uint64_t ring_next_segment(uint64_t context, uint64_t cursor)
{
    const uint64_t ring = context + CONTEXT_RING;
    return ring + (cursor - ring) / SEGMENT_SIZE % SEGMENTS * SEGMENT_SIZE + SEGMENT_START;
}

/* In bytes, gaps included. */
SHARED_INLINE uint64_t ring_unread(uint64_t cursor, uint64_t read)
{
    return (cursor - read) % ((uint64_t)SEGMENTS * SEGMENT_SIZE);
}

SHARED_INLINE void context_load_bounds(ThreadContext *context)
{
    context->not_sp = ~context->scopes[context->depth].sp;
    context->minus_low = -context->scopes[context->depth].low;
    context->deferred_exit =
        context->depth == 1 && context->deferred_pc ? -(context->deferred_sp + 8) : 0;
}

#endif
