/* Tells which data object each memory operand accesses, for the whole run. Each such object may
 * become one of the profile's memories. An operand that stays at one place in its own function's
 * frame is taken for a scalar, a spill or a saved register, and has no object. */
#pragma once

#include "driver/analysis/dataflow/data_path/run_log.h"
#include "driver/record/analysis.h"
#include "driver/record/memory/extent.h"
#include "driver/util/byte_set.h"

/* Memories are numbered from 1. */
enum { MEMORY_NONE };

typedef struct {
    ProfileMemory row; /* The name may be NULL, and need not be unique. */
    Area area;
    const Module *module; /* Only globals have a module. */
    /* All the scalars in its type have this size. It is 0 if they differ, or are unknown. */
    uint32_t element_size;
    uint32_t used_size; /* An element of this size was last used, or 0. The replay sets it. */
    bool is_scalar, has_floats;
    bool has_numbers;    /* Its type is a number, or an array of numbers. */
    uint64_t live_bytes; /* These are of the heap blocks that were accessed, and are not freed. */
    ByteSet touched;     /* Only a memory whose size is unknown has this. */
} Memory;

static inline bool memory_is_array(const Memory *memory)
{
    return memory->has_numbers && memory->row.size > memory->element_size;
}

/* A local array of this size is not taken for registers, even if no index into it changes. */
enum { LARGE_ARRAY_BYTES = 128 };

typedef struct {
    uint32_t memory;
    uint64_t count;
} MemoryShare;

/* What is known of one memory operand of one site. */
typedef struct {
    uint64_t start, size; /* In this range it accesses `memory`, while `generation` lasts. */
    uint64_t generation, hits;
    uint32_t memory, logged[LOGS];
    enum __attribute__((packed)) { OPERAND_UNSEEN, OPERAND_SLOT, OPERAND_OTHER } state;
    bool is_on_stack, is_unsized;
    uint64_t offset; /* A slot is this far from the stack pointer at its function's entry. */
    uint64_t first_address;
    GArray *shares; /* This has a MemoryShare for each memory that it accessed, or is NULL. */
} WatchedOperand;

typedef struct Memories Memories;

Memories *memories_new(AnalysisSetup *setup);
void memories_free(Memories *memories);

static inline uint32_t operand_id(const Site *site, uint32_t operand)
{
    return site->id * INSTRUCTION_MAX_OPERANDS + operand;
}

void memories_prepare(Memories *memories, const BasicBlock *block);
void memories_event(Memories *memories, const Event *event);
/* Adds to each of the logs that is not NULL the operands whose memory has changed. */
void memories_take_run(Memories *memories, const EventContext *context, const Run *run,
                       RunLog *const logs[LOGS]);
/* Completes the shares and the sizes. */
void memories_finish(Memories *memories);

const Module *memories_module_at(const Memories *memories, uint64_t address);
uint32_t memories_count(const Memories *memories);
Memory *memories_at(const Memories *memories, uint32_t number);
const WatchedOperand *memories_operand(const Memories *memories, const Site *site,
                                       uint32_t operand);
