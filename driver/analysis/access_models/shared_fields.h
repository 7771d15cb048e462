/* Sums transfers by instruction, data object and field, for the rows of ProfileSharing. A data
 * object's type is only known at the end, so until then they are summed by offset. */
#pragma once

#include "driver/analysis/access_models/model_access.h"
#include "driver/objects/data_objects.h"

typedef struct SharedFields SharedFields;

/* The places in one cache line at which an operand's accesses began. */
typedef struct {
    uint64_t line;   /* The offset of the line in the data object, which may wrap below 0. */
    uint64_t starts; /* This has a bit for each byte of the line. */
} LinePlaces;

/* The places share the transfers evenly. Returns the share of the one at byte `place`. */
SharingCounters line_places_share(LinePlaces places, int place, SharingCounters transfers);

SharedFields *shared_fields_new(void);
void shared_fields_free(SharedFields *fields);

void shared_fields_add(SharedFields *fields, const ModelOperand *operand, const DataObject *object,
                       LinePlaces places, SharingCounters transfers);
/* This comes after objects_write(). */
void shared_fields_write(const SharedFields *fields, ProfileBuilder *builder);
