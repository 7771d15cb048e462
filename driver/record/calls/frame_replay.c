#include "driver/record/calls/frame_replay.h"

#include <string.h>

#include "driver/util/compare.h"

/* Gives the stack the frames that it had during an interval. */
static void replay_frames(FrameReplay *replay, uint32_t interval)
{
    ReplayedStack *stack = replay->logged.stack;
    size_t i = replay->replayed;
    for (; i < replay->logged.change_count && replay->logged.changes[i].interval <= interval; i++) {
        const FrameChange *change = &replay->logged.changes[i];
        if (G_UNLIKELY(change->index == stack->capacity)) {
            stack->capacity = 2 * stack->capacity + 16;
            stack->frames = g_renew(FramePosition, stack->frames, stack->capacity);
        }
        stack->frames[change->index] = change->position;
        stack->depth = change->index + change->is_push;
    }
    replay->replayed = i;
}

void replay_finish_frames(FrameReplay *replay)
{
    replay_frames(replay, UINT32_MAX);
    replay->replayed = 0;
}

/* Returns the activation of the frame at `index`, which any frames with its stack pointer share. */
static Activation activation_of(const ReplayedStack *stack, const Site *site, uint32_t index)
{
    const uint64_t sp = stack->frames[index].sp;
    while (index < stack->depth && stack->frames[index].sp == sp)
        index++;
    const BasicBlock *call = index < stack->depth ? stack->frames[index].call : NULL;
    return (Activation){(call ? block_last(call) : site)->address,
                        convention_cfa(stack->convention, sp)};
}

uint32_t replay_find(FrameReplay *replay, const Run *run, const Site *site, uint64_t address,
                     Activation found[2])
{
    replay_frames(replay, replay_interval(replay, run));
    const ReplayedStack *stack = replay->logged.stack;
    const uint32_t above = (uint32_t)PARTITION_POINT(
        i, stack->depth, convention_cfa(stack->convention, stack->frames[i].sp) > address);
    if (above < stack->depth)
        found[1] = activation_of(stack, site, above);
    if (above > 0) {
        found[0] = activation_of(stack, site, above - 1);
        return 1 + (above < stack->depth);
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

/* Adds `part`, or subtracts it if `sign` is all ones, with no branch to mispredict. */
static inline void add_signed(Counters *restrict sum, const Counters *restrict part, uint64_t sign)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < sizeof *sum / sizeof(uint64_t); i++)
        ((uint64_t *)sum)[i] += (((const uint64_t *)part)[i] ^ sign) - sign;
}

/* A call gets the region's counters at its pop, less those at its push. */
void replay_finish_counters(FrameReplay *replay)
{
    const LoggedFrames logged = replay->logged;
    Counters sum = logged.stack->counters;
    for (Counters *own = replay->counters; own <= replay->counters + logged.last_interval; own++) {
        const Counters before = sum;
        add_signed(&sum, own, 0);
        *own = before;
    }
    logged.stack->counters = sum;
    for (size_t i = 0; i < logged.change_count; i++) {
        const FrameChange *change = &logged.changes[i];
        add_signed(change->inclusive, &replay->counters[change->interval],
                   -(uint64_t)change->is_push);
    }
    memset(replay->counters, 0, (logged.last_interval + 1) * sizeof *replay->counters);
}
