/* Replays bitwise operations. A vector's bitwise operation has no lanes of its
 * own, so it takes those of its inputs. Where it only keeps, clears or chooses whole bytes, it is
 * wiring. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

static inline bool is_bitwise(const MicroOperation *step)
{
    return step->variant >= VARIANT_AND && step->variant <= VARIANT_NOT;
}

void bitwise_replay(Machine *machine, const MicroOperation *step);
