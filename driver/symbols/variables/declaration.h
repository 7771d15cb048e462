/* A variable as the source declares it. */
#pragma once

#include "driver/symbols/types/types.h"

typedef struct {
    const char *name;
    const Type *type;
    /* The function, inlined or not, that declares it (NULL for a global), and the line. */
    SourceFrame declared;
    uint64_t alignment; /* of a local variable, if the source asked for one; else 0 */
} Declaration;
