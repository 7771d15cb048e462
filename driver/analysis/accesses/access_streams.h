/* An access stream is the sequence of accesses that one memory operand makes to one data object in
 * one thread. Strides and misses are counted by stream. */
#pragma once

#include "driver/analysis/accesses/strides.h"
#include "driver/objects/data_objects.h"

typedef struct {
    /* These three are the key: twice the site's id plus the operand's index, the data object's id,
     * and the core's. A thread takes over the streams of one that has ended, with its core. */
    uint32_t operand, object, core;
    uint32_t thread;                 /* The last thread that had the core. */
    Strides *strides;                /* This is NULL in an empty slot of the table. */
    PointerObservation *observation; /* The observation of the operand's typed pointer, or NULL. */
} AccessStream;

typedef struct AccessStreams AccessStreams;

AccessStreams *streams_new(void);
void streams_free(AccessStreams *streams);

/* These two return a stream, which is valid until the next call. If there is none, the first
 * returns an empty one, and the second makes it. A stream that is empty or new has thread 0. */
const AccessStream *streams_find(const AccessStreams *streams, uint32_t operand_key,
                                 const DataObject *object, uint32_t core);
AccessStream *streams_add(AccessStreams *streams, const Site *site, uint32_t operand_key,
                          DataObject *object, uint32_t core);

/* Writes the strides, and adds each stream's counts to its data object and its instruction. For the
 * object's traffic, every access is taken to be of the whole operand. */
void streams_write(AccessStreams *streams, ProfileBuilder *builder);
