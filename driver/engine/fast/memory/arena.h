/* Our side of the memory in shared.h: maps it into a program, and hands it out. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"
#include "driver/gdb/target.h"

/* Executable memory that is filled from the bottom up. */
typedef struct {
    uint64_t address; /* in the program, of the next free byte */
    uint8_t *bytes;   /* the same byte for us */
    uint64_t left;
} CodeSpace;

enum { ARENA_NEAR_SPACES = 2 };

typedef struct {
    Target *target;
    int file;
    uint8_t *code;
    SharedState *shared;
    CodeSpace space;
    CodeSpace near[ARENA_NEAR_SPACES]; /* within a jump of the executable, and of the libraries */
    GPtrArray *contexts;               /* ThreadContext: all that are mapped */
    GPtrArray *spare;
} Arena;

/* `thread` stands at a new program's first instruction. The error says what was denied. */
Arena *arena_new(Target *target, uint32_t thread, GError **error);
void arena_free(Arena *arena);

/* Clears the gs of a stopped thread if it points to a context, which it may have inherited. */
bool arena_clear_gs(const Arena *arena, uint32_t thread);
/* Sets one of the bytes of the page at ARENA_PRIVATE. */
void arena_set_flag(const Arena *arena, uint32_t offset);

/* A context with an empty ring and zero counters, or NULL if `thread` could not map one. */
ThreadContext *arena_take_context(Arena *arena, uint32_t thread);
/* Maps contexts for so many more threads, while the program still allows that. */
void arena_reserve_contexts(Arena *arena, uint32_t thread, uint32_t count);
void arena_return_context(Arena *arena, ThreadContext *context);
void arena_wake(ThreadContext *context);

/* Our pointer to an address in the code, or in a context. */
static inline uint8_t *arena_code_at(const Arena *arena, uint64_t address)
{
    return arena->code + (address - ARENA_CODE);
}

static inline void *context_at(ThreadContext *context, uint64_t address)
{
    return (uint8_t *)context + (address - context->self);
}

void code_space_use(CodeSpace *space, uint64_t size);

DirectoryValue arena_look_up(const Arena *arena, uint32_t topic, uint64_t address);
void arena_publish(Arena *arena, uint32_t topic, uint64_t address, DirectoryValue value);
/* Takes back all that was published about a range of addresses. */
void arena_withdraw(Arena *arena, uint64_t start, uint64_t end);
/* False, having failed the target, if the code space is about to run out. */
bool arena_has_room(Arena *arena, uint64_t size);
