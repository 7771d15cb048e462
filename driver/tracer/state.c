#include "driver/tracer/state.h"

#include "driver/gdb/memory.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/thread.h"

void trace_emit(Trace *trace, const Event *event)
{
    if (!trace->counting_ended)
        trace->counting_ended = !trace->sink->deliver(trace->sink->context, event);
}

void trace_note(Trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(trace->result->notes, note, g_str_equal, NULL))
        g_ptr_array_add(trace->result->notes, g_steal_pointer(&note));
}

void trace_cut_short(Trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!trace->result->incomplete && !trace->counting_ended)
        trace->result->incomplete = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static gboolean has_region(void *id, void *thread, void *unused)
{
    const GArray *scopes = ((const Thread *)thread)->scopes;
    for (uint32_t i = 0; i < scopes->len; i++)
        if (g_array_index(scopes, Scope, i).kind == SCOPE_REGION)
            return TRUE;
    return FALSE;
}

bool trace_is_in_region(const Trace *trace)
{
    return g_hash_table_find(trace->threads, has_region, NULL) != NULL;
}

void trace_detach(Trace *trace)
{
    trace->engine->poll(trace->engine, true);
    trace->wants_detach = trace->counting_ended = true;
}

size_t trace_read_memory(void *trace, uint64_t address, void *buffer, size_t size)
{
    return target_read(((Trace *)trace)->target, address, buffer, size);
}

void trace_release(Trace *trace)
{
    if (trace->released)
        return;
    trace->released = true;
    trace->platform->release(trace);
    if (trace->engine->release)
        trace->engine->release(trace->engine);
}
