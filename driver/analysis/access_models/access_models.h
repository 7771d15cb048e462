/* Lists the accesses of some runs, takes them through the models of this folder, and charges what
 * those find to instructions, calls, data objects and fields. */
#pragma once

#include "driver/objects/data_objects.h"

typedef struct AccessModels AccessModels;

/* Each model runs if the recording has its part. */
typedef struct {
    ProfileTlb tlb;
    uint64_t reuse_line_size;
} ModelSettings;

/* An outcome is charged only after its access
 * has been counted, because counting is what finds its data
 * object's type. But the frames that tell stack variables apart can only be replayed forwards. So
 * the models decide how far the counting has got: `count_up_to` has to count the runs before `end`
 * that it has not yet counted. */
typedef struct {
    void (*count_up_to)(void *state, const Run *end);
    void *state;
} AccessCounter;

/* Returns NULL if no model is asked for. */
AccessModels *access_models_new(AnalysisSetup *setup, Objects *objects,
                                const ModelSettings *settings);
void access_models_free(AccessModels *models);

void access_models_prepare(AccessModels *models, const BasicBlock *block);
void access_models_event(AccessModels *models, const Event *event);
/* Returns whether no other thread can be concurrent with the next access. Only --sharing knows. */
bool access_models_is_serial(const AccessModels *models);
/* This may leave the last runs uncounted. */
void access_models_take(AccessModels *models, const EventContext *context, const Run *runs,
                        size_t count, const AccessCounter *counter);
/* The repeats must have been counted. */
void access_models_repeat(AccessModels *models, const EventContext *context,
                          const Repeats *repeats);
/* The first of these comes before objects_write(), and the second after it. */
void access_models_finish(AccessModels *models);
void access_models_write(const AccessModels *models);
