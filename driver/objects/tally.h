/* The accesses to one data object, by offset and by field.
 *
 * The last clue to a type may come long after the first access, so accesses are kept by their exact
 * offsets for as long as there are not too many, and only then given to fields. */
#pragma once

#include "driver/objects/field_counts.h"
#include "driver/objects/typing.h"

/* What all tallies share. */
typedef struct {
    Sheets *sheets;
    uint64_t waiting; /* offsets that are being kept */
} Tallies;

/* It starts as all zeros. */
typedef struct {
    GArray *clues; /* Clue */
    GPtrArray *sightings;
    Sizes sizes;
    bool has_good_clue; /* one for more than bytes */
    bool is_decided;
    Verdict verdict;
    Sheet *sheet; /* if that names a struct */
    Sheet *header_sheet;
    GHashTable *waiting; /* Touch, and its Heat */
    GArray *ranges;      /* Heat, for each 2^range_bits bytes */
    uint32_t range_bits;
} Tally;

void tally_clear(Tally *tally);

void tally_add_clue(Tally *tally, const Clue *clue);
/* A new Sighting, which the tally owns and the caller keeps up. */
Sighting *tally_watch(Tally *tally, const PointerUse *use);
void tally_count(Tallies *tallies, Tally *tally, const Touch *touch, const Heat *heat);

/* Whether fields were counted for a type that later accesses or blocks went against. */
bool tally_is_outdated(const Tally *tally);

/* Decides on the type, and describes it in the object's row. If there are `tallies`, also writes
 * the counts that belong to no sheet; `is_whole` is false for the later pieces of a split variable.
 */
void tally_write(Tallies *tallies, Tally *tally, Profile *profile, uint32_t object, bool is_whole);
