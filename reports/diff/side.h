/* A side is one of the two things that are compared: a whole profile, or one function of it.
 *
 * A profile counts operations for each instruction over the whole run, and not for each caller. So
 * a function's callees can be included only if they ran for no other code. Both sides include their
 * callees, or neither does. */
#pragma once

#include "reports/labels/labels.h"

#define DIFF_ERROR (diff_error_quark())
GQuark diff_error_quark(void);

enum { OLD, NEW, SIDES };

typedef struct {
    const Profile *profile;
    const char *name; /* This is the name of the profile's file. */
    /* NULL selects the whole profile. Either both sides name a function, or neither does. */
    const char *function;
} DiffInput;

typedef enum { SCOPE_PROFILE, SCOPE_INCLUSIVE, SCOPE_SELF } DiffScope;

typedef struct {
    const Profile *profile; /* This profile holds only what is compared. */
    Profile *copy;          /* This equals `profile` if the side owns it, and is otherwise NULL. */
    Labels *labels;
    const char *name;
    char *label; /* Sentences use this label to tell the side from the other one. */
    /* The root is the function that is compared or, failing that, the only one that was traced. It
     * may be PROFILE_NONE. */
    uint32_t root;
    uint64_t calls;
    bool has_calls; /* `calls` is known, and so is the inclusive cost of a compared function. */
    bool is_part;   /* Some of the profile's instructions were removed. */
    char *obstacle; /* This says why the root's callees cannot be included, or is NULL. */
    /* A critical path was recorded, but this function's part of it cannot be separated. */
    bool lost_path;
} DiffSide;

/* Prepares both sides, which borrow the inputs. `self` leaves callees out even where they could be
 * included. The caller must clear the sides even if this fails. */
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

/* Returns the words that follow the sides' labels in a title. */
static inline const char *diff_scope_phrase(DiffScope scope)
{
    return scope == SCOPE_PROFILE ? ""
           : scope == SCOPE_SELF  ? ", without callees"
                                  : ", with callees";
}
