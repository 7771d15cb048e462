/* Counts how often each cache line can move between threads: the transfers that there would be if
 * concurrent threads took turns at the line, access by access.
 *
 * A store can take the line back once for each access that concurrent threads make to it, and a
 * load once for each of their stores. So the count follows from how often each thread used the
 * line, and not from the order in which the accesses arrive. It is only known when the threads have
 * ended, which is why calls have no inclusive counts of it. */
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
void sharing_take(Sharing *sharing, uint32_t thread, const ModelAccess *accesses, size_t count,
                  ObjectFinder *find, void *state);

/* The first of these charges the remaining transfers, and comes before objects_write(). The second
 * comes after it. */
void sharing_finish(Sharing *sharing);
void sharing_write(const Sharing *sharing);
