/* The JSON of memories, schedules and designs. docs/schedules.md has the keys. */
#pragma once

#include "reports/schedule/accelerator.h"

#include <jansson.h>

/* The traffic and the energy are divided by `calls`. */
json_t *memory_json(const EstimateMemory *memory, uint64_t calls);
json_t *design_json(const Accelerator *accelerator, const Design *design);
json_t *schedule_json(Accelerator *accelerator);
/* Sets the members that --explore adds to an estimate. */
void set_designs(json_t *estimate, Accelerator *accelerator);
