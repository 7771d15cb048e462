/* An access stream is the sequence of accesses that one memory operand makes to one data object in
 * one thread. Strides and misses are counted by stream. */
#pragma once

#include "driver/analysis/accesses/strides.h"
#include "driver/objects/data_objects.h"

/* A thread takes over the streams of one that has ended, by taking its core id. */
typedef struct {
    const Site *site;
    uint32_t operand, core_id;
    DataObject *object;
} StreamKey;

typedef struct {
    StreamKey key;
    uint32_t thread; /* The last thread that had the core id. */
    bool is_store;   /* The operand only writes. One that also reads misses as a load. */
    Strides strides;
    PointerObservation *observation; /* The observation of the operand's typed pointer, or NULL. */
    bool has_given_hint;
    /* The number of accesses that took the slow path, and so are in the data object's traffic
     * already. */
    uint64_t already_counted;
} AccessStream;

typedef struct AccessStreams AccessStreams;

AccessStreams *streams_new(void);
void streams_free(AccessStreams *streams);

/* Finds or makes the stream with this key. A new one has thread 0. */
AccessStream *streams_find(AccessStreams *streams, const StreamKey *key);

/* Writes the strides, and adds each stream's counts to its data object and its instruction. */
void streams_write(const AccessStreams *streams, ProfileBuilder *builder);
