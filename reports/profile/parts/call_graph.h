/* The parts of a profile that are about calls.
 *
 * The first holds jumps, call edges, software operations and the functions' calls and inclusive
 * costs. Those rows hold the counters of every other part, so profile.h declares them. The second
 * has the call tree, the cost of each call, and the stack's peak. */
#pragma once

#include "reports/profile/schema/schema.h"

/* The counts that are kept for each calling context. */
typedef struct {
    uint64_t instructions, loads, stores, flops;
} ContextCost;

/* A function, as called through one chain of callers. */
typedef struct {
    uint32_t parent; /* This is an earlier row, or PROFILE_NONE where a region began. */
    /* With PROFILE_NONE, the row sums callees that had too little cost for rows of their own. */
    uint32_t function;
    uint64_t calls;
    ContextCost self, inclusive;
} ProfileContext;

typedef struct {
    uint64_t value, calls;
} ProfileBin;

/* How one count is distributed over the calls. */
typedef struct {
    uint64_t min, median, max; /* Of two middle values, the median is the lower. */
    uint64_t worst_call; /* The number of the first call that had `max`, from 1, or 0 if none. */
    /* The histogram's values, and so the median, are rounded down to PER_CALL_BITS. */
    bool is_rounded;
    GArray *histogram; /* Each is a ProfileBin, the least value first. */
} ProfileDistribution;

enum { PER_CALL_EXACT_VALUES = 4096, PER_CALL_BITS = 8 };

typedef enum { PER_CALL_INSTRUCTIONS, PER_CALL_ACCESSES, PER_CALL_FLOPS, PER_CALL_COUNT } PerCallId;

typedef struct {
    uint64_t calls; /* A call that had not ended when the counting did is left out. */
    ProfileDistribution of[PER_CALL_COUNT];
} ProfilePerCall;

/* Adjacent frames of one function in the chain of calls that reached the stack's peak. */
typedef struct {
    const char *function; /* With NULL, the row stands for the middle of a very long chain. */
    uint32_t file, line;  /* The innermost of them made its call here, if it made one. */
    uint64_t frames, bytes;
} ProfileStackFrames;

typedef struct {
    GArray *tree; /* ProfileContext */
    ProfilePerCall per_call;
    uint64_t stack_peak_bytes;
    GArray *stack_peak_calls; /* Each is a ProfileStackFrames, the outermost first. */
} ProfileCallDetails;

/* each_call_part stands for `per_call` and the stack's peak, which a narrowed profile lacks. */
extern const ProfilePart call_graph_part, call_details_part, each_call_part;

static inline void context_cost_add(ContextCost *sum, const ContextCost *part)
{
    sum->instructions += part->instructions;
    sum->loads += part->loads;
    sum->stores += part->stores;
    sum->flops += part->flops;
}

/* Returns the sum over all calls, which is up to 1% too low if the values are rounded. */
uint64_t distribution_sum(const ProfileDistribution *distribution);
/* Sorts the histogram, and sets the median from it. */
void distribution_finish(ProfileDistribution *distribution);
