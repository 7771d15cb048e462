/* The types that the user gave to data objects with --type SITE=TYPE. */
#pragma once

#include "driver/record/memory/origins.h"
#include "driver/symbols/types/types.h"

typedef struct Overrides Overrides;

/* What is wrong with the form of one, or NULL. */
const char *override_fault(const char *text);

/* `texts` have no such fault, and may be NULL. */
Overrides *overrides_new(const char *const *texts);
void overrides_free(Overrides *overrides);

/* Types are looked for in the modules that have been loaded. */
void overrides_add_module(Overrides *overrides, const Module *module);

/* The type for an object of this name, which may be NULL, in `module`; or NULL. */
const Type *overrides_for_name(Overrides *overrides, const char *name, const Module *module);
/* The same for blocks that were allocated by way of a frame. */
const Type *overrides_for_frame(Overrides *overrides, const OriginFrame *frame);

/* Adds a message to `faults` for each that named no type or no object. `examples` of sites may be
 * empty. */
void overrides_check(const Overrides *overrides, const char *examples, GPtrArray *faults);
