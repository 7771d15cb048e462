#include "driver/objects/stack_spans.h"

#include "driver/record/memory/address_map.h"

/* convention_cfa() may round these bits of the stack pointer. */
enum { CFA_ROUNDED_BITS = 3 };

static const GArray *find_slots(const AnalysisSetup *setup, TypeInference *inference,
                                const Module *module, uint64_t address)
{
    const GArray *known = inference_known_slots(inference, module, address);
    if (known)
        return known;
    SYMBOL_LOCK_HOLD(setup->lock);
    return inference_slots(inference, module, address);
}

StackSpan stack_span_find(const AnalysisSetup *setup, TypeInference *inference,
                          const FrameQuery *query, const Extent *stack, uint64_t address,
                          uint64_t end)
{
    const Site *site = query->site;
    Activation frames[2];
    const uint32_t count = replay_find(query->replay, query->run, site, address, frames);
    StackSpan span = {.start = stack->start,
                      .end = count > 0 ? MIN(end, frames[0].cfa) : end,
                      .is_own = count == 1,
                      .alignment = CFA_ROUNDED_BITS};
    for (const Activation *frame = frames; frame < frames + count; frame++) {
        const Module *module =
            frame->address == site->address
                ? site->module
                : non_heap_map_module(setup->address_map->non_heap, frame->address);
        const GArray *slots = find_slots(setup, inference, module, frame->address);
        for (uint32_t i = 0; i < slots->len; i++) {
            const FrameSlot *slot = &g_array_index(slots, FrameSlot, i);
            const uint64_t start = frame_address_resolve(&slot->address, frame->cfa);
            span.alignment |= ~slot->address.mask;
            if (address - start < slot->part_size) {
                span.variable = slot->variable;
                span.module = module;
                span.base = start - slot->part_offset;
                span.start = MAX(span.start, start);
                span.limit = span.end;
                span.end = MIN(end, start + slot->part_size);
                return span;
            }
            if (start > address)
                span.end = MIN(span.end, start);
            else
                span.start = MAX(span.start, start + slot->part_size);
        }
    }
    span.limit = span.end;
    return span;
}
