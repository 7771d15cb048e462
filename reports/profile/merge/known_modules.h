/* Recognises a program or library that ran from another path, or was built in another folder.
 *
 * A profile has no checksum of a module, but it has the instructions that ran. Two modules are
 * different builds if those contradict each other. Otherwise they are one if they have the same
 * file name, or if most of the instructions of either are the other's too. */
#pragma once

#include "reports/profile/profile.h"

typedef struct KnownModules KnownModules;

KnownModules *known_modules_new(void);
void known_modules_free(KnownModules *registry);

/* Returns how many different modules have been seen. */
uint32_t known_modules_count(const KnownModules *registry);

/* Gives the profile's modules and source files the paths that they had in the earlier profiles.
 * Returns the path of a module that is a different build from an earlier one of the same name, or
 * NULL. */
const char *known_modules_adopt(KnownModules *registry, Profile *profile);
