#include "driver/engine/step/plan.h"

G_STATIC_ASSERT(BLOCK_MAX_LENGTH <= 64);

StepPlan plan_steps(const BasicBlock *block, uint32_t first, bool addresses, bool restores)
{
    StepPlan plan = {.end = first};
    RegisterSet changed = 0;
    for (; plan.end < block->length; plan.end++) {
        const Instruction *instruction = &block->sites[plan.end]->instruction;
        const CapturePlan *captures = addresses ? block->sites[plan.end]->captures : NULL;
        if (captures && (captures->has_wide || captures->has_memory) && plan.end > first)
            break;
        const RegisterSet needs = (addresses || block->irregular ? instruction->needs : 0) |
                                  (captures ? captures->needs : 0);
        const bool late = needs & changed;
        const bool may_return = instruction->flow == FLOW_RETURN || instruction->indirect;
        const RegisterSet writes = restores && may_return ? UINT64_MAX : instruction->writes;
        if (writes & (plan.after | (late ? needs : 0)))
            break;
        if (late) {
            plan.late |= UINT64_C(1) << plan.end;
            plan.after |= needs;
        } else {
            plan.before |= needs;
        }
        changed |= writes;
    }
    return plan;
}
