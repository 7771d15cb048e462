/* Tells which variant of a Rust enum a load is for, where several have a field in the same bytes.
 *
 * The code cannot tell: an optimiser loads such a field once for all variants, before it tests the
 * tag, and an unoptimised build loads it in a callee, through a plain reference. So the engines
 * capture the value of each load of a tag. That value holds for the loads around it, until the tag
 * may have changed. Any other access stays with the member that stands for all the fields. */
#pragma once

#include "driver/objects/data_objects.h"

typedef struct VariantTracker VariantTracker;

/* Has the Code capture the tags, so this comes before any site is made. Returns NULL if the Code
 * captures operands for another analysis. */
VariantTracker *variant_tracker_new(AnalysisSetup *setup, Objects *objects);
void variant_tracker_free(VariantTracker *tracker);

/* These take runs after their accesses have been counted. */
void variant_tracker_take(VariantTracker *tracker, const EventContext *context, const Run *runs,
                          size_t count);
void variant_tracker_repeat(VariantTracker *tracker, const EventContext *context,
                            const Repeats *repeats);
void variant_tracker_event(VariantTracker *tracker, const Event *event);
