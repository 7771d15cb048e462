/* Charges the accesses of runs to the extents that hold them. */
#pragma once

#include "driver/record/memory/address_map.h"

typedef struct Charging Charging;

Charging *charging_new(AddressMap *address_map);
void charging_free(Charging *charging);

void charging_prepare(Charging *charging, const BasicBlock *block);
void charging_take_runs(Charging *charging, const Run *runs, size_t count);
void charging_take_repeats(Charging *charging, const Repeats *repeats);
/* Charges all accesses to the allocators' area instead, `times` over. */
void charging_take_allocator_runs(Charging *charging, const Run *runs, size_t count,
                                  uint64_t times);
