/* Software operations are those that a processor lacks, and that helper functions do in its place.
 * A helper is one of the compiler's, such as __aeabi_fmul or __divdi3, or a mathematical function
 * of the C library, such as expf. They are found from the names of functions and the calls between
 * them. */
#pragma once

#include "reports/profile/profile.h"

/* Tells whether a function of that name is one of the compiler's helpers, and if so sets the
 * operation and type that it implements. */
bool software_find_helper(const char *name, const char **op, const char **type);

/* Tells whether the function with this index is one of the compiler's helpers or of the C library's
 * mathematical functions, and if so sets what one call of it does. */
bool software_find_operation(const Profile *profile, uint32_t index, ProfileOperation *call);

/* Fills in `software_operations` and the functions' `is_helper` from the call edges. No edge's
 * function may be PROFILE_NONE. */
void software_derive(Profile *profile);

/* Tells whether an instruction, which may be PROFILE_NONE, is in a function that `is_helper`. */
bool software_is_in_helper(const Profile *profile, uint32_t instruction);

/* Returns how many instructions ran in the helpers' own code. This needs no call edges. */
uint64_t software_helper_instructions(const Profile *profile);

/* Tells whether some helper that ran implements that kind of operation. */
bool software_may_do(const Profile *profile, const char *op);

/* Returns how many instructions the helpers ran in functions that other code calls too, such as
 * fabs. Those functions are not helpers. */
uint64_t software_shared_instructions(const Profile *profile);

/* Tells whether `software_operations` accounts for exactly the helpers' instructions and the shared
 * ones. It does not if a helper also ran with no call recorded. */
bool software_is_accounted_for(const Profile *profile);
