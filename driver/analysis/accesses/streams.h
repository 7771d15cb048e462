/* What each memory operand did to each data object. */
#pragma once

#include "driver/analysis/accesses/strides.h"
#include "driver/objects/objects.h"

/* A thread takes over the streams of one that has ended, by taking its core id. */
typedef struct {
    const Site *site;
    uint32_t operand, core_id;
    Object *object;
} StreamKey;

typedef struct {
    StreamKey key;
    uint32_t thread; /* the last that had the core id */
    bool is_store;   /* an update misses as a load */
    Strides strides;
    PointerObservation *observation; /* of its typed pointer, or NULL */
    bool has_given_hint;
    uint64_t uneven; /* how many of the accesses are already in the object's traffic */
} AccessStream;

typedef struct AccessStreams AccessStreams;

AccessStreams *streams_new(void);
void streams_free(AccessStreams *streams);

/* A new one has thread 0. */
AccessStream *streams_find(AccessStreams *streams, const StreamKey *key);

/* Writes the strides, and adds the streams to their objects and instructions. */
void streams_write(const AccessStreams *streams, ProfileBuilder *builder);
