#include "driver/objects/data_objects.h"

#include <inttypes.h>

#include "driver/objects/object_names.h"
#include "driver/objects/stack_spans.h"
#include "driver/objects/type_overrides.h"
#include "driver/record/memory/heap_tracker.h"
#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/types/hash_tables.h"
#include "driver/util/compare.h"

enum { EXAMPLE_SITES = 3 };

static const uint64_t OFFSET_MASK = (UINT64_C(1) << GROUP_SHIFT) - 1;

struct Objects {
    AnalysisSetup *setup;
    Profile *profile;
    TypeInference *inference;
    Overrides *overrides;
    SharedUsage shared_usage;
    GPtrArray *all;
    GHashTable *by_key;      /* This maps the key that find_object() makes to its DataObject. */
    GHashTable *by_identity; /* This maps an Origin or a Declaration to its DataObject. */
    /* Each size of a Rust hash table has another layout, and so is a data object of its own. This
     * maps an origin and a size, as text, to that. */
    GHashTable *hash_tables;
    DataObject *rests[AREA_COUNT];
    /* One of the user's modules that has data objects but no debug information, or NULL. */
    const Module *undescribed;
};

static void free_object(void *object)
{
    usage_clear(&((DataObject *)object)->usage);
    g_free(object);
}

Objects *objects_new(AnalysisSetup *setup)
{
    Objects *objects = g_new(Objects, 1);
    *objects = (Objects){
        .setup = setup,
        .profile = builder_profile(setup->builder),
        .inference = inference_new(),
        .overrides = overrides_new(recorder_option_values(setup->options, "type")),
        .shared_usage.field_counts = field_counts_new(),
        .all = g_ptr_array_new_with_free_func(free_object),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_identity = g_hash_table_new(NULL, NULL),
        .hash_tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return objects;
}

void objects_free(Objects *objects)
{
    inference_free(objects->inference);
    overrides_free(objects->overrides);
    field_counts_free(objects->shared_usage.field_counts);
    g_ptr_array_unref(objects->all);
    g_hash_table_unref(objects->by_key);
    g_hash_table_unref(objects->by_identity);
    g_hash_table_unref(objects->hash_tables);
    g_free(objects);
}

DataObject *objects_at(const Objects *objects, uint32_t id)
{
    return objects->all->pdata[id];
}

void objects_event(Objects *objects, const Event *event)
{
    if (event->kind != EVENT_MODULE_LOAD)
        return;
    SYMBOL_LOCK_HOLD(objects->setup->lock);
    overrides_add_module(objects->overrides, event->module);
}

static ProfileObject *row_of(const Objects *objects, const DataObject *object)
{
    return &g_array_index(objects->profile->objects.rows, ProfileObject, object->id);
}

/* Finds or makes the data object for `row`. Rows with the same place, name and `detail` share
 * one. */
static DataObject *find_object(Objects *objects, Area area, ProfileObject row, const char *detail)
{
    Profile *profile = objects->profile;
    const ProfileFrame *frame = &row.frame;
    g_autofree char *key =
        g_strdup_printf("%d %u %u %u %" PRIu64 "\n%s\n%s\n%s", area, row.site, frame->module,
                        frame->file, frame->line ? frame->line : frame->offset,
                        frame->function ? frame->function : "", row.name ? row.name : "", detail);
    DataObject *object = g_hash_table_lookup(objects->by_key, key);
    if (object)
        return object;
    row.area = area_names[area];
    row.name = profile_string(profile, row.name);
    g_autofree char *place = object_location(profile, frame);
    g_autofree char *label =
        g_strdup_printf(place ? "%s (%s)" : "%s", row.name ? row.name : row.area, place);
    object = g_new(DataObject, 1);
    *object = (DataObject){profile->objects.rows->len, profile_string(profile, label),
                           .has_offsets = area == AREA_HEAP || row.name};
    g_array_append_val(profile->objects.rows, row);
    g_ptr_array_add(objects->all, object);
    g_hash_table_insert(objects->by_key, g_steal_pointer(&key), object);
    return object;
}

static DataObject *find_rest(Objects *objects, Area area, uint32_t module)
{
    SYMBOL_LOCK_HOLD(objects->setup->lock);
    return find_object(objects, area,
                       (ProfileObject){.frame = {.module = module, PROFILE_NONE}, PROFILE_NONE},
                       "");
}

static DataObject *rest_of(Objects *objects, Area area)
{
    if (!objects->rests[area])
        objects->rests[area] = find_rest(objects, area, PROFILE_NONE);
    return objects->rests[area];
}

static void note_module(Objects *objects, const Module *module)
{
    if (!objects->undescribed && module->binary && !module->is_system &&
        !binary_has_debug_info(module->binary))
        objects->undescribed = module;
}

/* `declaration` may be NULL. */
static DataObject *find_variable(Objects *objects, Area area, const Module *module,
                                 const char *name, const Declaration *declaration, uint64_t address,
                                 uint64_t size)
{
    const SourceFrame place = declaration ? declaration->declared : (SourceFrame){0};
    const ProfileFrame frame =
        variable_frame(objects->setup->builder, module, declaration, address);
    g_autofree char *detail =
        g_strdup_printf("%" PRIx64 " %s", address, declaration ? declaration->type->name : "");
    DataObject *object =
        find_object(objects, area, (ProfileObject){.name = name, frame, PROFILE_NONE}, detail);
    if (object->usage.groups.groups)
        return object;
    groups_add_block(&object->usage.groups, size);
    const Type *given = overrides_for_name(objects->overrides, name, module);
    const Type *at_line =
        overrides_for_frame(objects->overrides, &(OriginFrame){.module = module, address, place});
    /* The line of a container's declaration may be meant for the heap blocks that it allocates. */
    if (at_line && declaration &&
        (type_innermost(at_line)->size > declaration->type->size ||
         (declaration->type->is_library && strstr(declaration->type->name, "std::allocator<"))))
        at_line = NULL;
    if (given || at_line)
        groups_add_hint(&object->usage.groups, &(TypeHint){HINT_GIVEN, {given ? given : at_line}});
    else if (declaration)
        groups_add_hint(&object->usage.groups, &(TypeHint){HINT_DECLARED, {declaration->type}});
    return object;
}

static DataObject *find_global(Objects *objects, const Extent *extent)
{
    SYMBOL_LOCK_HOLD(objects->setup->lock);
    const Module *module = NULL;
    const Variable *variable = non_heap_map_variable(extent, &module);
    if (!variable)
        return find_rest(objects, AREA_GLOBALS, builder_module(objects->setup->builder, module));
    const GlobalName found = global_name_find(module, variable);
    note_module(objects, module);
    DataObject *object = find_variable(objects, AREA_GLOBALS, module, found.name, found.declaration,
                                       variable->address, variable->size);
    object->bias = found.bias;
    return object;
}

/* The copies of a thread-local variable in all threads are one data object. */
static DataObject *find_other(Objects *objects, const Extent *extent)
{
    const Module *module = NULL;
    const Variable *variable =
        non_heap_map_thread_variable(objects->setup->address_map->non_heap, extent, &module);
    if (!variable)
        return rest_of(objects, AREA_OTHER);
    SYMBOL_LOCK_HOLD(objects->setup->lock);
    const GlobalName found = thread_local_name_find(module, variable);
    if (!found.name)
        return rest_of(objects, AREA_OTHER);
    DataObject *object = find_variable(objects, AREA_OTHER, module, found.name, found.declaration,
                                       variable->address, variable->size);
    object->bias = found.bias;
    return object;
}

static DataObject *find_local(Objects *objects, const Module *module, const Declaration *variable)
{
    DataObject *object = g_hash_table_lookup(objects->by_identity, variable);
    if (!object) {
        SYMBOL_LOCK_HOLD(objects->setup->lock);
        object = find_variable(objects, AREA_STACK, module,
                               variable->name ? variable->name : "(unnamed)", variable, 0,
                               variable->type->size);
        g_hash_table_insert(objects->by_identity, (void *)variable, object);
    }
    return object;
}

/* Returns the type of a heap block if it is a Rust hash table, or else NULL. */
static const Type *find_table_type(const Origin *origin, uint64_t size)
{
    HashTableSearch search = {0};
    for (uint32_t i = 0; i < origin->frame_count && !search.bucket; i++) {
        const Module *module = origin->modules[i];
        if (module && builder_reads_debug_info(module))
            hash_table_search(&search, module->binary, origin->frames[i] - module->bias - 1);
    }
    return hash_table_type(&search, size);
}

/* Returns the type that needs no inference, or a hint with no target. A container's bytes may hold
 * anything. */
static TypeHint stated_type(const Type *table, const Type *given, const RustContainerSearch *search)
{
    if (table)
        return (TypeHint){HINT_DECLARED, {table}};
    if (given || !search->element)
        return (TypeHint){HINT_GIVEN, {given}};
    const bool is_bytes = type_innermost(search->element)->size <= 1;
    return (TypeHint){is_bytes ? HINT_RECEIVED : HINT_ALLOCATED,
                      {search->element, search->container},
                      search->successors};
}

/* `table` is as from find_table_type(). */
static DataObject *make_for_origin(Objects *objects, Origin *origin, const char *allocator,
                                   const Type *table)
{
    Origins *origins = objects->setup->address_map->origins;
    g_auto(HeapName) found =
        heap_name_find(objects->profile, origins, objects->inference, origin, allocator);
    const AllocationName *naming = found.naming;
    const Type *given = overrides_for_name(objects->overrides, found.name,
                                           found.request ? found.request->module : NULL);
    for (uint32_t i = 0; i < found.backtrace->len; i++) {
        const OriginFrame *frame = &g_array_index(found.backtrace, OriginFrame, i);
        const Type *type = overrides_for_frame(objects->overrides, frame);
        given = type ? type : given;
        found.request = type && (!found.request || frame > found.request) ? frame : found.request;
    }
    if (found.request)
        note_module(objects, found.request->module);

    ProfileObject row = {.name = found.name, .site = origins_site(origins, origin)};
    row.frame = heap_name_frame(&found, objects->profile, origins, origin);
    const TypeHint stated = stated_type(table, given, &found.container);
    const Type *known = stated.pointer.target;
    g_autoptr(GString) types = g_string_new(known ? known->name : "");
    for (uint32_t i = 0; !known && i < naming->pointers->len; i++) {
        const Type *type = type_innermost(g_array_index(naming->pointers, TypedPointer, i).target);
        if (type->size > 1 && !strstr(types->str, type->name))
            g_string_append_printf(types, "%s\n", type->name);
    }
    DataObject *object = find_object(objects, AREA_HEAP, row, types->str);
    if (known)
        groups_add_hint(&object->usage.groups, &stated);
    if (known && stated.source != HINT_GIVEN)
        return object;
    if (found.request && builder_reads_debug_info(found.request->module))
        object->usage.groups.call = (AllocatingCall){
            objects->setup->lock, found.request->module->binary, found.request->offset - 1};
    for (uint32_t i = 0; i < naming->pointers->len; i++)
        groups_add_hint(
            &object->usage.groups,
            &(TypeHint){HINT_RECEIVED, g_array_index(naming->pointers, TypedPointer, i)});
    return object;
}

static DataObject *find_for_heap_block(Objects *objects, const Extent *extent)
{
    const char *allocator = NULL;
    Origin *origin = heap_block_origin(extent, &allocator);
    DataObject *object = g_hash_table_lookup(objects->by_identity, origin);
    g_autofree char *key =
        object ? NULL : g_strdup_printf("%p %" PRIu64, (void *)origin, extent->size);
    object = object ? object : g_hash_table_lookup(objects->hash_tables, key);
    if (!object) {
        SYMBOL_LOCK_HOLD(objects->setup->lock);
        const Type *table = find_table_type(origin, extent->size);
        object = make_for_origin(objects, origin, allocator, table);
        if (table)
            g_hash_table_insert(objects->hash_tables, g_steal_pointer(&key), object);
        else
            g_hash_table_insert(objects->by_identity, origin, object);
    }
    groups_add_block(&object->usage.groups, extent->size);
    return object;
}

static DataObject *object_of(Objects *objects, const StackSpan *span)
{
    return span->variable ? find_local(objects, span->module, span->variable)
                          : rest_of(objects, AREA_STACK);
}

static void note_stack_user(Objects *objects, const EventContext *context, const Run *run,
                            const Extent *stack)
{
    objects->shared_usage.are_stacks_shared |=
        replay_sp(context->replay, run) - stack->start > stack->size;
}

/* The data object for the rest of the stack is made only once an access falls outside all
 * variables. */
static ObjectSpan find_on_stack(Objects *objects, const EventContext *context, const Run *run,
                                const Site *site, Extent *stack, uint64_t address, uint64_t end)
{
    if (!objects->setup->options->parts[PART_FIELDS]) {
        stack->object = rest_of(objects, AREA_STACK);
        return (ObjectSpan){stack->object, stack, .end = end};
    }
    note_stack_user(objects, context, run, stack);
    const StackSpan span =
        stack_span_find(objects->setup, objects->inference,
                        &(FrameQuery){context->replay, run, site}, stack, address, end);
    return (ObjectSpan){object_of(objects, &span), stack, span.base, span.end};
}

ObjectPlace objects_find_local(Objects *objects, const EventContext *context, const Run *run,
                               const Site *site, Extent *stack, const Access *access,
                               ObjectRange *range)
{
    const uint64_t end = access->address + access->size;
    note_stack_user(objects, context, run, stack);
    const StackSpan span = stack_span_find(objects->setup, objects->inference,
                                           &(FrameQuery){context->replay, run, site}, stack,
                                           access->address, UINT64_MAX);
    *range = (ObjectRange){0};
    if (span.end < end)
        return (ObjectPlace){0};
    const ObjectPlace place = {object_of(objects, &span), span.base};
    const uint64_t sp = replay_sp(context->replay, run);
    if (span.is_own && span.alignment <= UINT32_MAX)
        *range = (ObjectRange){.sp_mask = UINT64_MAX,
                               .from = span.start - sp,
                               .span = MIN(span.limit, span.end - access->size + 1) - span.start,
                               .base = span.base - sp,
                               .low_mask = (uint32_t)span.alignment,
                               .low_bits = (uint32_t)(sp & span.alignment),
                               .object = place.object};
    return place;
}

ObjectSpan objects_find(Objects *objects, const EventContext *context, const Run *run,
                        const Site *site, uint64_t address, uint64_t end)
{
    AddressMap *address_map = objects->setup->address_map;
    if (context->in_allocator) {
        address_map->allocators.size = UINT64_MAX;
        address_map->allocators.object = rest_of(objects, AREA_ALLOCATOR);
        return (ObjectSpan){address_map->allocators.object, &address_map->allocators, .end = end};
    }
    const AddressOwner owner = address_map_owner(address_map, address, end);
    Extent *extent = owner.extent;
    if (owner.area == AREA_STACK)
        return find_on_stack(objects, context, run, site, extent, address, owner.end);
    if (!extent->object && owner.area == AREA_HEAP)
        extent->object = find_for_heap_block(objects, extent);
    else if (!extent->object)
        extent->object =
            owner.area == AREA_GLOBALS ? find_global(objects, extent) : find_other(objects, extent);
    return (ObjectSpan){extent->object, extent, extent->start - extent->object->bias, owner.end,
                        owner.area == AREA_HEAP};
}

const PointerUse *objects_pointer_use(Objects *objects, const Site *site, uint32_t operand)
{
    SYMBOL_LOCK_HOLD(objects->setup->lock);
    return inference_use(objects->inference, site, operand);
}

PointerObservation *objects_observe(Objects *objects, DataObject *object, const Site *site,
                                    uint32_t operand)
{
    const GArray *hints = object->usage.groups.evidence.hints;
    if (!object->has_offsets ||
        (hints && g_array_index(hints, TypeHint, 0).source == HINT_DECLARED))
        return NULL;
    const PointerUse *use = objects_pointer_use(objects, site, operand);
    return use ? groups_observe(&object->usage.groups, use) : NULL;
}

void object_regroup(Extent *extent, PointerObservation *observation, uint64_t address)
{
    const uint32_t group = groups_move(&extent->object->usage.groups, observation, extent->group,
                                       address - extent->start, extent->size);
    /* The operands that remember the block would go on counting for its old group. */
    while (group != extent->group && extent->entries)
        inline_cache_flush(extent->entries);
    extent->group = group;
}

void object_learn(DataObject *object, PointerObservation *observation, uint64_t offset)
{
    if (observation)
        groups_learn(&object->usage.groups, observation, offset >> GROUP_SHIFT,
                     offset & OFFSET_MASK);
}

void objects_count(Objects *objects, DataObject *object, const ByteRange *accessed,
                   const Heat *heat)
{
    if (object->has_offsets)
        usage_count(
            &objects->shared_usage, &object->usage, accessed->offset >> GROUP_SHIFT,
            &(ByteRange){accessed->offset & OFFSET_MASK, accessed->size, accessed->byte_mask},
            heat);
}

/* A block that has left its first group may have done so after the load was counted. */
void objects_assign_variant(Objects *objects, const EventContext *context, const Run *run,
                            const Site *site, const Access *load, uint64_t enum_address,
                            const Type *variant)
{
    const uint64_t end = load->address + load->size;
    const ObjectSpan span = objects_find(objects, context, run, site, load->address, end);
    if (span.end == end && span.object->has_offsets && span.extent->group == 0)
        usage_count(&objects->shared_usage, &span.object->usage, 0,
                    &(ByteRange){load->address - span.base, load->size, 0, variant,
                                 enum_address - span.base},
                    &(Heat){.loads = 1});
}

void object_note(DataObject *object, uint64_t offset, const AccessOrigin *origin)
{
    if (object->has_offsets)
        usage_note(&object->usage, offset >> GROUP_SHIFT, offset & OFFSET_MASK, origin);
}

static int most_accessed_first(const void *a, const void *b)
{
    return COMPARE(traffic_accesses(&(*(DataObject *const *)b)->traffic),
                   traffic_accesses(&(*(DataObject *const *)a)->traffic));
}

static void check_overrides(Objects *objects)
{
    g_autoptr(GString) examples = g_string_new(NULL);
    g_ptr_array_sort(objects->all, most_accessed_first);
    for (uint32_t i = 0, count = 0; i < objects->all->len && count < EXAMPLE_SITES; i++) {
        const ProfileObject *row = row_of(objects, objects->all->pdata[i]);
        g_autofree char *place =
            row->site != PROFILE_NONE ? object_location(objects->profile, &row->frame) : NULL;
        if (place)
            g_string_append_printf(examples, "%s%s", count++ ? ", " : "", place);
    }
    overrides_check(objects->overrides, examples->str, objects->setup->faults);
}

static void note_outdated(Profile *profile, const DataObject *object, const char *type)
{
    g_autofree char *note =
        g_strdup_printf("%s is counted as %s, but its later use goes against that; check its "
                        "fields, or choose its type with --type",
                        object->label, type);
    g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
}

void objects_write(Objects *objects)
{
    Profile *profile = objects->profile;

    for (uint32_t i = 0; i < objects->all->len; i++) {
        DataObject *object = objects->all->pdata[i];
        row_of(objects, object)->traffic = object->traffic;
        row_of(objects, object)->misses = object->misses;
        row_of(objects, object)->counters = object->counters;
        const char *outdated = usage_outdated_type(&object->usage);
        if (outdated)
            note_outdated(profile, object, outdated);
        usage_write(profile->has[PART_FIELDS] ? &objects->shared_usage : NULL, &object->usage,
                    profile, i, object->bias == 0);
    }
    field_counts_write(objects->shared_usage.field_counts, objects->setup->builder);
    check_overrides(objects);
    if (profile->has[PART_FIELDS] && objects->undescribed) {
        g_autofree char *name = g_path_get_basename(builder_module_path(objects->undescribed));
        g_autofree char *note =
            g_strdup_printf("%s has no debug information, so its data is counted by offset; build "
                            "it with -g to see fields by name",
                            name);
        g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
    }
}
