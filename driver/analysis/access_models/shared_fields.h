/* Sums transfers by instruction, data object and field, for the rows of ProfileSharing. A data
 * object's type is only known at the end, so until then they are summed by offset. */
#pragma once

#include "driver/analysis/access_models/model_access.h"
#include "driver/objects/data_objects.h"

typedef struct SharedFields SharedFields;

SharedFields *shared_fields_new(void);
void shared_fields_free(SharedFields *fields);

void shared_fields_add(SharedFields *fields, const ModelOperand *operand, const DataObject *object,
                       uint64_t offset, const SharingCounters *transfers);
/* This comes after objects_write(). */
void shared_fields_write(const SharedFields *fields, ProfileBuilder *builder);
