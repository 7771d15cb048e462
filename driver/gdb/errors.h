/* Why a program could not be traced. */
#pragma once

#include <glib.h>

#define TARGET_ERROR (target_error_quark())
GQuark target_error_quark(void);

typedef enum {
    TARGET_ERROR_NOT_FOUND,  /* there is no such program */
    TARGET_ERROR_CANNOT_RUN, /* there is, but we cannot run it */
    TARGET_ERROR_FAILED,
} TargetError;
