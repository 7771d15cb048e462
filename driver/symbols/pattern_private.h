/* A parsed pattern, shared by matching and suggesting. */
#pragma once

#include "driver/symbols/name_query.h"
#include "driver/symbols/pattern.h"

struct Pattern {
    char *text;
    bool is_address;
    uint64_t address;
    char *file; /* NULL for any */
    NameQuery name;
};
