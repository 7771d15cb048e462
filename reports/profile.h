/* The profile: all that a run recorded. Every table and chart is computed from it alone.
 *
 * A Profile owns its arrays, and its strings come from profile_string(). Rows refer to each other
 * by index, with PROFILE_NONE for no row. docs/profile.md describes the JSON. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define PROFILE_NONE UINT32_MAX

typedef struct {
    uint64_t loads, stores, bytes_read, bytes_written;
} Traffic;

typedef struct {
    uint64_t instructions;
    Traffic traffic;
    uint64_t branches, branches_taken, flops;
} Cost;

typedef struct {
    const char *name;
    uint64_t count;
} ProfileCount;

typedef struct {
    const char *op, *type;
    uint64_t count;
} ProfileOperation;

typedef struct {
    const char *path; /* "[anonymous]" for code that comes from no file */
} ProfileModule;

typedef struct {
    uint32_t number;
    const char *text;
} ProfileSourceLine;

typedef struct {
    const char *path;
    GArray *lines; /* ProfileSourceLine, by number: those that ran or allocated, if readable */
} ProfileFile;

typedef struct {
    const char *name; /* clones are merged into their function; two statics may share a name */
    uint32_t module, file, line;
    Cost self;      /* derived */
    Cost inclusive; /* with has_calls */
    uint64_t calls; /* with has_calls */
} ProfileFunction;

typedef struct {
    uint32_t module, function, file, line;
    uint64_t offset;   /* its address in the module's file, as objdump shows it */
    const char *bytes; /* in hexadecimal */
    const char *text, *opcode;
    const char *class;  /* "undecoded" and "unclassified" mean that its operations are unknown */
    Cost cost;          /* cost.instructions is the number of times that it ran */
    GArray *operations; /* ProfileOperation; NULL if it has none */
} ProfileInstruction;

/* A jump or branch that was taken. */
typedef struct {
    uint32_t from, to; /* instructions */
    uint64_t count;
} ProfileJump;

/* A call, or a jump into another function. */
typedef struct {
    uint32_t from;     /* instruction */
    uint32_t function; /* the one called */
    uint64_t count;
    Cost inclusive;
} ProfileCall;

typedef struct {
    uint32_t number; /* from 1, in order of creation */
    uint64_t calls;
    Cost cost;
} ProfileThread;

/* Each access counts in one area, the heap if it touches a block; its bytes go where they lie. */
typedef struct {
    const char *name; /* "stack", "heap", "allocator", "globals" or "other" */
    Traffic traffic;
} ProfileArea;

typedef struct {
    const char *name; /* "(unnamed)" sums the rest of a module: constants, the GOT */
    uint32_t module;
    uint64_t size;
    Traffic traffic;
} ProfileGlobal;

typedef struct {
    const char *function; /* NULL if unknown */
    uint32_t module, file, line;
    uint64_t offset; /* of the return address */
} ProfileFrame;

typedef struct {
    GArray *frames; /* ProfileFrame, innermost first, inlined ones included */
} ProfileStack;

/* Exact sums over a set of heap blocks, whether or not `allocations` has room for each. */
typedef struct {
    uint64_t blocks, bytes;
    uint64_t untouched_blocks, untouched_bytes; /* made in the region and never accessed there */
    Traffic traffic;
} BlockTotals;

typedef struct {
    ProfileFrame frame; /* the first in the user's own code */
    BlockTotals totals;
    uint64_t reallocations; /* how many of the blocks replaced an older one */
} ProfileSite;

typedef struct {
    uint64_t min_size, max_size; /* both included */
    BlockTotals totals;
} ProfileSizeClass;

typedef struct {
    uint64_t id; /* from 1, in order of allocation over the whole program */
    uint64_t address, size;
    const char *allocator; /* "malloc", "operator new[]" */
    uint32_t site, stack, thread;
    uint64_t replaces;   /* the id of the block that realloc ended to make this one, or 0 */
    uint64_t born, died; /* instructions counted by then; `died` is the total if never freed */
    bool made_in_region, freed;
    Traffic traffic;
} ProfileAllocation;

typedef struct {
    BlockTotals totals;               /* of all blocks that the region made or touched */
    uint64_t peak_bytes, peak_blocks; /* most live at once, over the whole program */
} ProfileHeap;

typedef struct {
    const char *stepcount_version;
    GPtrArray *command, *functions, *skip; /* const char *; no functions means the whole program */
    bool self;
    uint32_t exit_status; /* the program's; 128+N for a signal */
} ProfileRun;

typedef struct {
    bool complete;
    const char *incomplete_reason; /* NULL if complete */
    const char *engine, *arch;
    ProfileRun run;
    GPtrArray *notes; /* const char *: sentences that the reader of the counts should see */
    uint64_t calls;
    uint64_t uncounted_threads;

    /* What was recorded. The parts that belong to a false flag are empty, and absent from JSON. */
    bool has_calls;     /* jumps, call_edges, and functions' inclusive costs and calls */
    bool has_addresses; /* areas, globals */
    bool has_heap;      /* heap, allocations, sites, size_classes, stacks */

    Cost totals;        /* derived */
    GArray *opcodes;    /* ProfileCount, derived */
    GArray *classes;    /* ProfileCount, derived */
    GArray *operations; /* ProfileOperation, derived */

    GArray *modules;      /* ProfileModule */
    GArray *files;        /* ProfileFile */
    GArray *functions;    /* ProfileFunction */
    GArray *instructions; /* ProfileInstruction, by module and offset */
    GArray *jumps;        /* ProfileJump */
    GArray *call_edges;   /* ProfileCall */
    GArray *threads;      /* ProfileThread: those that were counted */
    GArray *system_calls; /* ProfileCount */
    GArray *vdso_calls;   /* ProfileCount */

    GArray *areas;   /* ProfileArea */
    GArray *globals; /* ProfileGlobal */

    ProfileHeap heap;
    GArray *allocations;  /* ProfileAllocation, by id; the most accessed if there are too many */
    GArray *sites;        /* ProfileSite */
    GArray *size_classes; /* ProfileSizeClass, ascending */
    GArray *stacks;       /* ProfileStack */

    GStringChunk *strings;
} Profile;

/* An empty, complete profile. The arrays inside rows are freed with it. */
Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* A copy of `text` that lives as long as the profile, made valid UTF-8. NULL stays NULL. */
const char *profile_string(Profile *profile, const char *text);

/* Computes the parts marked "derived" from `instructions`. Counts come out largest first. */
void profile_derive(Profile *profile);

static inline void traffic_add(Traffic *sum, const Traffic *part)
{
    sum->loads += part->loads;
    sum->stores += part->stores;
    sum->bytes_read += part->bytes_read;
    sum->bytes_written += part->bytes_written;
}

static inline uint64_t traffic_accesses(const Traffic *traffic)
{
    return traffic->loads + traffic->stores;
}

static inline void cost_add(Cost *sum, const Cost *part)
{
    sum->instructions += part->instructions;
    traffic_add(&sum->traffic, &part->traffic);
    sum->branches += part->branches;
    sum->branches_taken += part->branches_taken;
    sum->flops += part->flops;
}
