/* One of the two things that are compared: a whole profile, or one function of it.
 *
 * Counts by operation exist only for each instruction, over the whole run. So a function's callees
 * can be included only if they ran for nothing else; and the two sides include them both or
 * neither.
 */
#pragma once

#include "reports/labels/labels.h"

#define DIFF_ERROR (diff_error_quark())
GQuark diff_error_quark(void);

enum { OLD, NEW, SIDES };

typedef struct {
    const Profile *profile;
    const char *name;     /* of its file */
    const char *function; /* NULL for all of it; both sides have one, or neither */
} DiffInput;

typedef enum { SCOPE_PROFILE, SCOPE_INCLUSIVE, SCOPE_SELF } DiffScope;

typedef struct {
    const Profile *profile; /* with only what is compared */
    Profile *copy;          /* the same, if the side owns it */
    Labels *labels;
    const char *name;
    char *label;    /* for sentences: tells it from the other side */
    uint32_t root;  /* the function that is compared, or else the one that was traced, if any */
    uint64_t calls; /* with has_calls */
    bool has_calls; /* and, for a function, its inclusive cost */
    bool is_part;   /* some of the profile's instructions are left out */
    char *obstacle; /* why its callees cannot be included, or NULL */
    bool lost_path; /* it was recorded, but not for this function by itself */
} DiffSide;

/* Borrows the inputs. `self` leaves callees out even where they could be included. The sides need
 * clearing even if it fails. */
bool diff_sides_open(DiffSide sides[SIDES], const DiffInput inputs[SIDES], bool self,
                     DiffScope *scope, GError **error);
void diff_side_clear(DiffSide *side);

static inline const ProfileInstruction *diff_instruction(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->instructions, ProfileInstruction, index);
}

static inline const ProfileFunction *diff_function(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->functions, ProfileFunction, index);
}

/* To follow the sides' labels. */
static inline const char *diff_scope_phrase(DiffScope scope)
{
    return scope == SCOPE_PROFILE ? ""
           : scope == SCOPE_SELF  ? ", without callees"
                                  : ", with callees";
}
