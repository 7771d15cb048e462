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
} LayoutHeat;

/* Returns a LayoutHeat for each layout that was accessed, the most accessed first. They borrow from
 * the profile. */
GArray *layout_heat_gather(const Profile *profile);
