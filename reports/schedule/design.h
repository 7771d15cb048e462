/* A design has a count of each unit and port. It has been scheduled in full, and priced. */
#pragma once

#include "reports/schedule/design_space.h"

typedef struct {
    const DesignSpace *space;
    uint32_t *counts;
    const Schedule *schedule;
    double cycles, worst_cycles; /* These are of the mean call, and of the slowest. */
    /* The kinds from FIGURE_AREA on sum the units, the storage and its further ports. */
    EstimateSum resources[FIGURE_KINDS];
    double size; /* This is in the model's SizeMeasure. */
} Design;

/* Takes ownership of the counts, none of which may be UNLIMITED. */
Design *design_new(const DesignSpace *space, uint32_t *counts);
void design_free(Design *design);

/* Returns the fraction of the cycles in which a resource's units or ports are busy. */
double design_busy(const Design *design, uint32_t resource);

/* Adds the area and FPGA resources of `count` units, or of a memory with so many ports, to `sums`.
 */
void design_add_resource(const DesignSpace *space, uint32_t index, uint32_t count,
                         EstimateSum *sums);

/* Returns the energy of a mean call, which is the same in every design. */
double design_energy_pj(const Design *design);
/* Returns the power when each call begins as the one before it ends. */
double design_power_mw(const Design *design, double clock_hz);

/* Returns the names (const char *) of the busiest resources that `limits` has a limit for. The
 * array is empty if the dependences limit the design, because its cycles are near the critical
 * path's. */
GPtrArray *design_bottlenecks(const Design *design, const uint32_t *limits);

/* Returns the least cycles from the start of one call to that of the next, if calls overlap and the
 * resources have these limits. The graph must have several calls. */
double design_interval(const Design *design, const uint32_t *limits);

/* Returns the options that give this design, quoted for a shell. The caller frees them. */
char *design_options(const Design *design);
/* Lists only the counts above 1, since most are 1 in most designs. The caller frees the text. */
char *design_summary(const Design *design);
