/* A resource is what operations and accesses compete for: the functional units of one kind, or the
 * ports of one memory. A design is a count for each resource. */
#pragma once

#include "reports/models/estimate.h"

#define UNLIMITED UINT32_MAX

typedef struct {
    char *name;                   /* This is what --units or --ports takes, such as "mul.f32". */
    const char *op, *type;        /* These are NULL for ports. */
    const EstimateMemory *memory; /* This is NULL for units. */
    const ModelEntry *entry;      /* It gives the area of one unit or port. */
    uint32_t interval;            /* Each use keeps one busy for this many cycles. */
    double per_call;              /* An average call of the whole run has this many uses. */
    /* One of them adds this much to a design's size. It is 0 if the model has no figure. */
    double size;
} Resource;

/* Returns a Resource for each of the estimate's memories, in their order, and then for its units.
 */
GArray *resources_new(const Estimate *estimate);

/* Returns the index of the unit that does an operation, or PROFILE_NONE if there is none. */
uint32_t resources_find_unit(const GArray *resources, const Model *model, const char *op,
                             const char *type);
/* Does the same, but appends the unit if it is missing. */
uint32_t resources_add_unit(GArray *resources, const Model *model, const char *op,
                            const char *type);

static inline const Resource *resource_at(const GArray *resources, uint32_t index)
{
    return &g_array_index(resources, Resource, index);
}

/* Returns how many of `count` units or ports take area. A memory's own area includes one port. */
static inline uint32_t resource_priced(const Resource *resource, uint32_t count)
{
    return count - (resource->memory != NULL);
}

/* Designs are ordered by one number, their size. It is the area if the model has that. An FPGA's
 * resources are converted to LUTs. With neither, it is the number of units and further ports. */
typedef enum { SIZE_AREA, SIZE_LUTS, SIZE_COUNT } SizeMeasure;
enum { LUTS_PER_DSP = 240, FFS_PER_LUT = 2 };

SizeMeasure size_measure(const Model *model);
/* Returns the size of one unit, port or byte. */
double size_of_entry(const Model *model, const ModelEntry *entry);
