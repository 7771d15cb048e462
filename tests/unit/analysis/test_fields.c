/* Tests counting by field, on random types against a naive count, and the choice of a data object's
 * type. */
#include "driver/objects/object_usage.h"
#include "tests/unit/analysis/fake_engine.h"

enum { SEEDS = 150, ACCESSES = 200, ELEMENTS = 5 };

static const Type byte = {KIND_SCALAR, "char", 1}, word = {KIND_SCALAR, "long", 8};

static void *keep(GPtrArray *kept, void *memory)
{
    g_ptr_array_add(kept, memory);
    return memory;
}

/* Returns a random type, whose members may leave holes. */
static const Type *draw_type(GRand *random, GPtrArray *kept, int32_t depth, bool needs_members)
{
    const int32_t choice = needs_members ? 3 : g_rand_int_range(random, 0, depth > 0 ? 5 : 2);
    if (choice < 2)
        return choice ? &word : &byte;
    Type *type = keep(kept, g_new0(Type, 1));
    type->name = keep(kept, g_strdup_printf("type%u", kept->len));
    if (choice == 2) {
        type->kind = KIND_ARRAY;
        type->element = draw_type(random, kept, depth - 1, false);
        type->size = type->element->size * (uint64_t)g_rand_int_range(random, 2, 4);
        return type;
    }
    type->kind = choice == 3 ? KIND_STRUCT : KIND_UNION;
    type->member_count = (uint32_t)g_rand_int_range(random, 1, 5);
    Member *members = keep(kept, g_new0(Member, type->member_count));
    for (uint32_t i = 0; i < type->member_count; i++) {
        const Type *inner = draw_type(random, kept, depth - 1, false);
        const uint64_t offset =
            type->kind == KIND_UNION ? 0 : type->size + (uint64_t)g_rand_int_range(random, 0, 3);
        members[i] = (Member){&"abcd"[i], inner, inner -> name, offset, inner -> size};
        type->size = MAX(type->size, offset + inner->size);
    }
    type->members = members;
    return type;
}

/* Adds one to counts[*field] for each element of the field that has a byte in `accessed`. */
static void count_naively(const Type *type, uint64_t offset, const bool *accessed, uint64_t *counts,
                          uint32_t *field)
{
    const Type *inner = type_innermost(type);
    if (!type_has_members(inner)) {
        bool is_covered = false;
        for (uint64_t i = 0; i < type->size; i++)
            is_covered |= accessed[offset + i];
        counts[(*field)++] += is_covered;
        return;
    }
    const uint32_t first = *field;
    for (uint64_t at = offset; at < offset + type->size; at += inner->size) {
        *field = first;
        for (uint32_t i = 0; i < inner->member_count; i++)
            count_naively(inner->members[i].type, at + inner->members[i].offset, accessed, counts,
                          field);
    }
}

static void run_seed(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    const Type *type = draw_type(random, kept, 3, true);
    const Type array = {KIND_ARRAY, "array", ELEMENTS * type->size, .element = type};
    SharedUsage shared_usage = {field_counts_new()};
    ObjectUsage usage = {0};
    groups_add_block(&usage.groups, array.size);
    uint64_t counts[4 * 4 * 4] = {0};
    uint32_t fields = 0;
    for (uint32_t i = 0; i < ACCESSES; i++) {
        /* A declared type is used at once. Any other hint may come late. */
        if (i == (seed % 2 ? 0 : ACCESSES / 2))
            groups_add_hint(&usage.groups, &(TypeHint){seed % 2 ? HINT_DECLARED : HINT_USED,
                                                       {seed % 2 ? &array : type}});
        ByteRange touch = {(uint64_t)g_rand_int_range(random, 0, (int32_t)array.size)};
        const uint64_t size = (uint64_t)g_rand_int_range(random, 1, 33);
        touch.size = MIN(size, array.size - touch.offset);
        touch.byte_mask = i % 4 ? 0 : g_rand_int(random) | 1;
        usage_count(&shared_usage, &usage, 0, &touch, &(Heat){.loads = 1});
        g_autofree bool *accessed = g_new0(bool, array.size);
        for (uint64_t b = 0; b < touch.size; b++)
            accessed[touch.offset + b] = !touch.byte_mask || touch.byte_mask >> b & 1;
        fields = 0;
        count_naively(&array, 0, accessed, counts, &fields);
    }

    ProfileBuilder *builder = builder_new();
    Profile *profile = builder_profile(builder);
    g_array_set_size(profile->objects.rows, 1);
    usage_write(&shared_usage, &usage, profile, 0, true);
    field_counts_write(shared_usage.field_counts, builder);
    /* The accesses that cover only holes may have one more row. */
    assert_in_range(profile->fields.rows->len, fields, fields + 1);
    for (uint32_t i = 0; i < fields; i++)
        assert_int_equal(g_array_index(profile->fields.rows, ProfileField, i).heat.loads,
                         counts[i]);
    assert_int_equal(g_array_index(profile->fields.layouts, ProfileLayout, 0).instances, ELEMENTS);
    builder_free(builder);
    usage_clear(&usage);
    field_counts_free(shared_usage.field_counts);
}

static void each_field_counts_the_accesses_that_cover_it(void **state)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        run_seed(seed);
}

/* A type that begins with `first` and goes on with a word. */
#define STRUCT(label, first, bytes)                                                                \
    {                                                                                              \
        KIND_STRUCT, label, bytes,                                                                 \
            .members = (const Member[]){{"a", first, .size = (bytes)-8},                           \
                                        {"b", &word, .offset = (bytes)-8, 8}},                     \
            2                                                                                      \
    }

static const Type base = STRUCT("base", &word, 16), other = STRUCT("other", &word, 16);
static const Type left = STRUCT("left", &base, 32), right = STRUCT("right", &base, 32);

/* The first `received` of the types are HINT_RECEIVED, and the rest HINT_USED. `blocks` are the
 * sizes of the heap blocks. */
static void check_inferred(const char *expected, uint32_t received, const Type *const *types,
                           const uint64_t *blocks)
{
    g_autoptr(GArray) hints = g_array_new(FALSE, FALSE, sizeof(TypeHint));
    for (; *types; types++)
        g_array_append_vals(
            hints, &(TypeHint){hints->len < received ? HINT_RECEIVED : HINT_USED, {*types}}, 1);
    ObjectSizes sizes = {0};
    for (; *blocks; blocks++)
        sizes_add(&sizes, *blocks);
    InferredType inferred = typing_decide(hints, &(GPtrArray){0}, &sizes);
    assert_string_equal(inferred.name ? inferred.name : "none", expected);
    assert_non_null(inferred.reason);
    inferred_type_clear(&inferred);
}
#define TYPES(...)                                                                                 \
    (const Type *const[])                                                                          \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define BLOCKS(...)                                                                                \
    (const uint64_t[])                                                                             \
    {                                                                                              \
        __VA_ARGS__, 0                                                                             \
    }

static void the_type_that_explains_the_others_wins(void **state)
{
    check_inferred("base", 1, TYPES(&base), BLOCKS(16));
    check_inferred("base[]", 1, TYPES(&base), BLOCKS(16, 160));
    check_inferred("base", 1, TYPES(&base), BLOCKS(32, 40)); /* The struct is a header. */
    check_inferred("none", 1, TYPES(&base), BLOCKS(16, 8));
    check_inferred("long[]", 2, TYPES(&byte, &word), BLOCKS(80));
    check_inferred("base[]", 1, TYPES(&byte, &word, &base), BLOCKS(80));
    check_inferred("left", 1, TYPES(&base, &left), BLOCKS(32));
    check_inferred("left", 0, TYPES(&left, &base), BLOCKS(32));
    check_inferred("base", 1, TYPES(&base, &other), BLOCKS(16));
}

static void conflicting_types_leave_what_they_share(void **state)
{
    check_inferred("base", 1, TYPES(&base, &left, &right), BLOCKS(32, 32));
    check_inferred("base", 1, TYPES(&base, &left), BLOCKS(16, 32));
    check_inferred("none", 0, TYPES(&base, &other), BLOCKS(16, 16));
    check_inferred("none", 2, TYPES(&left, &right), BLOCKS(32, 32));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_counts_the_accesses_that_cover_it),
        cmocka_unit_test(the_type_that_explains_the_others_wins),
        cmocka_unit_test(conflicting_types_leave_what_they_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
