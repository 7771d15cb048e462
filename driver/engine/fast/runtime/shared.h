/* The layout of the arena: the memory that stepcount shares with the program, as both sides see it.
 *
 *   ARENA_PRIVATE    a page that is not shared; it tells tasks apart, and is zero in a forked child
 *   ARENA_CODE       the runtime, then translations and the directory's nodes
 *   ARENA_SHARED     the SharedState
 *   ARENA_CONTEXTS   for each thread a ThreadContext, its ring and its counters; the thread's gs
 *                    points there while it runs a translation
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
/* GDB keeps a breakpoint on this byte. It takes its breakpoints out while the child of a vfork has
 * the memory, so the byte tells the runtime whether such a child may be running. */
#define PRIVATE_BREAKPOINT 4
/* This flag is set once some task shares both the memory and the thread pointer of another. */
#define PRIVATE_HAS_SHARED_TLS 5
/* This flag is set once the program has a seccomp filter, which may forbid the runtime's calls. */
#define PRIVATE_HAS_SECCOMP 6
#define PRIVATE_CONTEXTS_END 8

/* The offset of `host_lock` in the SharedState, and the bit that says that stepcount has died. */
#define SHARED_HOST_LOCK 0x180000
#define HOST_HAS_DIED 0x40000000

/* Offsets in a ThreadContext, for assembly code. */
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
#define CONTEXT_DEPTH 312
#define CONTEXT_RING 0x10000   /* The runtime's stack grows down from here. */
#define CONTEXT_WALKS 0x1c0000 /* See walk_cache.h. */
#define CONTEXT_COUNTERS 0x200000
#define CONTEXT_SIZE 0x600000

/* Why translated code calls the runtime. */
#define REASON_MISS 0  /* The next translation is not linked, or not in the jump table. */
#define REASON_LEAVE 1 /* A jump or return has left the innermost scope. */
#define REASON_HOOK 2
#define REASON_FULL 3 /* The ring's current segment is full. */
#define REASON_SYSTEM_CALL 4
#define REASON_SECTION 5 /* A restartable sequence begins, which a full segment would abort. */

/* A trampoline keeps its hook's address this many bytes before the return address that it
 * pushes. */
#define TRAMPOLINE_HOOK 27
/* runtime_hook saves the program's state at these offsets from that return address. */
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
#include "driver/util/spinning.h"

/* The runtime's counterpart of ThreadMode. The first two modes have translations. */
typedef enum {
    FAST_COUNTED,
    FAST_FOLLOWED, /* The thread is followed, but not counted. */
    FAST_NATIVE,
    FAST_UNKNOWN, /* Only stepcount knows the scopes further out, so the thread has to trap. */
} FastMode;

/* The directory is a hash table that stepcount writes and the runtime reads. It maps a topic and an
 * address to a DirectoryValue, which is never 0. The topic of a translation is its FastMode. */
enum {
    TOPIC_HOOK = FAST_FOLLOWED + 1,
    TOPIC_UNWIND,
    TOPIC_BYPASS, /* The value is where a hooked function runs on natively, past its patch. */
};

typedef struct {
    uint64_t address, value;
    uint32_t topic;
    uint32_t next; /* The offset of the bucket's next node from ARENA_CODE, or 0. */
} DirectoryNode;

typedef union {
    uint64_t bits;
    struct {
        uint32_t pad;        /* The offset from ARENA_CODE at which indirect jumps land. */
        uint8_t entry, body; /* The offsets from `pad` before and after the call of the hook. */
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
        uint32_t kind : 7; /* The three fields up to here are those of an UnwindRule. */
        uint32_t is_known : 1;
    } unwind;
} DirectoryValue;

/* A record is a header and up to 30 words. A ring is made of segments, and a segment is full once
 * the cursor's second byte is zero, which can be tested without touching the flags. The next
 * segment's records begin SEGMENT_START bytes into it. */
enum {
    RECORD_MAX_WORDS = 31,
    RECORD_WORDS = 31,       /* These bits of a tag give the record's length in words. */
    RECORD_SPECIAL = 1 << 5, /* The record's words are not simply the values of a Run. */
    RECORD_TAKEN = 1 << 6,
    RECORD_RUNTIME = 1 << 7, /* The runtime wrote it, and its id is not a basic block's. */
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
    /* The stamp is the epoch in which the record was begun, or 0 if its order among other threads'
     * records does not matter. It is written first, so a stamp at the cursor means that a record is
     * unfinished. */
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
        } enter; /* This part is only written if callers are wanted. */
        uint64_t vdso_returns_to;
        struct {
            uint64_t result, stored;
        } leave;
    };
} RuntimeRecord;

/* The runtime's counterpart of a Scope. */
typedef struct {
    uint64_t low, sp;
    uint64_t stores_at; /* The address at which an allocator stores its result, or 0. */
    uint8_t mode;
    bool has_deciding_scope; /* scope_decides_mode() holds for this scope, or for one around it. */
    bool allocates;
    bool copies; /* The allocator returns a string, whose length gives the size. */
} RuntimeScope;

enum { MAX_RUNTIME_SCOPES = 32, CACHE_LINE = 64 };

typedef struct {
    /* The program's state is kept here while the runtime runs. Translations spill registers here
     * too. */
    uint64_t registers[16];
    uint64_t flags; /* The flags are in the form that lahf and seto leave in ax. */
    uint64_t pc, reason, destination;

    /* `self` is the context's address in the program. A thread owns the context if its fs base is
     * `owner` and its id, `tag`, is stored at `tag_address`. The fs base alone would not do, since
     * new threads reuse those of old ones. */
    uint64_t self, owner, tag_address, tag;

    /* When only totals are wanted, the exit from a region is not logged at once. If the next call
     * has the same pc and sp, that exit and entry are only counted here. The count is odd while an
     * exit is deferred. */
    uint64_t entries_and_exits;
    uint64_t deferred_pc, deferred_sp;
    /* This is minus the stack pointer after the region's return, or 0 inside other scopes. */
    uint64_t deferred_exit;

    uint64_t program_gs; /* The gs base that the thread would have without stepcount. */
    uint64_t stack_low, stack_high;
    uint64_t native_pc; /* runtime_restore_gs jumps to this address. */

    uint64_t fs_base, system_call;
    /* The address to which the thread last stored a restartable sequence's descriptor. */
    uint64_t rseq_cs_address;
    /* The bounds of the innermost scope, in a form that can be added to rsp to compare them. */
    uint64_t not_sp, minus_low;
    uint64_t cursor;
    uint64_t jumps_seen; /* The jumps that have loaded a pointer into the thread's own stack. */
    uint32_t depth;
    /* The first stands for all that is outside the others. */
    RuntimeScope scopes[MAX_RUNTIME_SCOPES];

    _Alignas(CACHE_LINE) uint64_t read; /* stepcount has read the ring up to here. */
    uint64_t request_address;
    uint32_t request; /* The topic that the thread needs for that address, plus one; 0 if none. */
    uint32_t waiting; /* The thread sleeps on this futex. */
    SpinHistory spins;
} ThreadContext;

enum { JUMP_TABLE_SIZE = 1 << 16, DIRECTORY_BUCKETS = 1 << 17 };

typedef struct {
    /* These are indexed by the low bits of an indirect jump's target, and give a translation's
     * pad. */
    uint64_t jump_tables[FAST_FOLLOWED + 1][JUMP_TABLE_SIZE];
    uint32_t directory[DIRECTORY_BUCKETS];
    /* stepcount holds this robust mutex, so the kernel marks its first word if stepcount dies. */
    _Alignas(uint64_t) uint32_t host_lock[16];
    SyscallFilter filter;
    /* The epoch is always odd. Each heap event takes the next even number as its stamp. */
    _Alignas(CACHE_LINE) uint32_t epoch;
    _Alignas(CACHE_LINE) uint32_t is_asleep; /* stepcount has to be woken when there is work. */
    uint32_t wakeups; /* The runtime wakes stepcount through this futex; see memory/wakeup.h. */
    uint32_t is_released;
    bool wants_totals, wants_callers;
    /* Changing gs is slow, so a thread whose own base is 0 keeps ours in native code. This flag
     * forbids that, for a program that may read the base. */
    bool always_restores_gs;
    bool outlives_host; /* The program is to run on if stepcount dies. */
    uint64_t headroom;  /* So many unread words cannot reach a limit that ends the program. */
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
SHARED_CHECK(depth, CONTEXT_DEPTH);
SHARED_CHECK(entries_and_exits, CONTEXT_ENTRIES_AND_EXITS);
SHARED_CHECK(deferred_pc, CONTEXT_DEFERRED_PC);
SHARED_CHECK(deferred_sp, CONTEXT_DEFERRED_SP);
SHARED_CHECK(deferred_exit, CONTEXT_DEFERRED_EXIT);
_Static_assert(offsetof(SharedState, host_lock) == SHARED_HOST_LOCK, "");
_Static_assert(sizeof(SharedState) <= ARENA_CONTEXTS - ARENA_SHARED, "");

/* These functions are always inlined, since the runtime can call nothing outside itself. */
#define SHARED_INLINE static inline __attribute__((always_inline))
#define SHARED_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SHARED_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SHARED_SWAP(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)

SHARED_INLINE uint32_t directory_bucket(uint32_t topic, uint64_t address)
{
    return (uint32_t)(address + (address >> 16) * 31 + topic) % DIRECTORY_BUCKETS;
}

/* Returns a key's node, or NULL. `code` is the caller's pointer to ARENA_CODE. */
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

/* Returns the number of unread bytes, including the gaps between segments. */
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
