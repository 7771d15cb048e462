/* The designs that the options ask for, with one model. Each is searched for when it is first
 * needed, and then kept for the other tables and the charts. */
#pragma once

#include "reports/models/hardware_options.h"
#include "reports/schedule/design.h"

/* Power is given for this clock, unless there is a --clock. */
#define DEFAULT_CLOCK_HZ 100e6

typedef struct {
    DesignSpace *space;
    uint32_t *limits; /* These are the counts of --units and --ports. The others are UNLIMITED. */
    GPtrArray *warnings; /* These sentences (char *) are about those options. */
    double clock_hz;
    double budget; /* A call may take this many cycles. It is 0 without --rate. */

    /* The functions below fill these in. */
    Design *limited, *sized;
    bool has_sized, sized_is_least, chosen_is_least;
    GPtrArray *designs;
} Accelerator;

/* Sets `hardware->accelerators` for this profile. The caller frees that array, if any. This fails
 * if the graph is damaged, or if the profile lacks what --units, --ports or --explore need. */
bool accelerators_prepare(HardwareOptions *hardware, const Profile *profile, GError **error);

/* Returns the Accelerator for a model, or NULL if it is a CPU or there is no graph. */
static inline Accelerator *accelerator_of(const HardwareOptions *hardware, uint32_t model)
{
    return hardware->accelerators ? hardware->accelerators->pdata[model] : NULL;
}

/* Returns the design for --units and --ports. Of everything else, it has as little as does not slow
 * it down. */
const Design *accelerator_schedule(Accelerator *accelerator);

/* Returns the smallest design whose slowest call is within the budget, whatever --units and --ports
 * say. Returns NULL if there is none, or no budget. */
const Design *accelerator_sized(Accelerator *accelerator);

/* Returns the Pareto Designs within --units and --ports, from the smallest to the fastest. */
const GPtrArray *accelerator_designs(Accelerator *accelerator);
/* Returns the smallest of those whose slowest call is within the budget, or NULL. */
const Design *accelerator_chosen(Accelerator *accelerator);

/* The verdict is unknown if there is no budget. */
Verdict accelerator_judge(const Accelerator *accelerator, const Design *design);
