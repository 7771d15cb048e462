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

/* What code did to the simulated caches and branch predictors. */
typedef struct {
    uint64_t i1, d1, ll;
    uint64_t d1_stores, ll_stores, ll_fetches; /* parts of those; an update misses as a load */
    uint64_t mispredicts;                      /* of conditional branches */
    uint64_t indirect_branches, indirect_mispredicts;
} Misses;

/* What accesses to some data did to the simulated caches. */
typedef struct {
    uint64_t d1, ll;
} DataMisses;

typedef struct {
    const char *name;
    uint64_t count;
} ProfileCount;

typedef struct {
    const char *op, *type;
    uint64_t count;
} ProfileOperation;

/* The calls to one helper from code that is no helper: see software.h. */
typedef struct {
    const char *op, *type;
    uint64_t count;
    uint32_t function;
    uint64_t instructions; /* that they took in all */
} ProfileSoftware;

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
    Cost self;     /* derived */
    Misses misses; /* derived: those of its own code */
    /* With has_calls. */
    Cost inclusive;
    Misses inclusive_misses;
    uint64_t calls;
    bool is_helper; /* it does software operations, or a part of one */
} ProfileFunction;

typedef struct {
    uint32_t module, function, file, line;
    uint64_t offset;   /* its address in the module's file, as objdump shows it */
    const char *bytes; /* in hexadecimal */
    const char *text, *opcode;
    const char *class;  /* "undecoded" and "unclassified" mean that its operations are unknown */
    Cost cost;          /* cost.instructions is the number of times that it ran */
    uint64_t skipped;   /* of those, how often its condition failed, so that it did nothing */
    GArray *operations; /* ProfileOperation; NULL if it has none */
    Misses misses;
    const char *role; /* what its operations are for: "data", "address" or "control"; else NULL */
    bool recurrent;   /* its result comes back to it, through registers or single variables */
    uint64_t on_path; /* how many of its executions are on the critical path */
    uint64_t on_timed_path, path_cycles; /* the same by latency, and what they add to that path */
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
    /* Of the times when the function was not running yet, so that recursion counts once. */
    Cost inclusive;
    Misses inclusive_misses;
    uint64_t reentries; /* the part of `count` that adds nothing to the function's `calls` */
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
    DataMisses misses;
} ProfileArea;

typedef struct {
    const char *name; /* "(unnamed)" sums the rest of a module: constants, the GOT */
    uint32_t module;
    uint64_t size;
    Traffic traffic;
    DataMisses misses;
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
    DataMisses misses;
} BlockTotals;

typedef struct {
    ProfileFrame frame; /* the first in the user's own code */
    BlockTotals totals;
    uint64_t reallocations; /* how many of the blocks replaced an older one */
} ProfileSite;

typedef struct {
    uint64_t blocks, bytes;
} HeapAmount;

/* The heap blocks that one call stack made. */
typedef struct {
    uint32_t site;
    uint32_t stack;        /* PROFILE_NONE if there was no room for its frames */
    const char *allocator; /* NULL if there were several */
    BlockTotals totals;
    uint64_t lifetimes; /* the sum of died - born, which stops at 2^63 - 1 */
    HeapAmount unfreed;
    /* Like the heap's peak, these take in blocks that the region neither made nor touched. */
    HeapAmount peak, at_heap_peak;
} ProfileOrigin;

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
    DataMisses misses;
} ProfileAllocation;

typedef struct {
    BlockTotals totals;               /* of all blocks that the region made or touched */
    uint64_t peak_bytes, peak_blocks; /* most live at once, over the whole program */
    uint64_t peak_time;               /* instructions counted when peak_bytes was last reached */
} ProfileHeap;

/* How much some bytes were used. */
typedef struct {
    uint64_t loads, stores;
    DataMisses misses;
} Heat;

/* The accesses that began in `size` bytes of a data object, or of any of its blocks. */
typedef struct {
    uint64_t offset, size;
    Heat heat;
} ProfileRange;

/* A data object: the heap blocks that one place in the code made for one purpose, a variable, or
 * the rest of an area. An access counts for each that it overlaps, and its misses for the one that
 * decides its area. */
typedef struct {
    const char *area; /* as in ProfileArea */
    const char *name; /* of the variable, or of the pointer that holds the blocks; NULL if none */
    /* Where the blocks were asked for, or the variable declared. `module` is PROFILE_NONE for the
     * rest of an area, though each module has its own rest of "globals". */
    ProfileFrame frame;
    uint32_t site;         /* of heap blocks */
    uint64_t blocks, size; /* how many were accessed (1 for a variable), and the largest */
    const char *type;      /* NULL if unknown */
    const char *typed_by;  /* "declared", "received by nodes at list.c:12", "--type" */
    Traffic traffic;
    DataMisses misses;
    uint64_t touched_bytes, touched_lines; /* distinct addresses */
    GArray
        *ranges; /* ProfileRange, with has_fields: ascending, equal in size, none cold; or NULL */
} ProfileObject;

/* The accesses of one memory operand to one object that came a fixed distance after the last. */
typedef struct {
    uint32_t instruction, object;
    const char *kind; /* "load", "store", or "update" for one that is both and counts once */
    bool regular;     /* if not, the row sums all the rest: first accesses and rare strides */
    int64_t stride;
    uint64_t count;
    DataMisses misses;
} ProfileStride;

typedef struct {
    uint64_t bytes, lines, line_size; /* distinct addresses of data */
} ProfileWorkingSet;

/* What a declaration of a struct lists, and so what can be reordered. */
typedef struct {
    const char *name; /* "(base)" for a base class, "(anonymous)" for a nameless struct or union */
    const char *type;
    uint64_t offset, size; /* the bytes that it lies in */
    uint32_t alignment, bit_offset, bit_size;
    bool fixed;    /* a base class or the compiler's own: it stays in front */
    bool flexible; /* it stays last, and its size is 0 or that of its declaration */
} ProfileMember;

/* A struct, class or union that a data object is, or is an array of. */
typedef struct {
    const char *name;
    bool is_union;
    uint64_t size;
    uint32_t alignment, file, line;
    uint64_t instances; /* in all the blocks and variables that were accessed */
    GArray *members;    /* ProfileMember, by offset */
} ProfileLayout;

/* An innermost field, summed over all objects of its type; cold ones have rows too. Or some bytes
 * of one object that has no type. An access counts for each field that it covers. */
typedef struct {
    const char *type;  /* "struct node"; "(no type)" */
    const char *field; /* "next", "pos.x", "points[].x", "Base::id", "(no field)"; "+16" */
    const char *field_type;
    uint32_t layout;       /* PROFILE_NONE with no type */
    uint32_t member;       /* of the layout, or PROFILE_NONE; a loaded one may be out of range */
    uint32_t object;       /* only with no type */
    uint64_t offset, size; /* in an array of structs, those in the first */
    uint32_t bit_offset, bit_size;
    Heat heat;
} ProfileField;

typedef struct {
    uint64_t size, ways, line;
} CacheGeometry;

typedef struct {
    CacheGeometry i1, d1, ll;
} ProfileCaches;

typedef struct {
    uint64_t counters, history_bits, targets;
} ProfilePredictors;

/* The profile's operations (ProfileOperation), by their instructions' roles. */
typedef struct {
    GArray *data, *address, *control;
} ProfileDataflow;

/* The longest chain of dependences when each instruction takes a model's latency. */
typedef struct {
    const char *model;
    const char *latencies; /* a digest, which is equal for models with the same ones */
    uint64_t cycles;       /* derived */
    uint64_t calls;        /* those of the thread that has it */
} ProfileTimedPath;

typedef struct {
    const char *stepcount_version;
    GPtrArray *command, *functions, *skip; /* const char *; no functions means the whole program */
    bool self;
    uint32_t exit_status; /* the program's; 128+N for a signal */
    uint64_t summed;      /* how many processes' profiles this is the sum of; 0 if it is no sum */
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
    bool has_calls;      /* jumps, call_edges, and functions' inclusive costs and calls */
    bool has_addresses;  /* areas, globals */
    bool has_heap;       /* heap, allocations, sites, size_classes, stacks */
    bool has_origins;    /* origins and the heap's peak_time, which early profiles lack */
    bool has_objects;    /* objects, strides, working_set; the next two come with it */
    bool has_fields;     /* fields, layouts, and objects' ranges */
    bool has_cache;      /* caches, and all that counts their misses */
    bool has_branch;     /* predictors, and the rest of Misses */
    bool has_dataflow;   /* dataflow, critical_path, and instructions' roles and on_path */
    bool has_timed_path; /* timed_path, and its part of the instructions */

    Cost totals;            /* derived */
    Misses misses;          /* derived */
    uint64_t critical_path; /* derived: in instructions, with the calls one after another */
    GArray *opcodes;        /* ProfileCount, derived */
    GArray *classes;        /* ProfileCount, derived */
    GArray *operations;     /* ProfileOperation, derived */

    GArray *software_operations; /* ProfileSoftware, with has_calls; not among `operations` */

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
    GArray *origins;      /* ProfileOrigin */

    ProfileDataflow dataflow; /* derived */
    uint64_t path_calls;      /* those of the thread that has the critical path */
    ProfileTimedPath timed_path;
    ProfileCaches caches;
    ProfilePredictors predictors;
    ProfileWorkingSet working_set;
    GArray *objects; /* ProfileObject */
    GArray *strides; /* ProfileStride, by instruction, object and kind; the irregular last */
    GArray *layouts; /* ProfileLayout */
    GArray *fields;  /* ProfileField: those of a layout or object together, by offset */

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

/* How many calls a path runs through, given those of its thread: a worker of OpenMP has none. */
static inline uint64_t profile_calls_on_path(const Profile *profile, uint64_t thread_calls)
{
    return thread_calls ? thread_calls : profile->calls;
}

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

static inline void misses_add(Misses *sum, const Misses *part)
{
    sum->i1 += part->i1;
    sum->d1 += part->d1;
    sum->ll += part->ll;
    sum->d1_stores += part->d1_stores;
    sum->ll_stores += part->ll_stores;
    sum->ll_fetches += part->ll_fetches;
    sum->mispredicts += part->mispredicts;
    sum->indirect_branches += part->indirect_branches;
    sum->indirect_mispredicts += part->indirect_mispredicts;
}

/* It may wrap around, for misses_add() to bring it back. */
static inline void misses_subtract(Misses *sum, const Misses *part)
{
    misses_add(sum, &(Misses){-part->i1, -part->d1, -part->ll, -part->d1_stores, -part->ll_stores,
                              -part->ll_fetches, -part->mispredicts, -part->indirect_branches,
                              -part->indirect_mispredicts});
}

/* For `lifetimes`. Neither may be above 2^63 - 1. */
static inline uint64_t lifetimes_sum(uint64_t a, uint64_t b)
{
    return MIN(a + b, INT64_MAX);
}

static inline void data_misses_add(DataMisses *sum, const DataMisses *part)
{
    sum->d1 += part->d1;
    sum->ll += part->ll;
}

static inline uint64_t heat_accesses(const Heat *heat)
{
    return heat->loads + heat->stores;
}

static inline void heat_add(Heat *sum, const Heat *part)
{
    sum->loads += part->loads;
    sum->stores += part->stores;
    data_misses_add(&sum->misses, &part->misses);
}
