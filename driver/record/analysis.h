/* The interface of an analysis: the options that it declares, and the functions through which it
 * takes the event stream. Each analysis is a folder of driver/analysis/, and a row in the registry
 * there. */
#pragma once

#include "driver/record/calls/frame_replay.h"
#include "driver/record/options.h"
#include "driver/record/profile_builder.h"
#include "driver/record/symbol_lock.h"
#include "driver/util/array_slot.h"

typedef struct AddressMap AddressMap;

/* What the analyses of one recording share. */
typedef struct {
    const RecorderOptions *options;
    Code *code;
    ProfileBuilder *builder;
    SymbolLock *lock;
    /* The analysis of memory sets this when it starts. It stays NULL if no addresses are
     * recorded. */
    AddressMap *address_map;
    /* An analysis adds a message (char *) here if the run shows that one of its options was
     * wrong. */
    GPtrArray *faults;
} AnalysisSetup;

/* What the recorder knows of the thread that an event comes from. */
typedef struct {
    bool in_region; /* The thread is in a region, and not in a skipped function. */
    /* Its instructions are counted: it is in a region, and --self does not leave them out. */
    bool counted;
    bool warms; /* They would be counted, but for --skip-calls. */
    bool in_allocator;
    uint64_t clock; /* The instructions counted so far, in all threads. */
    uint32_t thread;
    /* This grows when the thread enters a region, or runs what --self or --skip leaves out. */
    uint32_t gaps;
    uint64_t calls; /* The number of calls of chosen functions that the thread has begun. */
    /* The number of the call that is under way, from 1, or else 0, and the stack pointer with which
     * it began, or with which its host did. */
    uint64_t call, entry_sp;
    FrameReplay *replay; /* This is only set with runs, and tells of their frames. */
} EventContext;

/* Returns the counters to which an analysis adds what it counts for one of the runs that it has
 * been given. They go into the inclusive counters of the calls that were under way. */
static inline Counters *context_counters(const EventContext *context, const Run *run)
{
    return &context->replay->counters[replay_interval(context->replay, run)];
}

/* A command-line option. Giving it records `part`. */
typedef struct {
    PartId part;
    const char *help; /* A row whose `help` is NULL ends an array of options. */
    /* The name without its dashes. The option that the ProfilePart names needs none here. */
    const char *name;
    /* An option that takes a value has a placeholder for the help, and a function that returns what
     * is wrong with a value, or NULL. The caller frees that text, and puts the option's name before
     * it. The analysis reads the value with recorder_option_value(). */
    const char *placeholder;
    char *(*check)(const char *value);

    /* The remaining members are read only from the part's own option, which has no `name`. */
    bool is_in_all;       /* --all-analyses gives this option too. */
    bool needs_addresses; /* The option cannot be used with --counts-only. */
    /* The analysis calls replay_find(). */
    bool needs_frames;
    CaptureLevel captures; /* The analysis reads these operands. That needs addresses too. */
    PartId implies;        /* A further part that is recorded with this one. */
} AnalysisOption;

/* Every member but `start` and `free` is optional. */
struct Analysis {
    /* The analysis runs only if this part is asked for. With PART_CORE it always runs. */
    PartId part;
    const AnalysisOption *options;

    /* Returns the state that the other functions get, or NULL if there is nothing to do. */
    void *(*start)(AnalysisSetup *setup);
    /* This is called once for each basic block, before its first run or total. */
    void (*prepare)(void *state, const BasicBlock *block);
    /* Takes up to BATCH_MAX_RUNS counted runs of one thread, in order. */
    void (*runs)(void *state, const EventContext *context, const Run *runs, size_t count);
    /* This is a quicker form of `runs`. It is only used if all analyses with `runs` or `arrive`
     * have it. Where a function needs a run of the batch, `first` stands for all. */
    void (*repeats)(void *state, const EventContext *context, const Repeats *repeats);
    /* Takes all other events, whether or not their thread counts. */
    void (*event)(void *state, const EventContext *context, const Event *event);
    /* Learns where the last of the runs that `runs` had led, if it ended in a return, or in an
     * indirect jump or call. `target` is 0 if the region ended there. `counters` are that run's. */
    void (*arrive)(void *state, const EventContext *context, const BasicBlock *from,
                   uint64_t target, Counters *counters);
    /* An analysis that needs no order has these two in place of `runs`, which lets an engine
     * deliver totals. `irregular` takes each run of an irregular basic block. `total` learns, just
     * before `finish`, how often each basic block ran. */
    void (*irregular)(void *state, const Run *run, const Cost *cost);
    void (*total)(void *state, const BasicBlock *block, uint64_t runs, uint64_t taken);
    /* Writes the analysis's part of the profile. builder_row() gives the row of a counted
     * instruction. */
    void (*finish)(void *state, const EventContext *context);
    /* This is like `finish`, but comes when the profile has its calls and all its jumps. */
    void (*finish_last)(void *state);
    void (*free)(void *state);
    /* If this is set, `runs` also takes the runs in a region that are not counted. */
    bool sees_uncounted;
    /* If this is set, `runs`, `repeats` and `arrive` also take the runs of a context that `warms`.
     */
    bool is_warmed;
    /* If it has `runs`, it may be called on a second thread until `total`, as it holds the
     * SymbolLock wherever it has to. It then has no `irregular`, and `event` need not
     * hear of regions that begin or end. */
    bool can_run_apart;
};
