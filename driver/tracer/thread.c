#include "driver/tracer/thread.h"

bool thread_skips_call(const Thread *thread)
{
    const Scope *top = thread_top_scope(thread);
    return top && (top->kind == SCOPE_VDSO || top->kind == SCOPE_NATIVE);
}

const Scope *thread_deciding_scope(const Thread *thread)
{
    for (uint32_t i = thread->scopes->len; i-- > 0;)
        if (scope_decides_mode(thread_scope_at(thread, i)))
            return thread_scope_at(thread, i);
    return NULL;
}

ThreadMode thread_mode(const Thread *thread)
{
    const Scope *scope = thread_deciding_scope(thread);
    if (!scope)
        return thread->follows_calls && thread->scopes->len ? MODE_FOLLOWED : MODE_NATIVE;
    return scope->kind == SCOPE_REGION ? MODE_COUNTED : MODE_FOLLOWED;
}
