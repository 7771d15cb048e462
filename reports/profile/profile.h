/* The profile: all that a run recorded. Every table and chart is computed from it alone.
 *
 * This header has the core, which describes the code that ran. What a run may or may not record is
 * in parts, which schema/part_list.h lists. A Profile owns its arrays, and its strings come from
 * profile_string(). Rows refer to each other by index, with PROFILE_NONE for no row.
 * docs/profile.md describes the JSON. */
#pragma once

#include "reports/profile/parts/addresses.h"
#include "reports/profile/parts/branch.h"
#include "reports/profile/parts/cache.h"
#include "reports/profile/parts/call_graph.h"
#include "reports/profile/parts/dataflow.h"
#include "reports/profile/parts/fields.h"
#include "reports/profile/parts/heap.h"
#include "reports/profile/parts/objects.h"

/* What the analyses counted for some code, with a member for each part, as in counters.cache.d1. */
#define PART_COUNTERS(id, name, Data, PartCounters) PartCounters name;
typedef struct {
    PROFILE_PARTS(PART_COUNTERS)
} Counters;
#undef PART_COUNTERS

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
    Cost self;         /* derived */
    Counters counters; /* derived: those of its own code */
    /* The remaining members belong to PART_CALLS. */
    Cost inclusive;
    Counters inclusive_counters;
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
    Counters counters;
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
    Counters inclusive_counters;
    uint64_t reentries; /* the part of `count` that adds nothing to the function's `calls` */
} ProfileCall;

typedef struct {
    uint32_t number; /* from 1, in order of creation */
    uint64_t calls;
    Cost cost;
} ProfileThread;

typedef struct {
    const char *stepcount_version;
    GPtrArray *command, *functions, *skip; /* const char *; no functions means the whole program */
    bool self;
    uint32_t exit_status; /* the program's; 128+N for a signal */
    uint64_t summed;      /* how many processes' profiles this is the sum of; 0 if it is no sum */
} ProfileRun;

#define PART_DATA(id, name, Data, PartCounters) Data name;
typedef struct {
    bool complete;
    const char *incomplete_reason; /* NULL if complete */
    const char *engine, *arch;
    ProfileRun run;
    GPtrArray *notes; /* const char *: sentences that the reader of the counts should see */
    uint64_t calls;
    uint64_t uncounted_threads;

    /* These say what was recorded. A part that was not is empty, and absent from the JSON. */
    bool has[PART_COUNT];

    Cost totals;            /* derived */
    Counters counters;      /* derived */
    uint64_t critical_path; /* derived: in instructions, with the calls one after another */
    GArray *opcodes;        /* ProfileCount, derived */
    GArray *classes;        /* ProfileCount, derived */
    GArray *operations;     /* ProfileOperation, derived */

    GArray *software_operations; /* ProfileSoftware, with PART_CALLS; not among `operations` */

    GArray *modules;      /* ProfileModule */
    GArray *files;        /* ProfileFile */
    GArray *functions;    /* ProfileFunction */
    GArray *instructions; /* ProfileInstruction, by module and offset */
    GArray *jumps;        /* ProfileJump */
    GArray *call_edges;   /* ProfileCall */
    GArray *threads;      /* ProfileThread: those that were counted */
    GArray *system_calls; /* ProfileCount */
    GArray *vdso_calls;   /* ProfileCount */

    /* Each part has a member here, as in profile->heap.sites. */
    PROFILE_PARTS(PART_DATA)

    GStringChunk *strings;
} Profile;
#undef PART_DATA

/* This key table describes a Profile, and through it every struct inside one. */
extern const Schema profile_schema;

#define PROFILE_ERROR (profile_error_quark())
GQuark profile_error_quark(void);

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

/* Adds a note, unless the profile has the same one already. */
void profile_add_note(Profile *profile, const char *text);

/* Returns what was counted, such as "fir, fft" or "the whole program", with the options that narrow
 * it. The caller frees it. Returns NULL if the profile does not say. */
char *profile_region(const Profile *profile);

/* Returns why the run is incomplete, or NULL if it is complete. */
const char *profile_incomplete(const Profile *profile);

/* These take any part but PART_CORE. The last two return its Data, and its member of `counters`. */
const ProfilePart *profile_part(PartId id);
const void *profile_part_data(const Profile *profile, PartId id);
const void *profile_part_counters(const Counters *counters, PartId id);

/* Given a part that `has` lacks, returns the part whose option is the cause. That is the part
 * itself, unless it went with a default part that it depends on. */
PartId profile_part_to_blame(const bool has[PART_COUNT], PartId id);

/* These give the orders that the rows have in a profile. */
int profile_source_line_order(const void *left, const void *right);
int profile_jump_order(const void *left, const void *right);
int profile_call_order(const void *left, const void *right);
int profile_software_order(const void *left, const void *right);

/* Counters hold nothing but uint64_t, so they are added as an array of those. */
static inline void counters_add(Counters *sum, const Counters *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += ((const uint64_t *)part)[i];
}

/* The result may wrap around, for counters_add() to bring it back. */
static inline void counters_subtract(Counters *sum, const Counters *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] -= ((const uint64_t *)part)[i];
}
