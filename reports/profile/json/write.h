/* Writes a profile as JSON. */
#pragma once

#include "reports/profile/profile.h"

/* Appends the profile to `out`. */
void profile_to_json(const Profile *profile, GString *out);
/* Appends the profile without its closing brace, so that further keys can follow. */
void profile_to_open_json(const Profile *profile, GString *out);
