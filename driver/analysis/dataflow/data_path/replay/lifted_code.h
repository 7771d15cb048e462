/* What the replay knows of each instruction of the code: its micro-operations, its role and its
 * loop. */
#pragma once

#include "driver/analysis/dataflow/data_path/memories.h"
#include "driver/analysis/dataflow/data_path/replay/tags.h"
#include "driver/analysis/dataflow/operation_roles.h"
#include "driver/symbols/variables/locals.h"
#include "driver/util/slabs.h"
#include "reports/profile/loops/loop_nest.h"

typedef struct BranchRegion BranchRegion;
typedef struct LiftedSite LiftedSite;

/* The last access that a memory operand made, and the memory that it is in. */
typedef struct {
    uint32_t memory;
    bool is_slot; /* It stays at one place in its function's frame. */
    uint64_t loaded_from, stored_to;
    uint32_t loaded_at, stored_at; /* There were this many nodes before the access. */
    uint32_t size;
    Tag *tags; /* These are of the bytes that were loaded. */
    /* In code that never ran, this operand of an instruction that did is the same variable. */
    const LiftedSite *twin;
    uint32_t twin_operand;
} LiftedOperand;

struct LiftedSite {
    const Site *site;
    const MicroOperation *steps;
    uint32_t step_count;
    uint32_t value_count, captured_count;
    uint32_t row;  /* This is PROFILE_NONE if the instruction was never counted. */
    uint32_t loop; /* This is the innermost loop, or PROFILE_NONE. */
    SourceRole role;
    bool is_data; /* Its operations are on the data path. In a library of the system, only those on
                     input data are. */
    bool is_header; /* Each turn of its loop begins here. */
    bool is_helper;

    bool is_join;      /* The ways from some branch meet here. */
    bool reads_memory; /* Its micro-operations use what it loads. */
    bool has_lanes;
    bool has_live_node; /* One of its operations is known to be of use. */
    /* A return has the variables of its function, or NULL, once `knows_result` is set. */
    bool knows_result;
    const Locals *locals;
    ProfileOperation operation; /* The first instruction of a helper has what a call of it does. */
    uint32_t first_kind;        /* This begins the list of the NodeKinds that it has made. */
    LiftedOperand operands[INSTRUCTION_MAX_OPERANDS];
    BranchRegion *region; /* This is NULL until the instruction has branched on data. */
};

typedef struct {
    ProfileBuilder *builder;
    Profile *profile;
    Decoder *decoder;
    const Convention *convention;
    Memories *memories;
    const WeightedGraph *flow;
    const LoopNest *nest;
    const GPtrArray *sites;
    const GArray *roles;
    LiftedSite **by_id; /* Each is NULL until it is first asked for. */
    const Site **by_row;
    uint64_t *followed; /* Each row was replayed this often. */
    Slabs slabs;        /* The LiftedSites and all that they point to are here. */
} LiftedCode;

/* `nest`, `sites` and `roles` are as in data_path.h, and must outlive the result. */
LiftedCode *lifted_code_new(ProfileBuilder *builder, Decoder *decoder, Memories *memories,
                            const LoopNest *nest, const GPtrArray *sites, const GArray *roles);
void lifted_code_free(LiftedCode *code);

/* Describes an instruction by its micro-operations alone, as is enough for one that never ran. */
LiftedSite *lifted_code_lift(LiftedCode *code, const Site *site);
LiftedSite *lifted_code_add(LiftedCode *code, const Site *site);

static inline LiftedSite *lifted_site(LiftedCode *code, const Site *site)
{
    return G_LIKELY(code->by_id[site->id]) ? code->by_id[site->id] : lifted_code_add(code, site);
}

/* Returns NULL for a node of the flow graph that is no instruction. */
static inline LiftedSite *lifted_row(LiftedCode *code, uint32_t row)
{
    return row < code->profile->instructions->len ? lifted_site(code, code->by_row[row]) : NULL;
}
