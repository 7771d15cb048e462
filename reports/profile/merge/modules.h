/* Recognises a program or library that ran from another path, or was built in another folder.
 *
 * A profile has no checksum of a module, but it has the instructions that ran. Two modules are
 * different builds if those contradict each other. Otherwise they are one if they have the same
 * file name, or if most of the instructions of either are the other's too. */
#pragma once

#include "reports/profile/profile.h"

typedef struct MergePlaces MergePlaces;

MergePlaces *merge_places_new(void);
void merge_places_free(MergePlaces *places);

/* How many different modules there have been. */
uint32_t merge_places_count(const MergePlaces *places);

/* Gives the profile's modules and source files the paths that they had in the earlier profiles.
 * Returns the path of a module that is another build than an earlier one of its name, or NULL. */
const char *merge_places_adopt(MergePlaces *places, Profile *profile);
