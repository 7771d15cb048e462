/* Tells a run that ended at the --calls asked for from one that was cut short. Both are incomplete,
 * but the first has only whole calls, so its counts can be compared with those of as many calls.
 * A saved profile shows the difference only in the wording of its `incomplete_reason`. */
#pragma once

#include "reports/profile/profile.h"

/* Returns whether the profile is incomplete only because of --calls. A sum qualifies only if its
 * reason came from call_limit_reason_of_sum(), since any other is that of just one of its runs. */
bool call_limit_is_only_reason(const Profile *profile);

/* Returns the reason for a sum whose incomplete runs all ended at --calls. `first` is the first of
 * their reasons. The caller frees the result. */
char *call_limit_reason_of_sum(const char *first);
