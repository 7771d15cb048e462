/* The arena is the memory that stepcount shares with the program; runtime/shared.h has its
 * layout. This module maps it into the program, and allocates code, contexts and directory nodes
 * from it. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"
#include "driver/gdb/target.h"

/* Executable memory that is filled from the bottom up. */
typedef struct {
    uint64_t address; /* The next free byte, as the program addresses it. */
    uint8_t *bytes;   /* The same byte, as stepcount addresses it. */
    uint64_t left;
} CodeSpace;

enum { ARENA_NEAR_SPACES = 2 };

typedef struct {
    Target *target;
    int file;
    uint8_t *code;
    SharedState *shared;
    CodeSpace space;
    /* These hold trampolines. One is within a 32-bit jump of the executable, the other of the
     * libraries. */
    CodeSpace near[ARENA_NEAR_SPACES];
    uint32_t context_room; /* The program has mapped memory for this many contexts. */
    GPtrArray *contexts;   /* Every ThreadContext that is mapped. */
    /* The mapped contexts that no thread is using. */
    GPtrArray *spare;
} Arena;

/* Maps an arena into a new program, using `thread`, which can run injected code. On
 * failure, the error says what the system denied. */
Arena *arena_new(Target *target, uint32_t thread, GError **error);
void arena_free(Arena *arena);

/* Clears the gs base of a stopped thread if it points to a context. A new thread inherits that from
 * its creator. */
bool arena_clear_gs(const Arena *arena, uint32_t thread);
/* Sets the flag at `offset` in the page at ARENA_PRIVATE. */
void arena_set_flag(const Arena *arena, uint32_t offset);

/* Returns a context with an empty ring and zero counters, or NULL if `thread` could not map one. */
ThreadContext *arena_take_context(Arena *arena, uint32_t thread);
/* Maps contexts for `count` more threads, while the program is still allowed to map memory. */
void arena_reserve_contexts(Arena *arena, uint32_t thread, uint32_t count);
void arena_return_context(Arena *arena, ThreadContext *context);
/* Wakes the context's thread if it is waiting in the runtime. */
void arena_wake(ThreadContext *context);

/* These two translate an address in the program to stepcount's pointer to the same byte. */
static inline uint8_t *arena_code_at(const Arena *arena, uint64_t address)
{
    return arena->code + (address - ARENA_CODE);
}

static inline void *context_at(ThreadContext *context, uint64_t address)
{
    return (uint8_t *)context + (address - context->self);
}

/* Marks the next `size` bytes as used. */
void code_space_use(CodeSpace *space, uint64_t size);

/* These two read and write the directory. A value of 0 means that there is no entry. */
DirectoryValue arena_look_up(const Arena *arena, uint32_t topic, uint64_t address);
void arena_publish(Arena *arena, uint32_t topic, uint64_t address, DirectoryValue value);
/* Removes the directory's entries for a range of addresses. */
void arena_withdraw(Arena *arena, uint64_t start, uint64_t end);
/* Returns whether `size` bytes of code space are left. If not, it fails the target. */
bool arena_has_room(Arena *arena, uint64_t size);
