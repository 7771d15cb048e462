/* Follows how each thread uses each cache line, and charges the transfers that line_transfers.h
 * finds. They are only known when the threads have ended, which is why calls have no inclusive
 * counts of them. */
#pragma once

#include "driver/analysis/access_models/line_uses.h"
#include "driver/analysis/access_models/operand_table.h"

typedef struct Sharing Sharing;

/* Returns the data object that holds `address`, and how far it goes on, up to `end` at most. */
typedef ObjectSpan ObjectFinder(void *state, const ModelAccess *access, uint64_t address,
                                uint64_t end);

Sharing *sharing_new(const AnalysisSetup *setup, Objects *objects, OperandTable *operands);
void sharing_free(Sharing *sharing);

void sharing_event(Sharing *sharing, const Event *event);
/* While this returns false, accesses need not be taken. */
bool sharing_is_possible(const Sharing *sharing);
void sharing_take(Sharing *sharing, const EventContext *context, const ModelAccess *accesses,
                  size_t count, ObjectFinder *find, void *state);

/* The first of these charges the remaining transfers, and comes before objects_write(). The second
 * comes after it. */
void sharing_finish(Sharing *sharing);
void sharing_write(const Sharing *sharing);
