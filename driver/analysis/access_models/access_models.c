#include "driver/analysis/access_models/access_models.h"

#include "driver/analysis/access_models/operand_table.h"
#include "driver/analysis/access_models/reuse.h"
#include "driver/analysis/access_models/sharing.h"
#include "driver/analysis/access_models/tlb.h"

/* So many listed accesses fit in the real first-level cache. */
enum { LIST_LIMIT = 512 };

struct AccessModels {
    AnalysisSetup *setup;
    Objects *objects;
    ModelSettings settings;
    OperandTable operands;
    Tlbs *tlbs;
    Sharing *sharing;
    Reuse *reuse;

    /* The rest belongs to the runs that are being taken. */
    const EventContext *context;
    const AccessCounter *counter; /* This is NULL if they have all been counted. */
    size_t count;
    ModelAccess list[LIST_LIMIT + BLOCK_MAX_VALUES];
};

AccessModels *access_models_new(AnalysisSetup *setup, Objects *objects,
                                const ModelSettings *settings)
{
    const bool *parts = setup->options->parts;
    if (!parts[PART_TLB] && !parts[PART_SHARING] && !parts[PART_REUSE])
        return NULL;
    AccessModels *models = g_new0(AccessModels, 1);
    models->setup = setup;
    models->objects = objects;
    models->settings = *settings;
    models->tlbs = parts[PART_TLB] ? tlbs_new(&settings->tlb) : NULL;
    models->sharing = parts[PART_SHARING] ? sharing_new(setup, objects, &models->operands) : NULL;
    models->reuse = parts[PART_REUSE] ? reuse_new(settings->reuse_line_size) : NULL;
    return models;
}

void access_models_free(AccessModels *models)
{
    g_clear_pointer(&models->tlbs, tlbs_free);
    g_clear_pointer(&models->sharing, sharing_free);
    g_clear_pointer(&models->reuse, reuse_free);
    operand_table_clear(&models->operands);
    g_free(models);
}

void access_models_prepare(AccessModels *models, const BasicBlock *block)
{
    operand_table_add(&models->operands, block);
}

void access_models_event(AccessModels *models, const Event *event)
{
    if (models->tlbs)
        tlbs_event(models->tlbs, event);
    if (models->sharing)
        sharing_event(models->sharing, event);
    if (models->reuse)
        reuse_event(models->reuse, event);
}

static DataCounters counters_of(uint32_t outcomes)
{
    return (DataCounters){
        .tlb = {(outcomes & OUTCOME_TLB_MISS) != 0},
        .reuse = {(outcomes & OUTCOME_REUSE_PAST_4K) != 0, (outcomes & OUTCOME_REUSE_PAST_32K) != 0,
                  (outcomes & OUTCOME_REUSE_PAST_1M) != 0, (outcomes & OUTCOME_FIRST_TOUCH) != 0}};
}

/* An access is charged to the data object in which it begins. */
static void charge(AccessModels *models, const ModelAccess *access)
{
    const ObjectSpan span =
        objects_find(models->objects, models->context, access->run, access->operand->site,
                     access->address, access->address + access->size);
    const DataCounters counters = counters_of(access->outcomes);
    counters_add_data(context_counters(models->context, access->run), &counters);
    operand_table_count(&models->operands, access->operand, &counters);
    data_counters_add(&span.object->counters, &counters);
    const uint64_t base = span.base - object_group_offset(span.extent, NULL, access->address);
    if (models->setup->options->parts[PART_FIELDS])
        objects_count(models->objects, span.object,
                      &(ByteRange){access->address - base, span.end - access->address},
                      &(Heat){.counters = counters});
}

/* If it takes frames to find an access's data object, this counts the runs up to the access's own,
 * and returns true. */
static bool reach_frames(const AccessModels *models, const ModelAccess *access)
{
    const uint64_t address = access->address;
    const AccessCounter *counter = models->counter;
    if (!counter || !models->setup->options->parts[PART_FIELDS] ||
        address_map_owner(models->setup->address_map, address, address + 1).area != AREA_STACK)
        return false;
    counter->count_up_to(counter->state, access->run + 1);
    return true;
}

static ObjectSpan find_object(void *state, const ModelAccess *access, uint64_t address,
                              uint64_t end)
{
    const AccessModels *models = state;
    /* The access itself may be what shows a heap block's type. */
    if (models->counter && models->setup->options->parts[PART_FIELDS])
        models->counter->count_up_to(models->counter->state, access->run + 1);
    return objects_find(models->objects, models->context, access->run, access->operand->site,
                        address, end);
}

bool access_models_is_serial(const AccessModels *models)
{
    return models->sharing && !sharing_is_possible(models->sharing);
}

static bool follows_sharing(const AccessModels *models)
{
    return models->sharing && sharing_is_possible(models->sharing);
}

/* Takes the listed accesses through the models, and empties the list. */
static void flush(AccessModels *models)
{
    const size_t count = models->count;
    if (count == 0)
        return;
    models->count = 0;
    ModelAccess *list = models->list;
    const uint32_t thread = models->context->thread;
    if (models->tlbs)
        tlbs_take(models->tlbs, thread, list, count);
    if (models->reuse)
        reuse_take(models->reuse, models->context, list, count);
    if (models->context->warms)
        return;

    /* Sharing looks for data objects too, so it has to keep pace with the charging. */
    Sharing *sharing = follows_sharing(models) ? models->sharing : NULL;
    const ModelAccess *unshared = list;
    const ModelAccess *later[G_N_ELEMENTS(models->list)];
    size_t later_count = 0;
    for (const ModelAccess *access = list; access < list + count; access++) {
        if (G_LIKELY(!access->outcomes))
            continue;
        if (sharing)
            sharing_take(sharing, models->context, unshared, (size_t)(access - unshared),
                         find_object, models);
        unshared = access;
        if (reach_frames(models, access))
            charge(models, access);
        else
            later[later_count++] = access;
    }
    if (sharing)
        sharing_take(sharing, models->context, unshared, (size_t)(list + count - unshared),
                     find_object, models);
    if (models->counter && later_count > 0)
        models->counter->count_up_to(models->counter->state, list[count - 1].run + 1);
    for (size_t i = 0; i < later_count; i++)
        charge(models, later[i]);
}

static bool is_idle(const AccessModels *models)
{
    return !models->tlbs && !models->reuse && !follows_sharing(models);
}

static inline void list_regular(AccessModels *models, const BlockOperands *operands, const Run *run,
                                const uint64_t *values)
{
    ModelAccess *next = &models->list[models->count];
    ModelOperand *end = operands->first + operands->count;
    for (ModelOperand *operand = operands->first; operand < end; operand++)
        *next++ = (ModelAccess){values[operand->value], operand, run, operand->size};
    if ((models->count += operands->count) >= LIST_LIMIT)
        flush(models);
}

static void list_one(AccessModels *models, ModelAccess access)
{
    models->list[models->count++] = access;
    if (models->count >= LIST_LIMIT)
        flush(models);
}

static void list_irregular(AccessModels *models, const BlockOperands *operands, const Run *run)
{
    const Instruction *instruction = &run->block->sites[0]->instruction;
    Access all[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, run->values, true, all);
    if (instruction->shape != SHAPE_REPEATED) {
        for (uint32_t i = 0; i < count; i++) {
            const Access touched = access_touched(&all[i]);
            list_one(models, (ModelAccess){touched.address, operands->first, run, touched.size});
        }
        return;
    }
    /* The operands of an instruction that repeats take turns, element by element. */
    for (uint64_t n = 0; count > 0 && n < all[0].count; n++) {
        for (uint32_t i = 0; i < count; i++) {
            ModelOperand *operand = &operands->first[i];
            const Access *access = &all[operand->value];
            const uint64_t element = access->descending ? access->count - 1 - n : n;
            list_one(models, (ModelAccess){access->address + element * access->size, operand, run,
                                           access->size});
        }
    }
}

void access_models_take(AccessModels *models, const EventContext *context, const Run *runs,
                        size_t count, const AccessCounter *counter)
{
    if (is_idle(models))
        return;
    models->context = context;
    models->counter = counter;
    const BlockOperands *blocks = models->operands.blocks.items;
    for (const Run *run = runs; run < runs + count; run++) {
        const BlockOperands *operands = &blocks[run_block_id(run)];
        if (G_UNLIKELY(operands->is_irregular))
            list_irregular(models, operands, run);
        else
            list_regular(models, operands, run, run->values);
    }
    flush(models);
}

void access_models_repeat(AccessModels *models, const EventContext *context, const Repeats *repeats)
{
    if (is_idle(models))
        return;
    models->context = context;
    models->counter = NULL;
    const Run *run = repeats->first;
    const BlockOperands operands =
        ((const BlockOperands *)models->operands.blocks.items)[run_block_id(run)];
    for (size_t n = 0; operands.count > 0 && n < repeats->count; n++)
        list_regular(models, &operands, run, run->values + n * repeats->stride);
    flush(models);
}

void access_models_finish(AccessModels *models)
{
    if (models->sharing)
        sharing_finish(models->sharing);
}

void access_models_write(const AccessModels *models)
{
    Profile *profile = builder_profile(models->setup->builder);
    if (models->tlbs)
        profile->tlb = models->settings.tlb;
    if (models->sharing)
        sharing_write(models->sharing);
    if (models->reuse)
        reuse_write(models->reuse, &profile->reuse);
    operand_table_write(&models->operands, models->setup->builder);
}
