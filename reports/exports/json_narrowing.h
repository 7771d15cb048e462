/* The JSON of what narrower units would save. docs/profile.md has the keys. */
#pragma once

#include "reports/models/model.h"
#include "reports/profile/profile.h"

#include <jansson.h>

/* Sets the member that --ranges adds to an accelerator's estimate. */
void set_narrowing(json_t *estimate, const Profile *profile, const Model *model);
