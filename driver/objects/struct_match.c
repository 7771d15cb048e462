#include "driver/objects/struct_match.h"

#include "driver/symbols/dwarf/entries.h"
#include "driver/symbols/types/type_reader.h"

/* Returns the offsets of an observation's lowest and highest access. */
static uint64_t lowest_access(const PointerObservation *observation)
{
    return (uint64_t)(observation->lowest + observation->use->offset);
}

static uint64_t highest_access(const PointerObservation *observation)
{
    return (uint64_t)(observation->highest + observation->use->offset);
}

static const Member *member_at(const Type *type, uint64_t offset)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        if (offset - type->members[i].offset < type->members[i].size)
            return &type->members[i];
    return NULL;
}

/* Returns whether `outer` has a `wanted` that covers `offset`. */
static bool has_at(const Type *outer, uint64_t offset, const Type *wanted)
{
    const Type *element = type_innermost(outer);
    if (type_same(element, wanted))
        return true;
    if (element->size == 0)
        return false;
    offset %= element->size;
    const Member *member = member_at(element, offset);
    return member && has_at(member->type, offset - member->offset, wanted);
}

/* Each pointer has to stay within one member. Two numbers of one type are no evidence, because they
 * may be two elements of an array. */
static bool explains(const Type *type, const GPtrArray *observations)
{
    const Member *first = NULL;
    bool is_evident = false;
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (!observation->has_any)
            continue;
        const uint64_t low = lowest_access(observation), high = highest_access(observation);
        const Member *member = member_at(type, low);
        if (member != member_at(type, high) || !has_at(type, low, observation_type(observation)) ||
            !has_at(type, high, observation_type(observation)))
            return false;
        first = first ? first : member;
        is_evident |= member != first &&
                      (member->type->kind == KIND_ARRAY || !type_same(member->type, first->type));
    }
    return is_evident;
}

/* Returns whether the observations can be of several members. This saves most searches. */
static bool has_several_pointers(const GPtrArray *observations)
{
    const PointerUse *first = NULL;
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (!observation->has_any)
            continue;
        first = first ? first : observation->use;
        if (g_strcmp0(first->pointer.name, observation->use->pointer.name) != 0 ||
            !type_same(first->pointer.target, observation->use->pointer.target))
            return true;
    }
    return false;
}

/* Lists the structs of that size which are declared in `scope`, or in its namespaces. */
static void list_structs(Binary *binary, Dwarf_Die *scope, uint64_t size, GPtrArray *structs)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(child, scope)
    {
        const int tag = dwarf_tag(&child);
        uint64_t own_size = 0;
        if (tag == DW_TAG_namespace)
            list_structs(binary, &child, size, structs);
        if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) ||
            !entry_number(&child, DW_AT_byte_size, &own_size) || own_size != size)
            continue;
        g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof child);
        const Type *type =
            type_common_definition(binary, g_array_append_val(entries, child), &(bool){false});
        if (type)
            g_ptr_array_add(structs, (void *)type);
    }
}

const Type *struct_match_find(const AllocatingCall *call, const GPtrArray *observations,
                              uint64_t size)
{
    if (!call->binary || !has_several_pointers(observations))
        return NULL;
    SYMBOL_LOCK_HOLD(call->lock);
    DwarfUnit *unit = debug_info_unit_at(call->binary, call->address);
    if (!unit)
        return NULL;
    Dwarf_Die root = debug_info_unit_root(call->binary, unit);
    g_autoptr(GPtrArray) structs = g_ptr_array_new();
    list_structs(call->binary, &root, size, structs);
    const Type *found = NULL;
    for (uint32_t i = 0; i < structs->len; i++) {
        if (!explains(structs->pdata[i], observations))
            continue;
        if (found && !type_same(found, structs->pdata[i]))
            return NULL;
        found = structs->pdata[i];
    }
    return found;
}
