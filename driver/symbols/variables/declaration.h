/* A variable as the source declares it. */
#pragma once

#include "driver/symbols/types/types.h"

typedef struct {
    const char *name;
    const Type *type;
    /* This gives the line and the function, inlined or not. A global's function is NULL. */
    SourceFrame declared;
    /* This is 0 unless the source asks for the alignment of a local variable. */
    uint64_t alignment;
    bool is_parameter;
} Declaration;
