/* Sums the accesses and misses of the innermost fields for each struct and each of its members.
 * An access counts once for a member, however many of its fields it covers. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t index; /* This is the layout's index in the profile. */
    const ProfileLayout *layout;
    Heat total;
    Heat *members; /* There is one for each member of the layout. */
    Heat rest;     /* This sums the accesses that lie in no member. */
    /* This says for each member whether `rest` may have some of its accesses. It is NULL if that is
     * so for none. */
    bool *incomplete;
} LayoutHeat;

/* Returns a LayoutHeat for each layout that was accessed, the most accessed first. They borrow from
 * the profile. */
GArray *layout_heat_gather(const Profile *profile);

static inline bool layout_heat_is_incomplete(const LayoutHeat *heat, uint32_t member)
{
    return heat->incomplete && heat->incomplete[member];
}

/* Returns "list|name" for fields that have the same bytes. A long list ends in "|..." instead. */
char *field_names_join(const char *list, const char *name);
