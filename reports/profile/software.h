/* Operations that a processor lacks, and that a compiler's helper functions do in their place:
 * __aeabi_fmul, __divdi3. They are told from the names of functions and the edges between them. */
#pragma once

#include "reports/profile/profile.h"

/* Whether a function of that name is such a helper, and what it stands for. */
bool software_find_helper(const char *name, const char **op, const char **type);

/* Fills in `software_operations` and the functions' `is_helper`, from the call edges, each of which
 * must have its function. */
void software_derive(Profile *profile);

/* Tells whether an instruction, which may be PROFILE_NONE, is in a function that `is_helper`. */
bool software_is_in_helper(const Profile *profile, uint32_t instruction);

/* The instructions in the helpers' own code, which need no call edges to be found. */
uint64_t software_helper_instructions(const Profile *profile);

/* Whether some helper that ran stands for that kind of operation. */
bool software_may_do(const Profile *profile, const char *op);

/* Whether `software_operations` took just those instructions. Not if a helper also ran with no call
 * recorded, or called code that others call too. */
bool software_is_accounted_for(const Profile *profile);
