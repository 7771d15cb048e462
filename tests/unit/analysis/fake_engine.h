/* A fake engine and its program, which a test moves one step at a time. It keeps each thread's
 * stack as a processor would, and sends a recorder the events that a real engine would.
 *
 * The program's functions are `kernel` and `second_kernel` (both chosen), `helper`, `leaf`,
 * `skipped` and `allocator`, with the roles that their names suggest, and `kernel.cold`. Its
 * variables are `first_global` and `second_global`, of 16 bytes each, side by side. */
#pragma once

#include "driver/record/recorder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* FREE_MEMORY has no owner until a test allocates it. STACK_TOP is the end of thread 1's stack. */
#define FREE_MEMORY UINT64_C(0x10000000)
#define STACK_TOP UINT64_C(0x7ff000000000)

typedef struct FakeEngine FakeEngine;

/* Runs the tests twice, since batching must make no difference: with an event for each run, and
 * with as many runs in an event as there can be. A test's state is the engine. */
int run_with_fake_engine(const struct CMUnitTest *tests, size_t count);

/* Starts a recording, with thread 1 outside any region. What `options` leaves at zero is as in a
 * run with no options: calls, heap and addresses are recorded. */
FakeEngine *start(void **state, RecorderOptions options);
/* Starts a recording as --counts-only would. */
FakeEngine *start_counts_only(void **state);
/* Ends the recording. The profile lives until the next recording starts. */
const Profile *finish(FakeEngine *engine);

Recorder *recorder_of(FakeEngine *engine);
bool wants_more(FakeEngine *engine);
/* Sends any event, from the current thread. */
void emit(FakeEngine *engine, Event event);
/* Threads are 1 to 3, and start when they are first named. */
void switch_to(FakeEngine *engine, uint32_t thread);

/* These send the events of a region, and execute no instruction. A region may be entered while
 * another is suspended. */
void enter(FakeEngine *engine, const char *function);
void suspend(FakeEngine *engine);
void resume(FakeEngine *engine);

/* Executes one basic block of up to 8 instructions that access nothing. */
void work(FakeEngine *engine, uint32_t instructions);
/* These send such a basic block, or a branch, as a total. */
void work_total(FakeEngine *engine, uint32_t instructions, uint64_t times);
void branch_total(FakeEngine *engine, uint64_t times, uint64_t taken);

/* Each of these is one instruction. A return from a region's first frame leaves the region. */
void call(FakeEngine *engine, const char *function);
void ret(FakeEngine *engine);
void jump(FakeEngine *engine, const char *function);
void jump_indirectly(FakeEngine *engine, const char *function);
void long_jump(FakeEngine *engine, uint32_t frames_left);
void branch(FakeEngine *engine, bool taken);
/* These access 8 bytes, which update() both reads and writes. */
void load(FakeEngine *engine, uint64_t address);
void store(FakeEngine *engine, uint64_t address);
void update(FakeEngine *engine, uint64_t address);
/* Executes the last load, store, update or branch `count` more times, each `step` bytes further on.
 * Where runs are batched, these are one EVENT_REPEATS. */
void repeat(FakeEngine *engine, uint32_t count, int64_t step);
/* Stores 4-byte elements from `address` on, or downwards from it if `elements` is negative. */
void fill(FakeEngine *engine, uint64_t address, int64_t elements);
/* Loads those of eight 4-byte lanes whose bit is set. */
void load_masked(FakeEngine *engine, uint64_t address, uint8_t lanes);

/* These send the events of malloc, realloc and free, with none of their instructions. An `address`
 * of 0 means that the allocation failed. */
void allocate(FakeEngine *engine, uint64_t address, uint64_t size);
void reallocate(FakeEngine *engine, uint64_t old, uint64_t address, uint64_t size);
void release(FakeEngine *engine, uint64_t address);

uint64_t address_of_global(FakeEngine *engine, const char *variable);
uint64_t address_of_function(FakeEngine *engine, const char *function);
/* Returns an address that a call from the function would return to. */
uint64_t return_address_in(FakeEngine *engine, const char *function);
