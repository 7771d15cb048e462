/* The limits that --units and --ports name, such as "mul.f32=2" and "taps=4". */
#pragma once

#include "reports/schedule/resource.h"

typedef struct {
    char *name; /* This is the memory's name, or the operation in lower case. */
    char *type; /* This is NULL for a memory, and for an operation of any type. */
    bool is_memory;
    uint32_t count;
} NamedLimit;

GArray *named_limits_new(void);

/* Appends a NamedLimit for each item of a list that is separated by commas. It fails on an item
 * that no profile could satisfy, so that this is known before a run. */
bool named_limits_parse(GArray *limits, const char *list, bool are_memories, GError **error);

/* Returns a count for each resource, which is UNLIMITED unless it is named. The caller frees them.
 * A unit that the data path does not use adds a sentence to `warnings`; an unknown memory, or two
 * limits for one resource, are an error. `limits` may be NULL. */
uint32_t *named_limits_apply(const GArray *limits, const Model *model, const GArray *resources,
                             GPtrArray *warnings, GError **error);

/* Returns the counts of all units, or of all ports, as the option takes them. Returns NULL if there
 * are none. The caller frees the text. */
char *named_limits_format(const GArray *resources, const uint32_t *counts, bool are_memories);
