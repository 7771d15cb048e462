/* Software operations are those that a processor lacks, and that a compiler's helper functions such
 * as __aeabi_fmul or __divdi3 do in its place. They are found from the names of functions and the
 * calls between them. */
#pragma once

#include "reports/profile/profile.h"

/* Tells whether a function of that name is a helper, and if so sets the operation and type that it
 * implements. */
bool software_find_helper(const char *name, const char **op, const char **type);

/* Fills in `software_operations` and the functions' `is_helper` from the call edges. No edge's
 * function may be PROFILE_NONE. */
void software_derive(Profile *profile);

/* Tells whether an instruction, which may be PROFILE_NONE, is in a function that `is_helper`. */
bool software_is_in_helper(const Profile *profile, uint32_t instruction);

/* Returns how many instructions ran in the helpers' own code. This needs no call edges. */
uint64_t software_helper_instructions(const Profile *profile);

/* Tells whether some helper that ran implements that kind of operation. */
bool software_may_do(const Profile *profile, const char *op);

/* Tells whether `software_operations` accounts for exactly the helpers' instructions. It does not
 * if a helper also ran with no call recorded, or called code that other functions call too. */
bool software_is_accounted_for(const Profile *profile);
