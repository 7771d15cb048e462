#include "driver/record/activations.h"

#include "driver/util/compare.h"

/* Returns the activation of the frame at `index`, which any frames with its stack pointer share. */
static Activation activation_of(const CallStack *stack, const Site *site, uint32_t index)
{
    const FramePosition *frames = stack->replayed.frames;
    const uint64_t sp = frames[index].sp;
    while (index < stack->replayed.depth && frames[index].sp == sp)
        index++;
    const BasicBlock *call = index < stack->replayed.depth ? frames[index].call : NULL;
    return (Activation){(call ? block_last(call) : site)->address,
                        convention_cfa(stack->convention, sp)};
}

uint32_t activations_find(CallStack *stack, const Run *run, const Site *site, uint64_t address,
                          Activation found[2])
{
    frame_log_replay(stack->log, &stack->replayed, frame_log_interval(stack->log, run));
    const uint32_t depth = stack->replayed.depth;
    const uint32_t above = (uint32_t)PARTITION_POINT(
        i, depth, convention_cfa(stack->convention, stack->replayed.frames[i].sp) > address);
    if (above < depth)
        found[1] = activation_of(stack, site, above);
    if (above > 0) {
        found[0] = activation_of(stack, site, above - 1);
        return 1 + (above < depth);
    }
    const Callers *callers = &stack->callers;
    for (uint32_t i = 0; i < callers->count; i++) {
        found[0] = (Activation){callers->addresses[i] - 1, callers->cfas[i]};
        if (found[0].cfa > address)
            return 2;
        found[1] = found[0];
    }
    return 0;
}
