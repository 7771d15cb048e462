/* The types that the user gave to data objects with --type SITE=TYPE. */
#pragma once

#include "driver/record/memory/allocation_origins.h"
#include "driver/symbols/types/types.h"

typedef struct Overrides Overrides;

/* Returns what is wrong with the form of one value of --type, or NULL. */
const char *override_fault(const char *text);

/* `texts` are the values of --type, and may be NULL. Each must have passed override_fault(). */
Overrides *overrides_new(const char *const *texts);
void overrides_free(Overrides *overrides);

/* Adds a module to those in which the types are looked for. */
void overrides_add_module(Overrides *overrides, const Module *module);

/* Returns the type that the user gave to the data object called `name`, or NULL. The type is looked
 * for in `module` first. Either of the two may be NULL. */
const Type *overrides_for_name(Overrides *overrides, const char *name, const Module *module);
/* Returns the type that the user gave to heap blocks allocated by way of `frame`, or NULL. */
const Type *overrides_for_frame(Overrides *overrides, const OriginFrame *frame);

/* Adds a message to `faults` for each override whose type or site was not found. `examples` lists
 * some valid sites for that message, and may be empty. */
void overrides_check(const Overrides *overrides, const char *examples, GPtrArray *faults);
