#include "driver/objects/block_groups.h"

#include "driver/objects/field_counts.h"
#include "driver/symbols/types/type_prefix.h"

static const Type *element_of(const TypeHint *hint)
{
    return type_innermost(hint->pointer.target);
}

static bool are_related(const Type *a, const Type *b)
{
    return type_begins_with(a, b) || type_begins_with(b, a);
}

static void clear_evidence(TypeEvidence *evidence)
{
    g_clear_pointer(&evidence->hints, g_array_unref);
    g_clear_pointer(&evidence->observations, g_ptr_array_unref);
}

static void add_hint(TypeEvidence *evidence, const TypeHint *hint)
{
    if (!evidence->hints)
        evidence->hints = g_array_new(FALSE, FALSE, sizeof(TypeHint));
    for (uint32_t i = 0; i < evidence->hints->len; i++)
        if (type_same(g_array_index(evidence->hints, TypeHint, i).pointer.target,
                      hint->pointer.target))
            return;
    g_array_append_vals(evidence->hints, hint, 1);
}

static PointerObservation *add_observation(TypeEvidence *evidence, const PointerUse *use)
{
    if (!evidence->observations)
        evidence->observations = g_ptr_array_new_with_free_func(g_free);
    PointerObservation *observation = g_memdup2(&(PointerObservation){use}, sizeof *observation);
    g_ptr_array_add(evidence->observations, observation);
    return observation;
}

static void free_group(void *group)
{
    clear_evidence(&((BlockGroup *)group)->evidence);
    g_free(group);
}

void groups_clear(BlockGroups *groups)
{
    g_clear_pointer(&groups->groups, g_ptr_array_unref);
    clear_evidence(&groups->evidence);
}

static BlockGroup *first_group(BlockGroups *groups)
{
    if (!groups->groups) {
        groups->groups = g_ptr_array_new_with_free_func(free_group);
        g_ptr_array_add(groups->groups, g_new0(BlockGroup, 1));
    }
    return groups->groups->pdata[0];
}

/* Returns whether the user or the debug information has said what the type is. */
static bool is_stated(const BlockGroups *groups)
{
    const GArray *hints = groups->evidence.hints;
    return hints && g_array_index(hints, TypeHint, 0).source < HINT_RECEIVED;
}

void groups_add_hint(BlockGroups *groups, const TypeHint *hint)
{
    add_hint(&groups->evidence, hint);
    add_hint(&first_group(groups)->evidence, hint);
    const Type *type = element_of(hint);
    if (hint->source != HINT_RECEIVED || !type_has_members(type))
        return;
    if (!groups->received || type_begins_with(type, groups->received))
        groups->received = type;
    else if (!type_begins_with(groups->received, type))
        groups->has_rivals = true;
}

static void enter(BlockGroup *group, uint64_t size)
{
    sizes_add(&group->evidence.sizes, size);
    group->blocks++;
    group->bytes += size;
}

void groups_add_block(BlockGroups *groups, uint64_t size)
{
    sizes_add(&groups->evidence.sizes, size);
    enter(first_group(groups), size);
}

PointerObservation *groups_observe(BlockGroups *groups, const PointerUse *use)
{
    return add_observation(&groups->evidence, use);
}

/* Returns whether a pointer to `type` at a block's start would tell more than its group knows. A
 * struct that has nothing to do with the one that received the block is taken for a cast. */
static bool tells_more(const BlockGroups *groups, const BlockGroup *group, const Type *type)
{
    if (is_stated(groups) || type->member_count == 0)
        return false;
    if (groups->received && !groups->has_rivals &&
        (type_same(type, groups->received) || !type_begins_with(type, groups->received)))
        return false;
    for (; group; group = group->parent)
        if (group->is_at_start && type_begins_with(group->shown, type))
            return false;
    return true;
}

/* Where different paths give the blocks to different structs, one that is used as a struct of its
 * own size has not taken the others. */
static BlockGroup *new_child(const BlockGroup *parent, const PointerUse *use, bool is_at_start,
                             uint64_t size)
{
    BlockGroup *child = g_new(BlockGroup, 1);
    *child = (BlockGroup){parent, type_innermost(use->pointer.target), is_at_start};
    for (uint32_t i = 0; parent->evidence.hints && i < parent->evidence.hints->len; i++) {
        const TypeHint *hint = &g_array_index(parent->evidence.hints, TypeHint, i);
        if (hint->source == HINT_USED
                ? type_has_members(element_of(hint))
                : size != child->shown->size || are_related(element_of(hint), child->shown))
            add_hint(&child->evidence, hint);
    }
    if (is_at_start)
        add_hint(&child->evidence, &(TypeHint){HINT_USED, use->pointer});
    return child;
}

uint32_t groups_move(BlockGroups *groups, PointerObservation *observation, uint32_t index,
                     uint64_t offset, uint64_t size)
{
    BlockGroup *group = groups->groups->pdata[index];
    const Type *type = observation_type(observation);
    if (!tells_more(groups, group, type)) {
        observation->settled_groups |= index < 64 ? UINT64_C(1) << index : 0;
        return index;
    }
    const bool is_at_start = use_is_at_start(observation->use, offset);
    if (!is_at_start && (group->parent || groups->received))
        return index;
    uint32_t next = index + 1;
    for (; next < groups->groups->len; next++) {
        const BlockGroup *child = groups_at(groups, next);
        if (child->parent == group && child->is_at_start == is_at_start &&
            type_same(child->shown, type))
            break;
    }
    if (next == MAX_BLOCK_GROUPS) {
        group->is_overfull = true;
        return index;
    }
    if (next == groups->groups->len)
        g_ptr_array_add(groups->groups, new_child(group, observation->use, is_at_start, size));
    group->blocks--;
    group->bytes -= size;
    enter(groups->groups->pdata[next], size);
    return next;
}

static void learn(TypeEvidence *evidence, PointerObservation *observation, uint64_t offset,
                  bool takes_hint)
{
    observation_add(observation, offset);
    if (!takes_hint || observation->has_given_hint || !use_is_at_start(observation->use, offset))
        return;
    observation->has_given_hint = true;
    add_hint(evidence, &(TypeHint){HINT_USED, observation->use->pointer});
}

void groups_learn(BlockGroups *groups, PointerObservation *observation, uint32_t index,
                  uint64_t offset)
{
    BlockGroup *group = groups->groups->pdata[index];
    PointerObservation *own = observation->next;
    while (own && own->group != index)
        own = own->next;
    if (!own) {
        own = add_observation(&group->evidence, observation->use);
        own->group = index;
        own->next = observation->next;
        observation->next = own;
    }
    learn(&groups->evidence, observation, offset, true);
    /* A struct that did not move its block must not give a type to the group's other blocks. */
    learn(&group->evidence, own, offset,
          !type_has_members(observation_type(own)) || !groups_may_move(observation, index));
}

bool groups_have_good_hint(const BlockGroups *groups, uint32_t group)
{
    const GArray *hints = groups_at(groups, group)->evidence.hints;
    for (uint32_t i = 0; hints && i < hints->len; i++)
        if (element_of(&g_array_index(hints, TypeHint, i))->size > 1)
            return true;
    return false;
}

static bool is_struct(const InferredType *inferred)
{
    return inferred->element && type_has_members(inferred->element);
}

/* The type that the user gives to a container's nodes is that of their payload. Returns the nodes'
 * own type in that case, and otherwise none. */
static InferredType decide_on_node(GArray *hints, const GPtrArray *observations,
                                   const ObjectSizes *sizes)
{
    if (!hints || hints->len < 2 || g_array_index(hints, TypeHint, 0).source != HINT_GIVEN)
        return (InferredType){0};
    const Type *given = g_array_index(hints, TypeHint, 0).pointer.target;
    g_autoptr(GArray) others = g_array_remove_index(g_array_copy(hints), 0);
    InferredType node = typing_decide(others, observations, sizes);
    if (node.element && field_counts_has_payload(node.element, given))
        return node;
    inferred_type_clear(&node);
    return (InferredType){0};
}

static InferredType decide(const BlockGroups *groups, const TypeEvidence *evidence)
{
    static const GPtrArray none;
    const GPtrArray *observations = evidence->observations ? evidence->observations : &none;
    const ObjectSizes *sizes = &evidence->sizes;
    InferredType inferred = decide_on_node(evidence->hints, observations, sizes);
    if (inferred.element)
        return inferred;
    inferred = typing_decide(evidence->hints, observations, sizes);
    /* A struct that is smaller than the block may be only its first member. */
    const bool may_be_member =
        !is_struct(&inferred) || inferred.is_guessed || inferred.element->size < sizes->smallest;
    const Type *outer = !is_stated(groups) && may_be_member && sizes->smallest == sizes->largest
                            ? struct_match_find(&groups->call, observations, sizes->largest)
                            : NULL;
    if (!outer || (inferred.is_array_shown && inferred.start == 0))
        return inferred;
    inferred_type_clear(&inferred);
    return (InferredType){
        outer, .name = g_strdup(outer->name),
        g_strdup("its size and the pointers to its members, but no pointer to it")};
}

static InferredType unknown(InferredType inferred)
{
    inferred_type_clear(&inferred);
    return (InferredType){0};
}

/* Returns whether the other groups' structs all begin with `type`, as they do with their base. */
static bool is_common(const BlockGroups *groups, const Type *type)
{
    for (uint32_t i = 1; i < groups->groups->len; i++)
        if (groups_at(groups, i)->is_at_start && !are_related(groups_at(groups, i)->shown, type))
            return false;
    return true;
}

/* Decides on a group while other groups have blocks too. */
static InferredType infer_among_others(const BlockGroups *groups, const BlockGroup *group)
{
    InferredType inferred = decide(groups, &group->evidence);
    if (!is_struct(&inferred) && group->parent && !group->is_at_start) {
        /* The blocks were used as arrays that are like the others, but not at their start. */
        inferred_type_clear(&inferred);
        inferred = decide(groups, &groups->evidence);
        if (!inferred.is_array_shown || !type_same(inferred.element, group->shown))
            return unknown(inferred);
    }
    if (!is_struct(&inferred) || group->is_overfull ||
        (!group->parent && groups->has_rivals && !is_common(groups, inferred.element)))
        return unknown(inferred);
    /* A larger block is here more likely of a type that begins with the struct. */
    if (inferred.is_guessed)
        inferred_type_keep_first(&inferred);
    return inferred;
}

static bool descends_from(const BlockGroup *group, const BlockGroup *ancestor)
{
    while (group && group != ancestor)
        group = group->parent;
    return group != NULL;
}

InferredType groups_infer(const BlockGroups *groups, uint32_t index)
{
    const BlockGroup *group = groups_at(groups, index);
    for (uint32_t i = 0; i < groups->groups->len; i++) {
        const BlockGroup *only = groups_at(groups, i);
        if (only->blocks != groups->evidence.sizes.blocks || only->is_overfull)
            continue;
        TypeEvidence evidence = groups->evidence;
        if (groups->has_rivals)
            evidence.hints = only->evidence.hints;
        return decide(groups, &evidence);
    }
    if (group->blocks > 0)
        return infer_among_others(groups, group);
    /* All its blocks have moved on. If they have one type now, they had it all along. */
    InferredType agreed = {0};
    bool is_first = true;
    for (uint32_t i = index + 1; i < groups->groups->len; i++) {
        const BlockGroup *later = groups_at(groups, i);
        if (later->blocks == 0 || !descends_from(later, group))
            continue;
        InferredType inferred = infer_among_others(groups, later);
        const bool differs = !is_first && !inferred_types_agree(&agreed, &inferred);
        inferred_type_clear(&agreed);
        agreed = inferred;
        is_first = false;
        if (differs) {
            inferred_type_clear(&agreed);
            return infer_among_others(groups, group);
        }
    }
    return agreed;
}
