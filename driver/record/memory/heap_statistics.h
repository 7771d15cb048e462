/* The record of heap blocks that have ended: exact totals for all, and rows for the most accessed.
 */
#pragma once

#include "driver/record/memory/origins.h"
#include "driver/record/options.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(const RecorderOptions *options, ProfileBuilder *builder, Origins *origins);
void ledger_free(Ledger *ledger);

/* Any block has become live, or has ceased to be. */
void ledger_enter(Ledger *ledger, Origin *origin, uint64_t size);
void ledger_leave(Ledger *ledger, Origin *origin, uint64_t size);
/* The heap is as large now as it has ever been. */
void ledger_mark_peak(Ledger *ledger, uint64_t clock);

/* Fills in the row's site itself, and ignores a block that the region neither made nor touched. */
void ledger_add(Ledger *ledger, ProfileAllocation *row, Origin *origin);
void ledger_write(Ledger *ledger);
