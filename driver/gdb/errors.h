/* Why a program could not be traced. */
#pragma once

#include <glib.h>

#define TARGET_ERROR (target_error_quark())
GQuark target_error_quark(void);

typedef enum {
    TARGET_ERROR_NOT_FOUND,  /* There is no such program. */
    TARGET_ERROR_CANNOT_RUN, /* The program exists, but cannot be run. */
    TARGET_ERROR_FAILED,
    /* The interpreter lacks something that this emulator needs. None of the program has run. */
    TARGET_ERROR_NEEDS_STEPPING,
} TargetError;
