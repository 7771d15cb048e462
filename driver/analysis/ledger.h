/* The record of heap blocks that have ended: exact totals for all, and rows for the most accessed.
 */
#pragma once

#include "driver/analysis/origins.h"
#include "driver/analysis/recorder.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(const RecorderOptions *options, Catalog *catalog, Origins *origins);
void ledger_free(Ledger *ledger);

/* Fills in the row's site itself, and ignores a block that the region neither made nor touched. */
void ledger_add(Ledger *ledger, ProfileAllocation *row, Origin *origin);
void ledger_write(Ledger *ledger);
