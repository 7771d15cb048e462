/* Recognises the C library's mathematical functions, such as expf and pow, each call of which is a
 * software operation. Hardware would have a unit for it, and not the library's polynomial. */
#pragma once

#include "reports/profile/profile.h"

/* These are the kinds of operation. Each is named after its function for `double`. */
#define MATHS_OPERATIONS                                                                           \
    "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "hypot",      \
        "sin", "cos", "sincos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",    \
        "asinh", "acosh", "atanh", "erf", "erfc", "lgamma", "tgamma", "fmod"

enum { MATHS_OPERATION_COUNT = sizeof((const char *[]){MATHS_OPERATIONS}) / sizeof(const char *) };

/* Tells whether a C library has a mathematical function of that name. If so, sets `call` to what
 * one call does; its count is the number of lanes. `arch` decides the type of `long double`. */
bool maths_parse_name(const char *name, const char *arch, ProfileOperation *call);

/* Works like maths_parse_name(), but refuses a function that the program defines itself, and the
 * PLT stub of one. */
bool maths_find_function(const Profile *profile, const ProfileFunction *function,
                         ProfileOperation *call);
