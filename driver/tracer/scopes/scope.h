/* Keeps each thread's scopes, and sends the events for their beginnings and ends. */
#pragma once

#include "driver/tracer/options.h"
#include "driver/tracer/thread.h"

/* Where a return or an indirect jump has led. */
typedef struct {
    uint64_t pc, sp, result;
    /* This points to what an allocator has stored, or to the size of the string that it has copied.
     * It is NULL if that can still be read from the program. */
    const uint64_t *stored;
} Destination;

typedef struct {
    const Allocator *allocator;
    uint64_t sp;
    const uint64_t *arguments; /* There are ALLOCATOR_ARGUMENTS of them. */
    const uint64_t *frames; /* Unless their count is 0, EVENT_MAX_FRAMES words can be read here. */
    uint32_t frame_count;
} AllocatorCall;

void scope_enter_region(Trace *trace, Thread *thread, uint64_t sp, bool is_call,
                        const Callers *callers);
/* Begins a region in the middle of a function, around all scopes that the thread is in. No return
 * ends it. */
void scope_begin_midway(Trace *trace, Thread *thread, uint64_t sp);
void scope_end_midway(Trace *trace, Thread *thread);
void scope_call_allocator(Trace *trace, Thread *thread, const AllocatorCall *call);
/* Does the same for a call that is described by the members of a Scope. */
void scope_enter_allocator(Trace *trace, Thread *thread, const Scope *call);
void scope_enter_vdso(Trace *trace, Thread *thread, uint64_t pc, uint64_t sp, uint64_t returns_to);
/* `sp` points to the signal's context, and `low` is the base of the alternate stack or 0. */
void scope_enter_handler(Trace *trace, Thread *thread, uint64_t sp, uint64_t low);
/* Pauses the thread's counting until a jump or return leaves its stack pointer above `sp`. */
void scope_enter_uncounted(Trace *trace, Thread *thread, uint64_t sp);
/* Pauses it until the dynamic linker jumps to the symbol, with the stack pointer at `sp` again. */
void scope_enter_binding(Trace *trace, Thread *thread, uint64_t sp);
/* Call this after stepping a call. If the dynamic linker made it during a lookup, it is run
 * natively, since a lookup takes thousands of steps. */
void scope_note_call(const Trace *trace, Thread *thread, const Site *call, uint64_t sp);
/* Sets breakpoints where the calls that the thread runs natively will return. */
void scope_watch_returns(Trace *trace, const Thread *thread);
/* Call this before a thread makes a call from `sp`. It does nothing if that is within the top
 * scope. */
void scope_enter_other_stack(Trace *trace, Thread *thread, uint64_t sp);
/* Notes that the frames from `low` up to `high`, in the suspended `scopes`, now lie `distance`
 * further up. */
void scope_move_stack(Trace *trace, const Thread *thread, GArray *scopes, uint64_t low,
                      uint64_t high, uint64_t distance);
/* Marks the run as incomplete, since a region has gone to `pc` on a stack that is not followed. */
void scope_report_lost(Trace *trace, uint64_t pc);
/* Ends the scopes that a jump or return has left. */
void scope_unwind(Trace *trace, Thread *thread, const Destination *destination);
void scope_leave_all(Trace *trace, Thread *thread);
/* Sends an EVENT_REGION event for the region in which the thread is counted, if there is one. */
void scope_emit_region_event(Trace *trace, const Thread *thread, EventKind kind, uint64_t sp);
