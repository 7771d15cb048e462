#include "driver/symbols/types/types.h"

#include <string.h>

static bool member_same(const Member *a, const Member *b)
{
    return a->offset == b->offset && a->bit_offset == b->bit_offset && a->bit_size == b->bit_size &&
           g_strcmp0(a->name, b->name) == 0;
}

bool type_same(const Type *a, const Type *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->size != b->size ||
        a->member_count != b->member_count || strcmp(a->name, b->name) != 0)
        return false;
    for (uint32_t i = 0; i < a->member_count; i++)
        if (!member_same(&a->members[i], &b->members[i]))
            return false;
    return a->kind != KIND_ARRAY || type_same(a->element, b->element);
}
