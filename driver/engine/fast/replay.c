#include "driver/engine/fast/replay.h"

#include <string.h>

#include "driver/tracer/hooks.h"
#include "driver/tracer/scopes/scope.h"
#include "driver/tracer/state.h"

G_STATIC_ASSERT((int)CALL_ARGUMENTS == ALLOCATOR_ARGUMENTS && (int)CALL_FRAMES == EVENT_MAX_FRAMES);

static void replay_call(Trace *trace, Thread *thread, const RuntimeRecord *record)
{
    const Hook *hook = hooks_find(trace, record->pc);
    if (!hook)
        return;
    const size_t size = (record->header.tag & RECORD_WORDS) * sizeof(uint64_t);
    const size_t frames = (size - offsetof(RuntimeRecord, call.frames)) / sizeof(uint64_t);
    scope_call_allocator(trace, thread,
                         &(AllocatorCall){hook->allocator, record->sp, record->call.arguments,
                                          record->call.frames, (uint32_t)frames});
}

static void replay_enter(Trace *trace, Thread *thread, const RuntimeRecord *record)
{
    const bool is_call = record->header.tag & RECORD_TAKEN;
    if (!trace->sink->needs_callers) {
        scope_enter_region(trace, thread, record->sp, is_call, NULL);
        return;
    }
    const size_t size = (record->header.tag & RECORD_WORDS) * sizeof(uint64_t) -
                        offsetof(RuntimeRecord, enter.frames);
    Callers callers = {(uint32_t)(size / sizeof(uint64_t))};
    memcpy(callers.addresses, record->enter.frames, size);
    memcpy(callers.cfas, record->enter.cfas, size);
    scope_enter_region(trace, thread, record->sp, is_call, &callers);
}

void replay_record(Trace *trace, Thread *thread, const RuntimeRecord *record)
{
    switch (record->header.tag >> RECORD_ID_SHIFT) {
    case RECORD_ENTER:
        replay_enter(trace, thread, record);
        break;
    case RECORD_CALL:
        replay_call(trace, thread, record);
        break;
    case RECORD_VDSO:
        scope_enter_vdso(trace, thread, record->pc, record->sp, record->vdso_returns_to);
        break;
    case RECORD_BINDING:
        scope_enter_binding(trace, thread, record->sp);
        break;
    case RECORD_OTHER_STACK:
        scope_enter_other_stack(trace, thread, record->sp);
        break;
    case RECORD_PADDING:
        break;
    default:
        scope_unwind(
            trace, thread,
            &(Destination){record->pc, record->sp, record->leave.result, &record->leave.stored});
    }
}
