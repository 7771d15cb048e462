#include "driver/typeinfer/access_path.h"

#include <string.h>

#include "driver/symbols/types/type_reader.h"

enum { LONGEST_PREFIX = 48, DEPTH_LIMIT = 64 };

typedef struct {
    GString *path;
    bool is_indexed; /* The path goes through an array. */
    uint32_t depth;
} Descent;

static const Type *descend(Descent *descent, const Type *type, uint64_t offset);

static const Type *descend_member(Descent *descent, const Member *member, uint64_t offset)
{
    if (offset < member->offset || member->bit_size ||
        (offset - member->offset >= member->size && !member->type->is_flexible))
        return NULL;
    if (member->name)
        g_string_append_printf(descent->path, ".%s", member->name);
    return descend(descent, member->type, offset - member->offset);
}

/* Nothing tells which member of a union is meant, so all its pointers at the offset must agree. */
static const Type *descend_members(Descent *descent, const Type *type, uint64_t offset)
{
    const Type *found = NULL;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Descent before = *descent;
        const size_t length = descent->path->len;
        const Type *pointer = descend_member(descent, &type->members[i], offset);
        if (pointer && found && !type_same(pointer, found))
            return NULL;
        if (pointer && !found) {
            found = pointer;
        } else {
            *descent = before;
            g_string_truncate(descent->path, length);
        }
    }
    return found;
}

static const Type *descend(Descent *descent, const Type *type, uint64_t offset)
{
    if (descent->depth++ > DEPTH_LIMIT)
        return NULL;
    if (type_has_members(type))
        return descend_members(descent, type, offset);
    if (type->kind != KIND_ARRAY)
        return type->kind == KIND_POINTER && offset == 0 ? type : NULL;
    if (!type->element->size)
        return NULL;
    descent->is_indexed = true;
    g_string_append(descent->path, "[]");
    return descend(descent, type->element, offset % type->element->size);
}

static AccessPath make_path(GStringChunk *names, const GString *path, const Type *pointer)
{
    return (AccessPath){g_string_chunk_insert_const(names, path->str), type_target(pointer)};
}

AccessPath access_path_in_variable(GStringChunk *names, const Declaration *variable,
                                   uint64_t offset, bool is_exact)
{
    const Type *type = variable->type;
    if (!variable->name || type->kind == KIND_SCALAR)
        return (AccessPath){0};
    if (type->kind == KIND_POINTER)
        return is_exact && offset == 0 ? (AccessPath){variable->name, type_target(type)}
                                       : (AccessPath){0};
    g_autoptr(GString) path = g_string_new(variable->name);
    Descent descent = {path};
    const Type *pointer = descend(&descent, type, offset);
    return pointer && (is_exact || descent.is_indexed) ? make_path(names, path, pointer)
                                                       : (AccessPath){0};
}

AccessPath access_path_through(GStringChunk *names, const AbstractValue *address)
{
    const Type *type = address->target;
    const int64_t size = (int64_t)type->size;
    int64_t offset = address->offset;
    const bool is_inside = offset >= 0 && (offset < size || type->is_flexible);
    /* At a fixed distance past a struct, a derived class or a payload is as likely as a second
     * struct. */
    if (type->kind == KIND_SCALAR || (!is_inside && address->is_exact && type_has_members(type)))
        return (AccessPath){0};
    if (!is_inside)
        offset = (offset % size + size) % size;

    g_autoptr(GString) path = g_string_new(NULL);
    Descent descent = {path};
    const Type *pointer = descend(&descent, type, (uint64_t)offset);
    if (!pointer)
        return (AccessPath){0};
    const char *name = strlen(address->name) > LONGEST_PREFIX ? "(...)" : address->name;
    const bool is_first = is_inside && (address->is_exact || descent.is_indexed);
    if (is_first && path->len == 0) {
        g_string_printf(path, "*%s", name);
        return make_path(names, path, pointer);
    }
    if (is_first && path->str[0] == '.')
        g_string_prepend(g_string_erase(path, 0, 1), "->");
    else
        g_string_prepend(path, "[]");
    g_autofree char *prefix = g_strdup_printf(*name == '*' ? "(%s)" : "%s", name);
    return make_path(names, g_string_prepend(path, prefix), pointer);
}

static bool is_reserved_word(const char *word)
{
    return word[0] == '_' && (word[1] == '_' || g_ascii_isupper(word[1]));
}

bool access_path_is_reserved(const char *name)
{
    name += strspn(name, "(*");
    return is_reserved_word(name) || g_str_has_prefix(name, "unnamed)") ||
           (g_str_has_prefix(name, "this") && !g_ascii_isalnum(name[4]) && name[4] != '_');
}

/* Returns the length of a path without the private fields of a Rust Vec, Rc or Arc. */
static size_t length_without_rust_fields(const char *name)
{
    static const char *const ends[] = {".buf.inner.ptr.pointer.pointer", ".buf.ptr.pointer.pointer",
                                       ".ptr.pointer"};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (g_str_has_suffix(name, ends[i]))
            return strlen(name) - strlen(ends[i]);
    return strlen(name);
}

const char *access_path_user_part(GStringChunk *names, const char *name)
{
    if (g_str_has_prefix(name, "this->"))
        name += strlen("this->");
    if (access_path_is_reserved(name))
        return NULL;
    for (const char *at = name; (at = strpbrk(at, ".>")); at++) {
        if (is_reserved_word(at + 1)) {
            g_autofree char *head = g_strndup(name, (size_t)(at - name) - (*at == '>'));
            return g_string_chunk_insert_const(names, head);
        }
    }
    g_autofree char *head = g_strndup(name, length_without_rust_fields(name));
    return g_string_chunk_insert_const(names, head);
}
