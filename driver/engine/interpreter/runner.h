/* Runs one thread's basic blocks, reports them, and calls on the tracer where scopes may begin or
 * end. This is the part of the engine that Linux programs and firmware have in common. */
#pragma once

#include "driver/engine/interpreter/translations.h"
#include "driver/program/event.h"
#include "driver/tracer/engine.h"

/* What has become of an instruction that the interpreter declined. */
typedef enum {
    DECLINE_EXECUTED, /* QEMU has executed it. If it jumped, the Cpu's location is set. */
    /* So it has, and the rest of the basic block may no longer count on the Features it has
       checked. */
    DECLINE_CHANGED_SYSTEM,
    DECLINE_IGNORED, /* The interpreter is to go on with it all the same. */
    DECLINE_STOPPED, /* It has not been executed, and the thread's turn ends before it. */
} DeclineOutcome;

typedef enum {
    TURN_IS_OVER,
    TURN_WAS_STOPPED, /* By DECLINE_STOPPED, a failure, or the end of the counting. */
    TURN_LACKS_CODE,
} TurnEnd;

enum { RUNNER_RUNS = 1024, RUNNER_VALUES = 8 * RUNNER_RUNS };

typedef struct Runner Runner;

struct Runner {
    Engine engine;
    Trace *trace;
    Emulator *emulator;
    Translations *translations;
    /* The Cpu stands at the site. `features` are those that are not yet known to work, if that is
     * the only reason. */
    DeclineOutcome (*execute)(Runner *runner, const Site *site, uint32_t features);

    Thread *thread;
    Cpu *cpu;
    uint32_t blocks_left;         /* The turn ends when this reaches 0. */
    uint64_t arrivals;            /* So many times has the tracer seen a thread at a hook. */
    bool must_arrive;             /* The tracer has to see the thread at its next basic block. */
    bool has_stale_code;          /* Hooks or roles have changed, so all Translations have to go. */
    bool is_quiet;                /* The tracer is running the thread for its own ends. */
    const BasicBlock *stopped_in; /* The basic block and instruction of the last DECLINE_STOPPED. */
    uint32_t stopped_at;

    Run runs[RUNNER_RUNS];
    size_t run_count;
    uint64_t values[RUNNER_VALUES + BLOCK_MAX_WORDS + INSTRUCTION_MAX_VALUES];
    GPtrArray *counted; /* The Translations that have counts to report. */
};

/* Fills in all of the Engine but for `retire` and `poll`. The Runner must begin a block from
 * g_new(), which the Engine's `free` frees. */
void runner_init(Runner *runner, Trace *trace, MayExecute *may_execute);

/* Runs up to so many basic blocks. All their events have been sent when it returns. */
TurnEnd runner_run(Runner *runner, Thread *thread, Cpu *cpu, uint32_t blocks);
/* Returns the basic block that is only the instruction of the last DECLINE_STOPPED. */
const BasicBlock *runner_stopped_instruction(Runner *runner);
/* Reports such an instruction, which accesses no memory, once it has been executed. */
void runner_report(Runner *runner, const Thread *thread, const BasicBlock *instruction);
/* Returns whether the program may go on: all is well, and the tracer has had its say about the end
 * of the counting. */
bool runner_may_go_on(const Runner *runner);
