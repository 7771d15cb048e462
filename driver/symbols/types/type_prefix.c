#include "driver/symbols/types/type_prefix.h"

static bool repeats_members(const Type *outer, const Type *inner)
{
    if (outer->kind != KIND_STRUCT || inner->kind != KIND_STRUCT || inner->member_count == 0 ||
        outer->member_count <= inner->member_count)
        return false;
    for (uint32_t i = 0; i < inner->member_count; i++) {
        const Member *a = &outer->members[i], *b = &inner->members[i];
        if (a->offset != b->offset || a->bit_size != b->bit_size ||
            g_strcmp0(a->name, b->name) != 0 || !type_same(a->type, b->type))
            return false;
    }
    return true;
}

bool type_begins_with(const Type *outer, const Type *inner)
{
    outer = type_innermost(outer);
    if (type_same(outer, inner) || repeats_members(outer, inner))
        return true;
    for (uint32_t i = 0; i < outer->member_count && outer->members[i].offset == 0; i++)
        if (type_begins_with(outer->members[i].type, inner))
            return true;
    return false;
}
