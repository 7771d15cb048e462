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
#include "reports/profile/parts/constant_time.h"
#include "reports/profile/parts/data_path.h"
#include "reports/profile/parts/dataflow.h"
#include "reports/profile/parts/fields.h"
#include "reports/profile/parts/heap.h"
#include "reports/profile/parts/objects.h"
#include "reports/profile/parts/ranges.h"
#include "reports/profile/parts/reuse.h"
#include "reports/profile/parts/sharing.h"
#include "reports/profile/parts/stalls.h"
#include "reports/profile/parts/tlb.h"

/* The counts that the analyses attribute to some code. Each part has a member, as in
 * counters.cache.d1. */
#define PART_COUNTERS(id, name, Data, PartCounters) PartCounters name;
typedef struct {
    PROFILE_PARTS(PART_COUNTERS)
} Counters;
#undef PART_COUNTERS

/* The calls to one helper function from code outside all helpers. software_operations.h explains
 * helpers. */
typedef struct {
    const char *op, *type;
    uint64_t count;
    uint32_t function;
    uint64_t instructions; /* The calls took this many instructions in total. */
} ProfileSoftware;

typedef struct {
    const char *path; /* Code that comes from no file has the path "[anonymous]". */
    bool is_dynamic;  /* The file names a dynamic linker, so the C library is not linked into it. */
} ProfileModule;

typedef struct {
    uint32_t number;
    const char *text;
} ProfileSourceLine;

typedef struct {
    const char *path;
    /* Each line that ran or allocated has a ProfileSourceLine, in order of number, if the file was
     * readable. */
    GArray *lines;
} ProfileFile;

typedef struct {
    /* A compiler's clones count as their original. Two static functions may share a name. */
    const char *name;
    uint32_t module, file, line;
    /* These two are derived, and cover only the function's own code. */
    Cost self;
    Counters counters;
    /* The remaining members belong to PART_CALLS. */
    Cost inclusive;
    Counters inclusive_counters;
    uint64_t calls;
    bool is_helper; /* The function does software operations, or a part of one. */
} ProfileFunction;

typedef struct {
    uint32_t module, function, file, line;
    uint64_t offset;   /* This is the address in the module's file, as objdump shows it. */
    const char *bytes; /* The encoding is in hexadecimal. */
    const char *text, *opcode;
    /* The classes "undecoded" and "unclassified" mean that the operations are unknown. */
    const char *class;
    Cost cost;          /* cost.instructions is the number of times that the instruction ran. */
    uint64_t skipped;   /* In this many executions its condition failed, so that it did nothing. */
    GArray *operations; /* Each is a ProfileOperation. The array is NULL if there are none. */
    Counters counters;
    /* The role of its operations is "data", "address" or "control", or NULL if it has none. */
    const char *role;
    /* With PART_DATA_PATH, these are the ProfileOperations that it put on the data path, or NULL.
     * They are the source's, so they may differ in kind and type from `operations`. A call of a
     * helper has the operation that the helper stands for. */
    GArray *data_operations;
    /* The instruction depends on its own earlier result, through registers or single variables. */
    bool recurrent;
    bool chases_pointers; /* It loads from an address that comes from what it loaded before. */
    uint64_t on_path;     /* This many of its executions are on the critical path. */
    /* For the critical path in cycles, these count its executions on the path and the cycles that
     * they add. */
    uint64_t on_timed_path, path_cycles;
} ProfileInstruction;

/* A jump or branch that was taken. */
typedef struct {
    uint32_t from, to; /* Both are indexes of instructions. */
    uint64_t count;
} ProfileJump;

/* A call, or a jump into another function. */
typedef struct {
    uint32_t from;     /* This is the index of the calling instruction. */
    uint32_t function; /* This is the index of the called function. */
    uint64_t count;
    /* The inclusive costs cover only calls made while the function was not yet running, so that
     * recursion counts once. */
    Cost inclusive;
    Counters inclusive_counters;
    uint64_t reentries; /* This many of `count` add nothing to the function's `calls`. */
} ProfileCall;

typedef struct {
    uint32_t number; /* Threads are numbered from 1, in order of creation. */
    uint64_t calls;
    Cost cost;
} ProfileThread;

/* In a narrowed profile, one function and one instruction of this name stand for the callees that
 * also ran for other code. */
#define SHARED_CALLEES "(shared callees)"

typedef struct {
    const char *stepcount_version;
    /* These hold strings (const char *). An empty `functions` means the whole program. */
    GPtrArray *command, *functions, *skip;
    bool self;
    uint64_t skip_calls;
    const char *from, *to; /* The functions between which all threads were counted, or NULL. */
    /* If `report --func` made the profile, this is what the run itself counted. */
    const char *narrowed_from;
    uint32_t exit_status; /* This is the program's exit status, or 128 + N if signal N ended it. */
    uint64_t summed;      /* A merged profile sums this many processes. Any other profile has 0. */
} ProfileRun;

#define PART_DATA(id, name, Data, PartCounters) Data name;
typedef struct {
    bool complete;
    const char *incomplete_reason; /* The reason is NULL if the run is complete. */
    const char *engine, *arch;
    ProfileRun run;
    GPtrArray *notes; /* These sentences (const char *) qualify the counts. */
    uint64_t calls;
    uint64_t uncounted_threads;

    /* These say what was recorded. A part that was not is empty, and absent from the JSON. */
    bool has[PART_COUNT];

    /* These six members are derived. */
    Cost totals;
    Counters counters;
    /* The length is in instructions, with the calls taken one after another. */
    uint64_t critical_path;
    GArray *opcodes;    /* ProfileCount */
    GArray *classes;    /* ProfileCount */
    GArray *operations; /* ProfileOperation */

    /* With PART_CALLS, each helper that was called has a ProfileSoftware. `operations` does not
     * include these. */
    GArray *software_operations;

    GArray *modules;      /* ProfileModule */
    GArray *files;        /* ProfileFile */
    GArray *functions;    /* ProfileFunction */
    GArray *instructions; /* Each is a ProfileInstruction, ordered by module and offset. */
    GArray *jumps;        /* ProfileJump */
    GArray *call_edges;   /* ProfileCall */
    GArray *threads;      /* Each thread that was counted has a ProfileThread. */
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

/* Returns an empty profile that is marked complete. profile_free() also frees the arrays inside its
 * rows. */
Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Returns a copy of `text`, made valid UTF-8, that lives as long as the profile. NULL stays
 * NULL. */
const char *profile_string(Profile *profile, const char *text);
/* Works like profile_string(), but is quicker for a text that is ASCII and seldom repeats. Equal
 * texts get separate copies. */
const char *profile_copy_ascii(Profile *profile, const char *text);

/* Computes the members that are described as derived, from `instructions`. Counts come out largest
 * first. */
void profile_derive(Profile *profile);

/* Returns how many calls a critical path runs through, given the calls of its thread. A thread that
 * made none, such as an OpenMP worker, is taken to run through them all. */
static inline uint64_t profile_calls_on_path(const Profile *profile, uint64_t thread_calls)
{
    return thread_calls ? thread_calls : profile->calls;
}

/* Adds a note, unless the profile has the same one already. */
void profile_add_note(Profile *profile, const char *text);

/* Returns what was counted, such as "fir, fft" or "the whole program", with the options that narrow
 * it. The caller frees it. Returns NULL if the profile does not say. */
char *profile_region(const Profile *profile);

/* NULL is of no class. */
static inline bool instruction_is_of(const ProfileInstruction *row, const char *class)
{
    return row && g_strcmp0(row->class, class) == 0;
}

static inline bool profile_has_line(uint32_t file, uint32_t line)
{
    return file != PROFILE_NONE && line != 0 && line != PROFILE_NONE;
}

/* Returns the text of a source line, or NULL if the profile does not have it. */
const char *profile_source_text(const Profile *profile, uint32_t file, uint32_t line);

/* Returns why the run is incomplete, or NULL if it is complete. */
const char *profile_incomplete(const Profile *profile);

/* These accept any part except PART_CORE. They return its description, its data in `profile`, and
 * its member of `counters`. */
const ProfilePart *profile_part(PartId id);
const void *profile_part_data(const Profile *profile, PartId id);
const void *profile_part_counters(const Counters *counters, PartId id);

/* Given a part that `has` lacks, returns the part whose option caused that. It is the part itself,
 * unless the part is a default one that was lost with a part that it depends on. */
PartId profile_part_to_blame(const bool has[PART_COUNT], PartId id);

/* These comparators give the orders that the rows have in a profile. */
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

static inline void counters_add_data(Counters *sum, const DataCounters *part)
{
    sum->tlb.misses += part->tlb.misses;
    sharing_counters_add(&sum->sharing, &part->sharing);
    sum->reuse.from_4k_to_32k += part->reuse.from_4k_to_32k;
    sum->reuse.from_32k_to_1m += part->reuse.from_32k_to_1m;
    sum->reuse.past_1m += part->reuse.past_1m;
    sum->reuse.first_touches += part->reuse.first_touches;
}

/* The result may wrap around, which a later counters_add() undoes. */
static inline void counters_subtract(Counters *sum, const Counters *part)
{
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] -= ((const uint64_t *)part)[i];
}
