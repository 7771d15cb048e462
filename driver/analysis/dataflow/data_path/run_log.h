/* Keeps runs, so that they can be replayed once the roles and the loops are
 * known. Each value is written as its difference from that in the basic block's last run, which
 * mostly takes one byte. */
#pragma once

#include "driver/program/event.h"

enum { LOG_OF_FIRST_CALLS, LOG_OF_SAMPLES, LOGS };
enum { LOG_MAX_BYTES = 128 << 20 };

typedef enum {
    LOG_RUN,
    /* The next call will return to `number`, and begins at the site with the id `operand`. This
     * only comes if the call directly follows the one before. */
    LOG_CALLER,
    LOG_CALL,    /* A call begins, whose stack pointer is `number`. */
    LOG_FRAME,   /* The following runs are in a function that was entered with this sp. */
    LOG_COUNTED, /* `number` says whether the following runs are counted. */
    /* The operand with the id `operand` now accesses the memory `number`, as in memories.h. */
    LOG_MEMORY,
} LogKind;

typedef struct {
    LogKind kind;
    uint64_t number;
    uint32_t operand;
    const BasicBlock *block;
    const uint64_t *values; /* These are valid until the next entry is read. */
} LogEntry;

typedef struct {
    uint8_t *bytes;
    size_t size;
    uint64_t instructions, most_instructions;
    bool counted; /* This and `frame` are those of the last run. */
    uint64_t frame;
    GArray *blocks; /* Each basic block has its place here, by its id. */
    GArray *values; /* These uint64_t are those of each basic block's last run. */
    size_t read;
} RunLog;

RunLog run_log_make(uint64_t most_instructions);
void run_log_clear(RunLog *log);

/* Nothing may be added to a full log, but for the entries of one more run. */
static inline bool run_log_is_full(const RunLog *log)
{
    return log->instructions >= log->most_instructions || log->size >= LOG_MAX_BYTES;
}

void run_log_add_run(RunLog *log, const Run *run, bool counted, uint64_t frame);
void run_log_add(RunLog *log, LogKind kind, uint64_t number, uint32_t operand);

/* This has to come before the first entry is read. */
void run_log_rewind(RunLog *log);
/* Returns false at the end. */
bool run_log_next(RunLog *log, LogEntry *entry);
