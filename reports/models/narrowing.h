/* Estimates what an accelerator would save if its integer adders and multipliers were only as wide
 * as the recorded values needed. An adder's cost is taken to scale with its width, and a
 * multiplier's with the product of its two widths. */
#pragma once

#include "reports/models/model.h"
#include "reports/profile/profile.h"

#define NARROWING_CAVEAT "These widths hold for this input only; other inputs may need more bits."

/* One kind of unit, which is wide enough for all the operations of its kind. */
typedef struct {
    const char *op, *type;
    uint64_t count;
    NumberList bits; /* An adder has one width, and a multiplier two, with the greater first. */
    /* The energy is that of all the operations, and the resources are those of one unit. The cycles
     * and the interval are not set. */
    Figure full[FIGURE_KINDS], narrow[FIGURE_KINDS];
} NarrowUnit;

typedef struct {
    GArray *units;     /* Each is a NarrowUnit. The greatest saving of energy comes first. */
    bool is_data_path; /* Only the operations on the data path were taken. */
    Figure saved_pj;
} Narrowing;

/* Returns NULL if the profile has no ranges, or the model is of a CPU. The result borrows from the
 * profile. */
Narrowing *narrowing_new(const Profile *profile, const Model *model);
void narrowing_free(Narrowing *narrowing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Narrowing, narrowing_free)
