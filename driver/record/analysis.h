/* What an analysis provides. Each is a file, and a row in dispatch.c. */
#pragma once

#include "driver/record/call_stack.h"
#include "driver/record/memory/address_map.h"
#include "driver/record/recorder.h"

/* What the analyses of one recording share. */
typedef struct {
    const RecorderOptions *options;
    const Code *code;
    ProfileBuilder *builder;
    Space *space;      /* once the analysis of memory has started; NULL without addresses */
    GPtrArray *faults; /* char *: what turned out to be wrong with the options */
} Setting;

/* What the gate knows of the thread that an event comes from. */
typedef struct {
    bool in_region; /* and not in a skipped function */
    bool counted;   /* which --self narrows further */
    bool in_allocator;
    uint64_t clock; /* instructions counted so far, in all threads */
    uint32_t thread;
    uint64_t calls;         /* that the thread has begun */
    const CallStack *stack; /* with runs; its frames are theirs only if fields are counted */
    Misses *misses;         /* with runs and arrivals: the region's so far, to be added to */
} Context;

typedef struct {
    /* Returns its state, or NULL if the options do not ask for it. */
    void *(*start)(Setting *setting);
    /* Comes once for each block, before its first run or total. */
    void (*prepare)(void *state, const BasicBlock *block);
    void (*runs)(void *state, const Context *context, const Run *runs, size_t count);
    /* All other events, whether or not their thread counts. */
    void (*event)(void *state, const Context *context, const Event *event);
    /* Writes its part of the profile. */
    void (*finish)(void *state, const Context *context);
    void (*free)(void *state);
    /* For one that needs no order, which spares it a pass over the runs: each run of an irregular
     * block, and before `finish` how often each block ran. */
    void (*irregular)(void *state, const Run *run, const Cost *cost);
    void (*total)(void *state, const BasicBlock *block, uint64_t runs, uint64_t taken);
    /* Where a counted return, or indirect jump or call, led; 0 if the region ended there. The run
     * itself has only come first if there is a trace. */
    void (*arrive)(void *state, const Context *context, const BasicBlock *from, uint64_t target);
    bool sees_uncounted; /* it gets the runs that the gate leaves out, too */
} Analysis;

extern const Analysis counts_analysis, system_calls_analysis, memory_analysis, accesses_analysis,
    branches_analysis, dataflow_analysis;

/* The element of a zero-filled array that belongs to `id`, growing the array to hold it. */
static inline void *array_slot_sized(GArray *array, size_t size, uint32_t id)
{
    if (G_UNLIKELY(id >= array->len))
        g_array_set_size(array, id + 1);
    return array->data + id * size;
}
#define ARRAY_SLOT(array, type, id) ((type *)array_slot_sized(array, sizeof(type), id))
