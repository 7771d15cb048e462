/* Counts the system calls and vDSO calls that counted code makes. The instructions inside those
 * calls are not counted. */
#include "driver/analysis/system_calls/system_calls.h"

#include <inttypes.h>
#include <string.h>

#include "driver/analysis/system_calls/system_call_names.h"

typedef struct {
    Profile *profile;
    const Code *code;
    SymbolLock *lock;
} SystemCalls;

static void *start(AnalysisSetup *setup)
{
    SystemCalls *calls = g_new(SystemCalls, 1);
    *calls = (SystemCalls){builder_profile(setup->builder), setup->code, setup->lock};
    return calls;
}

static void count_call(const SystemCalls *calls, GArray *rows, const char *name)
{
    for (uint32_t i = 0; i < rows->len; i++) {
        ProfileCount *row = &g_array_index(rows, ProfileCount, i);
        if (strcmp(row->name, name) == 0) {
            row->count++;
            return;
        }
    }
    SYMBOL_LOCK_HOLD(calls->lock);
    g_array_append_vals(rows, &(ProfileCount){profile_string(calls->profile, name), 1}, 1);
}

static void take_event(void *state, const EventContext *context, const Event *event)
{
    const SystemCalls *calls = state;
    Profile *profile = calls->profile;
    if (event->kind == EVENT_VDSO_CALL && context->counted)
        count_call(calls, profile->vdso_calls, event->vdso.name);
    if (event->kind != EVENT_SYSTEM_CALL || !context->counted)
        return;
    /* The kernel looks only at the low 32 bits. */
    const uint32_t number = (uint32_t)event->system_call;
    const char *name = system_call_name(code_arch(calls->code), number);
    g_autofree char *unknown = name ? NULL : g_strdup_printf("syscall_%" PRIu32, number);
    count_call(calls, profile->system_calls, name ? name : unknown);
}

static void finish(void *state, const EventContext *context)
{
    const Profile *profile = ((SystemCalls *)state)->profile;
    g_array_sort(profile->system_calls, profile_count_order);
    g_array_sort(profile->vdso_calls, profile_count_order);
}

const Analysis system_calls_analysis = {
    .start = start,
    .event = take_event,
    .finish = finish,
    .free = g_free,
};
