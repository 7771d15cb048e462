/* A parsed pattern, shared by matching and suggesting. */
#pragma once

#include "driver/symbols/match/name_query.h"
#include "driver/symbols/match/pattern.h"

struct Pattern {
    char *text;
    bool is_address;
    uint64_t address;
    char *file; /* NULL for any */
    NameQuery name;
};
