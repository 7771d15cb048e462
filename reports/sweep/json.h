/* Writes a fitted sweep as JSON. */
#pragma once

#include "reports/sweep/sweep.h"

void sweep_to_json(const Sweep *sweep, GString *out);
