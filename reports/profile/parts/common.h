/* The structs that several parts of a profile are built from. */
#pragma once

#include "reports/profile/schema/schema.h"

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
    const char *function; /* The name is NULL if it is unknown. */
    uint32_t module, file, line;
    uint64_t offset; /* This is the offset of the return address. */
} ProfileFrame;

extern const Schema traffic_schema, count_schema, operation_schema, frame_schema;
/* This describes a Cost without its instructions, whose key differs from row to row. */
extern const Schema cost_details_schema;

/* These put the largest count first, and equal counts in the order of their names. */
int profile_count_order(const void *left, const void *right);
int profile_operation_order(const void *left, const void *right);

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

static inline uint64_t traffic_bytes(const Traffic *traffic)
{
    return traffic->bytes_read + traffic->bytes_written;
}

static inline void cost_add(Cost *sum, const Cost *part)
{
    sum->instructions += part->instructions;
    traffic_add(&sum->traffic, &part->traffic);
    sum->branches += part->branches;
    sum->branches_taken += part->branches_taken;
    sum->flops += part->flops;
}
