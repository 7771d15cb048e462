/* The macros that key tables are written with. Only .c files include them, as their names are
 * short. Each takes further members of the SchemaField or Schema as its last arguments. */
#pragma once

#include "reports/profile/schema/schema.h"

/* Describes a member whose key is `name`. `kind` is a SchemaFieldType without its prefix. */
#define FIELD(kind, name, Struct, member, ...)                                                     \
    {                                                                                              \
        .type = FIELD_##kind, .key = (name), .offset = offsetof(Struct, member), __VA_ARGS__       \
    }

/* Describes a member whose key is its own name. */
#define MEMBER(kind, Struct, member, ...) FIELD(kind, #member, Struct, member, __VA_ARGS__)

/* Describes an index into the top-level array whose key is `array`. */
#define INDEX(Struct, member, array, ...)                                                          \
    MEMBER(INDEX, Struct, member, .target = (array), __VA_ARGS__)

/* Describes a struct whose keys stand in the enclosing object. */
#define GROUP(Struct, member, group, ...)                                                          \
    FIELD(GROUP, NULL, Struct, member, .schema = (group), __VA_ARGS__)

/* Gathers some members of the enclosing struct into a JSON object of their own. */
#define SUBOBJECT(name, members, ...)                                                              \
    {                                                                                              \
        .type = FIELD_OBJECT, .key = (name), .schema = (members), __VA_ARGS__                      \
    }

#define SCHEMA(Struct, table, ...)                                                                 \
    {                                                                                              \
        (table), G_N_ELEMENTS(table), sizeof(Struct), __VA_ARGS__                                  \
    }

#define REQUIRED .required = true
#define KEY .merge = MERGE_KEY
#define FIRST .merge = MERGE_FIRST
#define SETTING .merge = MERGE_SETTING
#define BY_HAND .merge = MERGE_BY_HAND
