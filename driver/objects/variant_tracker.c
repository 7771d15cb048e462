#include "driver/objects/variant_tracker.h"

#include "driver/program/operand_values.h"
#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/types/variants.h"
#include "driver/util/id_table.h"

/* There is room for a match on a pair of enums. */
enum { KNOWN_ENUMS = 2 };

/* An enum whose tag a thread has loaded. It is all zeros if there is none. */
typedef struct {
    uint64_t address, size;
    uint64_t tag_address, tag_size;
    const Type *variant;
} KnownEnum;

typedef struct {
    KnownEnum enums[KNOWN_ENUMS]; /* The latest is first. */
} ThreadEnums;

/* Instructions of a run, of which none but the last stores. Memory is the same for all their
 * loads, so a tag holds for those before it too. */
typedef struct {
    const Run *run;
    const uint64_t *values; /* Those of the whole run. */
    uint32_t first, end;
    const uint64_t *addresses; /* Those of their memory operands. */
} LoadSequence;

struct VariantTracker {
    AnalysisSetup *setup;
    Objects *objects;
    IdTable uses;    /* The PointerUse of each site that captures, by its id, once it has run. */
    IdTable threads; /* The ThreadEnums of each thread. */
};

static bool is_rust(const Site *site)
{
    const Module *module = site->module;
    Dwarf_Die function;
    return module->binary && builder_reads_debug_info(module) &&
           scopes_function_at(module->binary, site->address - module->bias, &function) &&
           entry_language(&function) == DW_LANG_Rust;
}

/* This runs on the tracer's thread. An index may lead to any field of an element. */
static bool may_load_tag(void *data, const Site *site)
{
    const VariantTracker *tracker = data;
    const PointerUse *use = is_rust(site) ? objects_pointer_use(tracker->objects, site, 0) : NULL;
    if (!use || !use->is_exact)
        return use && variants_are_within(use->pointer.target);
    return use->offset >= 0 && variants_find_tag(use->pointer.target, (uint64_t)use->offset).type;
}

VariantTracker *variant_tracker_new(AnalysisSetup *setup, Objects *objects)
{
    if (code_capture_level(setup->code) > CAPTURE_STACK)
        return NULL;
    VariantTracker *tracker = g_new(VariantTracker, 1);
    *tracker = (VariantTracker){setup, objects};
    code_capture_loads(setup->code, may_load_tag, tracker);
    return tracker;
}

void variant_tracker_free(VariantTracker *tracker)
{
    code_capture_loads(tracker->setup->code, NULL, NULL);
    id_table_clear(&tracker->uses);
    id_table_clear(&tracker->threads);
    g_free(tracker);
}

/* Code that is not counted runs around these events, and may change a tag. */
void variant_tracker_event(VariantTracker *tracker, const Event *event)
{
    switch (event->kind) {
    case EVENT_REGION_ENTER:
    case EVENT_REGION_RESUME:
    case EVENT_ALLOCATE:
    case EVENT_FREE:
        *ID_TABLE_SLOT(&tracker->threads, ThreadEnums, event->thread) = (ThreadEnums){0};
        break;
    default:
        break;
    }
}

static bool is_any_known(const ThreadEnums *known)
{
    return known->enums[0].variant || known->enums[1].variant;
}

/* Safe code loads a tag again before it uses a field that may have changed. So even a load of the
 * tag ends what is known, unless its value is captured. */
static void forget_touched(ThreadEnums *known, uint64_t address, uint64_t size)
{
    for (KnownEnum *each = known->enums; each < known->enums + KNOWN_ENUMS; each++)
        if (address < each->tag_address + each->tag_size && each->tag_address < address + size)
            *each = (KnownEnum){0};
}

/* An indexed array is taken to begin at its data object's start. If it does not, no enum lies where
 * the result says, and so nothing is moved. */
static EnumTag find_tag(VariantTracker *tracker, const EventContext *context, const Run *run,
                        const Site *site, uint64_t address)
{
    const PointerUse **use = ID_TABLE_SLOT(&tracker->uses, const PointerUse *, site->id);
    if (!*use)
        *use = objects_pointer_use(tracker->objects, site, 0);
    const uint64_t offset =
        (*use)->is_exact
            ? (uint64_t)(*use)->offset
            : address -
                  objects_find(tracker->objects, context, run, site, address, address + 1).base;
    return variants_find_tag((*use)->pointer.target, offset);
}

static void learn(VariantTracker *tracker, const EventContext *context, ThreadEnums *known,
                  const LoadSequence *sequence, uint32_t index, uint64_t address)
{
    const BasicBlock *block = sequence->run->block;
    const Site *site = block->sites[index];
    const EnumTag tag = find_tag(tracker, context, sequence->run, site, address);
    const uint64_t value = sequence->values[block_captured_words(block, index).first];
    const Type *variant =
        tag.member ? variants_match(&tag, value, site->instruction.operands[0].size) : NULL;
    if (!variant)
        return;
    if (known->enums[0].variant)
        known->enums[1] = known->enums[0];
    known->enums[0] = (KnownEnum){address - tag.member->offset, tag.type->size, address,
                                  tag.member->size, variant};
}

static void read_tags(VariantTracker *tracker, const EventContext *context, ThreadEnums *known,
                      const LoadSequence *sequence)
{
    const uint64_t *address = sequence->addresses;
    for (uint32_t i = sequence->first; i < sequence->end; i++) {
        const Site *site = sequence->run->block->sites[i];
        for (uint32_t o = 0; o < site->instruction.operand_count; o++, address++) {
            const MemoryOperand *operand = &site->instruction.operands[o];
            if (operand->reads)
                forget_touched(known, *address, operand->size);
            if (site->captures)
                learn(tracker, context, known, sequence, i, *address);
        }
    }
}

/* Returns the address that follows the sequence's last. */
static const uint64_t *assign_loads(const VariantTracker *tracker, const EventContext *context,
                                    ThreadEnums *known, const LoadSequence *sequence)
{
    const uint64_t *address = sequence->addresses;
    for (uint32_t i = sequence->first; i < sequence->end; i++) {
        const Site *site = sequence->run->block->sites[i];
        for (uint32_t o = 0; o < site->instruction.operand_count; o++, address++) {
            const MemoryOperand *operand = &site->instruction.operands[o];
            for (const KnownEnum *each = known->enums; each < known->enums + KNOWN_ENUMS; each++)
                if (operand->reads && *address - each->address < each->size &&
                    (*address != each->tag_address || operand->size > each->tag_size))
                    objects_assign_variant(tracker->objects, context, sequence->run, site,
                                           &(Access){*address, .size = operand->size},
                                           each->address, each->variant);
            if (operand->writes)
                forget_touched(known, *address, operand->size);
        }
    }
    return address;
}

static bool stores(const Instruction *instruction)
{
    for (uint32_t o = 0; o < instruction->operand_count; o++)
        if (instruction->operands[o].writes)
            return true;
    return false;
}

/* Returns whether a tag may change unseen during a basic block, or before the next. */
static bool hides_stores(const RecorderOptions *options, const BasicBlock *block)
{
    const bool may_leave = block->flow != FLOW_NEXT && block->flow != FLOW_BRANCH;
    return block->irregular || block->flow == FLOW_SYSCALL ||
           block_last(block)->instruction.class == CLASS_ATOMIC ||
           (may_leave && (options->self || options->skips));
}

/* `values` are those of `run`, or of one of its repeats. */
static void take_run(VariantTracker *tracker, const EventContext *context, ThreadEnums *known,
                     const Run *run, const uint64_t *values)
{
    const BasicBlock *block = run->block;
    LoadSequence sequence = {run, values, .addresses = values};
    while (!block->irregular && sequence.end < block->length) {
        sequence.first = sequence.end;
        while (!stores(&block->sites[sequence.end++]->instruction) && sequence.end < block->length)
            continue;
        read_tags(tracker, context, known, &sequence);
        sequence.addresses = assign_loads(tracker, context, known, &sequence);
    }
    if (hides_stores(tracker->setup->options, block))
        *known = (ThreadEnums){0};
}

void variant_tracker_take(VariantTracker *tracker, const EventContext *context, const Run *runs,
                          size_t count)
{
    ThreadEnums *known = ID_TABLE_SLOT(&tracker->threads, ThreadEnums, context->thread);
    for (size_t i = 0; !context->in_allocator && i < count; i++)
        if (runs[i].block->captured_count || is_any_known(known))
            take_run(tracker, context, known, &runs[i], runs[i].values);
}

void variant_tracker_repeat(VariantTracker *tracker, const EventContext *context,
                            const Repeats *repeats)
{
    const Run *run = repeats->first;
    ThreadEnums *known = ID_TABLE_SLOT(&tracker->threads, ThreadEnums, context->thread);
    for (size_t n = 0; !context->in_allocator && n < repeats->count &&
                       (run->block->captured_count || is_any_known(known));
         n++)
        take_run(tracker, context, known, run, run->values + n * repeats->stride);
}
