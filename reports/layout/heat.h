/* The heat of each struct and of its members, summed from their innermost fields. */
#pragma once

#include "reports/profile/profile.h"

typedef struct {
    uint32_t index; /* among the profile's layouts */
    const ProfileLayout *layout;
    Heat total;
    Heat *members; /* one for each of the layout's */
    Heat rest;     /* of what lies in no member */
} LayoutHeat;

/* LayoutHeat for each layout that was accessed, the hottest first. It borrows from the profile. */
GArray *layout_heat_gather(const Profile *profile);
