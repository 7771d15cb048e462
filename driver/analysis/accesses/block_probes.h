/* What the analysis of single accesses keeps for a basic block: a probe for each memory operand in
 * each thread, and the instructions whose fetch may miss. */
#pragma once

#include "driver/analysis/accesses/strides.h"
#include "driver/objects/cache_model.h"
#include "driver/objects/data_objects.h"
#include "driver/util/id_table.h"

/* One memory operand. A hit of its entry needs only the first 32 bytes. */
typedef struct {
    Strides *strides; /* Those of the stream of accesses to the entry's extent. */
    InlineCacheEntry entry;
    uint32_t key;     /* Twice its site's id, plus its index among the instruction's operands. */
    uint8_t position; /* The instruction's index in the basic block. */
    bool reads : 1, writes : 1;
    uint16_t fields_distance; /* The distance in bytes to its FieldProbe. */
    /* The stream that was looked up last: its data object, and its strides. */
    DataObject *last_object;
    Strides *last_strides;
} Probe;

/* What else a probe needs with --fields. */
typedef struct {
    ObjectRange range;    /* Within this and the probe's entry, `strides` is the access's stream. */
    uint64_t offset_mask; /* This is 0 if that stream's data object has no offsets. */
    PointerObservation *observation; /* That of the stream that was looked up last. */
} FieldProbe;

/* An instruction that is the first of its basic block to touch some line of I1. The others always
 * hit, and change nothing. */
typedef struct {
    uint64_t address;
    const Site *site;
    DataMisses misses;
    uint8_t length;
    uint8_t probes_before; /* So many of the basic block's probes come before it. */
    bool is_last;
} Fetch;

/* What all threads share of a basic block. */
typedef struct {
    /* Its lines in I1. If there are more than two, the first is one that no cache holds. */
    uint64_t first_line, last_line;
    uint32_t first_fetch;
    uint8_t probe_count;
    /* It is regular, and its accesses happen in the order of their values. */
    bool is_in_order;
} BlockShape;

typedef struct {
    IdTable shapes, fetches;
    uint32_t count, fetch_count; /* The first is above the id of every basic block in `shapes`. */
} BlockShapes;

/* `i1` is NULL if caches are not simulated. */
void shapes_add(BlockShapes *all, const BasicBlock *block, const CacheGeometry *i1);
void shapes_clear(BlockShapes *all);
/* Adds the misses of each fetch to its instruction's row. */
void shapes_write(const BlockShapes *all, ProfileBuilder *builder);

/* The probes of one thread. It starts as all zeros. */
typedef struct {
    /* Two pointers to a first probe for each basic block id, which are NULL until they are needed.
     * The second is used when an allocator runs the basic block. */
    IdTable firsts;
    Slabs slabs;
} ProbeSet;

/* Makes a basic block's probes, ordered by instruction, with loads before stores. With
 * `has_fields`, they are followed by a FieldProbe for each. */
Probe *probes_make(ProbeSet *set, const BasicBlock *block, const BlockShape *shape,
                   bool has_fields);
/* The extents that the probes remember must still exist. */
void probes_clear(ProbeSet *set, const BlockShapes *shapes);

static inline FieldProbe *probe_fields(Probe *probe)
{
    return (FieldProbe *)(void *)((uint8_t *)probe + (size_t)probe->fields_distance);
}
