/* Lists the callers of a thread that has entered the runtime. This header is a part of runtime.c.
 */
#pragma once

#include "driver/decode/x86/x86.h"
#include "driver/engine/fast/runtime/requests.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/runtime/walk_cache.h"
#include "driver/symbols/dwarf/unwind_rule.h"

/* Reads the rule for a return address as part of a walk. */
SHARED_INLINE DirectoryValue read_rule(ThreadContext *context, WalkRead **reads, uint64_t address)
{
    for (;;) {
        const DirectoryNode *node =
            directory_node(SHARED, POINTER(ARENA_CODE), TOPIC_UNWIND, address);
        const DirectoryValue rule = {node ? walk_read(reads, &node->value) : 0};
        if (rule.bits)
            return rule;
        *reads -= node != NULL;
        if (!request(context, TOPIC_UNWIND, address).bits)
            return rule;
    }
}

/* Unwinds as image_backtrace() does. If a load faults, stepcount takes over.
 * The frame pointer is only read where a rule uses it, because most code keeps other values in that
 * register, which would tell equal walks apart. */
static RUNTIME const Walk *walk_stack(ThreadContext *context, Walk *walk)
{
    WalkRead *reads = walk->reads;
    const uint64_t *fp_place = &context->registers[X86_RBP];
    uint64_t sp = walk_read(&reads, &context->registers[X86_RSP]) + 8;
    uint32_t count = 0;
    for (uint64_t address; count < CALL_FRAMES && (address = walk_read(&reads, POINTER(sp - 8)));) {
        walk->cfas[count] = 0;
        walk->frames[count++] = address;
        const DirectoryValue rule = read_rule(context, &reads, address);
        if (rule.unwind.kind == UNWIND_STOP)
            break;
        const uint64_t base = rule.unwind.kind == UNWIND_FROM_SP ? sp : walk_read(&reads, fp_place);
        uint64_t caller = base + (uint64_t)rule.unwind.offset;
        if (rule.unwind.kind == UNWIND_THROUGH_FP)
            caller = walk_read(&reads, POINTER(caller));
        if (caller <= sp)
            break;
        if (rule.unwind.kind == UNWIND_THROUGH_FP)
            fp_place = POINTER(base);
        else if (rule.unwind.saved_fp)
            fp_place = POINTER(caller + (uint64_t)rule.unwind.saved_fp);
        sp = walk->cfas[count - 1] = caller;
    }
    walk->frame_count = count;
    SHARED_STORE(walk->read_count, (uint32_t)(reads - walk->reads));
    return walk;
}

SHARED_INLINE const Walk *find_callers(ThreadContext *context)
{
    const uint64_t sp = context->registers[X86_RSP];
    WalkSet *set = walk_cache_set(context, sp, word_at(sp));
    const Walk *walk = walk_cache_find(set);
    return walk ? walk : walk_stack(context, walk_cache_replace(set));
}

/* Copies a word for every frame that there can be. The stores are volatile so that the compiler
 * does not call memcpy. */
SHARED_INLINE void copy_frames(volatile uint64_t *to, const uint64_t *from)
{
#pragma GCC unroll 12
    for (uint32_t i = 0; i < CALL_FRAMES; i++)
        to[i] = from[i];
}

/* Writes the return addresses of an allocation to its record, and returns their end. */
SHARED_INLINE uint64_t *list_frames(ThreadContext *context, RuntimeRecord *record)
{
    const Walk *walk = find_callers(context);
    copy_frames(record->call.frames, walk->frames);
    return record->call.frames + walk->frame_count;
}

/* Does the same for a region, whose record also has the CFAs. */
static RUNTIME uint64_t *list_callers(ThreadContext *context, RuntimeRecord *record)
{
    const Walk *walk = find_callers(context);
    copy_frames(record->enter.cfas, walk->cfas);
    copy_frames(record->enter.frames, walk->frames);
    return record->enter.frames + walk->frame_count;
}
