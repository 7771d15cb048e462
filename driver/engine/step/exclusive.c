#include "driver/engine/step/exclusive.h"

#include "driver/engine/step/operand_capture.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"

static const Site *site_at(const ExclusiveSequence *sequence, uint32_t index)
{
    return sequence->blocks[index]->sites[0];
}

static bool add_exit(ExclusiveSequence *sequence, uint64_t address)
{
    for (uint32_t i = 0; i < sequence->exit_count; i++)
        if (sequence->exits[i] == address)
            return true;
    if (sequence->exit_count == EXCLUSIVE_MAX_EXITS)
        return false;
    sequence->exits[sequence->exit_count++] = address;
    return true;
}

static bool find_exits(ExclusiveSequence *sequence)
{
    const uint64_t start = site_at(sequence, 0)->address;
    const uint64_t end = site_next(site_at(sequence, sequence->length - 1));
    add_exit(sequence, end);
    for (uint32_t i = 0; i < sequence->length; i++) {
        const Site *site = site_at(sequence, i);
        const uint64_t target = site_target(site);
        if (site->instruction.flow == FLOW_BRANCH &&
            ((target > start && target < end) || !add_exit(sequence, target)))
            return false;
    }
    return true;
}

ExclusiveSequence *exclusive_find(Trace *trace, const BasicBlock *first)
{
    ExclusiveSequence *sequence = &(ExclusiveSequence){0};
    for (const BasicBlock *block = first; block && sequence->length < EXCLUSIVE_MAX_LENGTH;) {
        const Site *site = block->sites[0];
        const Instruction *instruction = &site->instruction;
        if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_BRANCH)
            break;
        sequence->blocks[sequence->length++] = code_slice(trace->code, block, 0, 1);
        sequence->reads |= instruction->needs | instruction->reads;
        if (instruction->exclusive == EXCLUSIVE_STORE)
            return find_exits(sequence) ? g_memdup2(sequence, sizeof *sequence) : NULL;
        block = image_block_in(trace->image, site_next(site), instruction->next_mode);
    }
    return NULL;
}

/* Returns the index of the branch that left for `pc`, or the sequence's length if none did. */
static uint32_t find_taken(Trace *trace, const ExclusiveSequence *sequence, uint64_t pc,
                           const Registers *after)
{
    const bool may_be_whole = pc == site_next(site_at(sequence, sequence->length - 1));
    uint32_t taken = sequence->length;
    for (uint32_t i = sequence->length; i-- > 0;) {
        const Site *site = site_at(sequence, i);
        if (site->instruction.flow != FLOW_BRANCH || site_target(site) != pc ||
            !decoder_condition_holds(code_decoder(trace->code), &site->instruction, after))
            continue;
        if (taken < sequence->length || may_be_whole) {
            g_autofree char *place = image_describe(trace->image, site->address);
            trace_note(trace,
                       "an atomic sequence in %s has two ways to one place, and cannot be "
                       "stepped; its count may be off by a few instructions",
                       place);
        }
        taken = i;
    }
    return taken;
}

void exclusive_report(Trace *trace, const Thread *thread, const ExclusiveSequence *sequence,
                      uint64_t pc, const Registers *after)
{
    const uint32_t taken = find_taken(trace, sequence, pc, after);
    RegisterSet changed = 0;
    for (uint32_t i = 0; i < sequence->length && i <= taken; i++) {
        const BasicBlock *block = sequence->blocks[i];
        const Site *site = block->sites[0];
        const Instruction *instruction = &site->instruction;
        if (site->address == pc && taken == sequence->length)
            return; /* A signal has stopped the thread here. */
        const Registers *tested = instruction->reads & changed ? after : &sequence->before;
        if (instruction->is_predicated &&
            !decoder_condition_holds(code_decoder(trace->code), instruction, tested))
            block = image_skipped(trace->image, block);
        uint64_t values[IRREGULAR_MAX_WORDS] = {0};
        instruction_capture(instruction, site->address,
                            instruction->needs & changed ? after : &sequence->before, values);
        /* There are only captures if a jump led into the sequence before its load had run. */
        if (block->sites[0]->captures)
            operand_capture_general(trace, site, tested, values + block->value_count);
        changed |= block->sites[0]->instruction.writes;
        const Run run = run_make(block, values, i == taken);
        if (thread_mode(thread) == MODE_COUNTED)
            trace_emit(trace, &(Event){EVENT_RUNS, thread->id, .runs = {&run, 1}});
    }
}
