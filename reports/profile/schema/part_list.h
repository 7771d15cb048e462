/* The registry of a profile's parts. A part is what a run may or may not record: the results of one
 * analysis, as a rule. Each is described in a file of reports/profile/parts/. */
#pragma once

/* A row PART(ID, NAME, Data, Counters) gives:
 *
 *   ID                 the part's PartId, as in profile->has[PART_BRANCH]
 *   NAME_part          its ProfilePart, which its file defines
 *   profile->NAME      its Data, whose keys stand at the top level of the JSON
 *   counters.NAME      its Counters in each instruction, function and call, and in the totals
 *
 * Either type may be Nothing. The rows are in the order in which the JSON has their keys, and a
 * part comes after the one that it depends on. profile.h includes the header of each part. */
#define PROFILE_PARTS(PART)                                                                        \
    PART(PART_ADDRESSES, addresses, ProfileAddresses, Nothing)                                     \
    PART(PART_CALLS, call_graph, Nothing, Nothing)                                                 \
    PART(PART_CALL_DETAILS, call_details, ProfileCallDetails, Nothing)                             \
    PART(PART_EACH_CALL, each_call, Nothing, Nothing)                                              \
    PART(PART_HEAP, heap, ProfileHeap, Nothing)                                                    \
    PART(PART_ORIGINS, heap_origins, Nothing, Nothing)                                             \
    PART(PART_DATAFLOW, dataflow, ProfileDataflow, Nothing)                                        \
    PART(PART_TIMED_PATH, timed_path, ProfileTimedPath, Nothing)                                   \
    PART(PART_DATA_PATH, data_path, ProfileDataPath, Nothing)                                      \
    PART(PART_GRAPH, graph, ProfileGraph, Nothing)                                                 \
    PART(PART_CACHE, cache, ProfileCaches, CacheCounters)                                          \
    PART(PART_BRANCH, branch, ProfilePredictors, BranchCounters)                                   \
    PART(PART_STALLS, stalls, Nothing, StallCounters)                                              \
    PART(PART_TLB, tlb, ProfileTlb, TlbCounters)                                                   \
    PART(PART_OBJECTS, objects, ProfileObjects, Nothing)                                           \
    PART(PART_FIELDS, fields, ProfileFields, Nothing)                                              \
    PART(PART_SHARING, sharing, ProfileSharing, SharingCounters)                                   \
    PART(PART_REUSE, reuse, ProfileReuse, ReuseCounters)                                           \
    PART(PART_RANGES, ranges, ProfileValueRanges, Nothing)                                         \
    PART(PART_CONSTANT_TIME, constant_time, ProfileConstantTime, Nothing)

/* PART_CORE stands for what every profile has. */
#define PART_ID(id, name, Data, Counters) id,
typedef enum { PART_CORE, PROFILE_PARTS(PART_ID) PART_COUNT } PartId;
#undef PART_ID

/* An empty struct takes no space in GNU C. */
typedef struct {
} Nothing;

/* schema.h defines these. */
typedef struct ProfilePart ProfilePart;
typedef struct Schema Schema;
