/* Checks types, in each form of debug information, against the layouts that the programs print. */
#include "tests/unit/symbols/fixture.h"

#include "driver/symbols/types/type_reader.h"
#include "driver/symbols/types/type_search.h"
#include "driver/symbols/variables/globals.h"
#include "driver/symbols/variables/locals.h"

#include <inttypes.h>
#include <string.h>

static const Type *find(Binary *binary, const char *name)
{
    const Type *type = binary_find_type(binary, name);
    if (!type)
        fail_msg("no type '%s'", name);
    return type;
}

static const Member *member(const Type *type, const char *name)
{
    for (uint32_t i = 0; i < type->member_count; i++)
        if (g_strcmp0(type->members[i].name, name) == 0)
            return &type->members[i];
    fail_msg("no member '%s' in %s", name, type->name);
    return NULL;
}

/* Evens out what compilers spell differently, or only some record. */
static void append_spelling(GString *out, const char *spelling)
{
    static const char *const changes[][2] = {
        {"long long unsigned int", "unsigned long long"},
        {"short unsigned int", "unsigned short"},
        {"long int", "long"},
        {"short int", "short"},
        {"complex float", "complex"},
        {"volatile const", "const volatile"},
        {"_Atomic ", ""},
        {"4UL", "4"},
    };
    g_autoptr(GString) text = g_string_new(spelling);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        g_string_replace(text, changes[i][0], changes[i][1], 0);
    const char *anonymous = strstr(text->str, " (anonymous at");
    g_string_append_len(out, text->str, anonymous ? anonymous - text->str : -1);
}

static void describe(GString *out, const char *name, const Type *type)
{
    g_string_append_printf(out, "\n%s: size %" PRIu64 ", aligned %" PRIu32 "\n", name, type->size,
                           type->alignment);
    for (const Member *at = type->members; at < type->members + type->member_count; at++) {
        const char *label = at->is_base ? "(base)" : at->is_artificial ? "(artificial)" : at->name;
        g_string_append(out, "  ");
        append_spelling(out, at->is_artificial ? "" : at->type_name);
        g_string_append_printf(out, " %s at %" PRIu64 "+%" PRIu64, label ? label : "-", at->offset,
                               at->size);
        if (at->bit_size)
            g_string_append_printf(out, ", bits %u+%u", at->bit_offset, at->bit_size);
        g_string_append_c(out, '\n');
    }
}

static void assert_layouts_as_printed(Binary *binary)
{
    g_autofree char *printed = shell_output("./app");
    g_auto(GStrv) layouts = g_strsplit(printed + 1, "\n\n", -1);
    assert_true(g_strv_length(layouts) > 5);
    for (char **layout = layouts; *layout; layout++) {
        g_autofree char *name = g_strndup(*layout, (size_t)(strstr(*layout, ": size") - *layout));
        g_autoptr(GString) found = g_string_new(NULL);
        describe(found, name, find(binary, name));
        assert_string_equal(g_strstrip(found->str), *layout);
    }
}

static void assert_kinds(Binary *binary)
{
    const Type *node = find(binary, "node_t");
    assert_string_equal(node->name, "struct node");
    assert_true(g_str_has_suffix(node->file, "layouts.c"));
    assert_int_equal(node->line, line_of("layouts.c", "node"));
    assert_string_equal(member(node, "next")->type->name, "struct node *");
    assert_true(type_same(type_target(member(node, "next")->type), node));
    assert_null(type_target(member(node, "compare")->type));
    assert_null(type_target(member(node, "anything")->type));
    assert_int_equal(member(node, "lanes")->type->kind, KIND_SCALAR);
    assert_int_equal(member(node, "lanes")->alignment, 16);
    assert_int_equal(member(node, "wave")->alignment, _Alignof(_Complex float));

    const Type *grid = member(node, "grid")->type;
    assert_int_equal(grid->kind, KIND_ARRAY);
    assert_string_equal(grid->element->name, "double[3]");
    assert_int_equal(grid->element->size, 3 * sizeof(double));
    assert_string_equal(type_innermost(grid)->name, "double");

    const Type *nested = find(binary, "nested"), *anonymous = nested->members[1].type;
    g_autofree char *name = g_strdup_printf("union (anonymous at layouts.c:%" PRIu32 ")",
                                            line_of("layouts.c", "anonymous union"));
    assert_string_equal(anonymous->name, name);
    assert_int_equal(anonymous->kind, KIND_UNION);
    assert_int_equal(member(anonymous, "bytes")->size, 3);
    assert_string_equal(member(nested, "corners")->type->name, "Point[2]");
    assert_string_equal(member(nested, "speed")->type->name, "Speed");
    assert_false(type_same(find(binary, "Point"), find(binary, "Speed")));

    assert_false(node->is_flexible);
    assert_true(find(binary, "flexible")->is_flexible);
    assert_true(find(binary, "zero")->is_flexible);
    assert_int_equal(member(find(binary, "bits"), "low")->alignment, _Alignof(unsigned));
    assert_int_equal(member(find(binary, "tight"), "number")->alignment, 1);
    assert_int_equal(member(find(binary, "aligned"), "wide")->alignment, 16);
}

static void assert_found_across_units(Binary *binary)
{
    const Type *links = find(binary, "links");
    const Type *hidden = type_target(member(links, "hidden")->type);
    assert_non_null(hidden);
    assert_int_equal(member(hidden, "twin")->offset, sizeof(long));
    assert_null(type_target(member(links, "nowhere")->type));

    assert_null(type_target(member(find(binary, "asker"), "twin")->type));
    assert_null(binary_find_type(binary, "struct twin"));
    assert_true(binary_type_is_ambiguous(binary, "struct twin"));
    assert_false(binary_type_is_ambiguous(binary, "struct nowhere"));
}

static void assert_c_names(Binary *binary)
{
    assert_string_equal(find(binary, "  struct \t node ")->name, "struct node");
    assert_string_equal(find(binary, "struct Point")->name, "Point");
    assert_int_equal(find(binary, "struct both")->size, 1);
    assert_int_equal(find(binary, "both")->size, sizeof(long));
    assert_int_equal(find(binary, "long")->size, sizeof(long));
    assert_int_equal(find(binary, "unsigned long long")->size, sizeof(long long));
    assert_int_equal(find(binary, "unsigned")->size, sizeof(unsigned));
    assert_int_equal(find(binary, "long  double")->size, sizeof(long double));
    static const char *const unknown[] = {"", "struct", "ode", "::", "<", "a<(", "struct nowhere"};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        assert_null(binary_find_type(binary, unknown[i]));
    assert_string_equal(binary_suggest_type(binary, "struct nestde"), "struct nested");
    assert_string_equal(binary_suggest_type(binary, "speed"), "Speed");
    assert_null(binary_suggest_type(binary, "nothing_like_it"));
}

static void assert_c_types(Binary *binary)
{
    assert_layouts_as_printed(binary);
    assert_kinds(binary);
    assert_found_across_units(binary);
    assert_c_names(binary);
}

static Binary *build_c(const char *compiler)
{
    print_message("%s\n", compiler);
    g_autofree char *command = g_strdup_printf("cc='%s -g'; $cc -c layouts.c layouts_other.c;"
                                               "$cc -c -DTHIRD layouts_other.c -o third.o;"
                                               "$cc -rdynamic layouts.o layouts_other.o third.o",
                                               compiler);
    return build(command);
}

static void assert_cpp_types(Binary *binary)
{
    assert_layouts_as_printed(binary);
    const Type *importer = find(binary, "Importer");
    assert_int_equal(member(importer->members[0].type, "far")->offset, sizeof(void *));
    assert_int_equal(member(importer, "unseen")->type->kind, KIND_SCALAR);
    assert_string_equal(member(importer, "unseen")->type->name, "struct Unseen");

    const Type *square = find(binary, "Square");
    assert_true(g_str_has_prefix(square->name, "class geo::Shape<"));
    assert_true(type_same(find(binary, "geo::Shape<unsigned short,4>"), square));
    assert_true(type_same(find(binary, "struct Shape < short unsigned, 4ul >"), square));
    assert_true(type_same(find(binary, "Corner"), member(square, "corners")->type->element));
    assert_true(type_same(find(binary, binary_suggest_type(binary, "Shape")), square));
    assert_null(binary_find_type(binary, "Shape<unsigned short, 5>"));
    assert_null(binary_find_type(binary, "eo::Twice"));
    assert_true(binary_type_is_ambiguous(binary, "Twice"));
    assert_string_equal(binary_suggest_type(binary, "Twice"), "art::Twice");
    assert_int_equal(find(binary, "::art::Twice")->size, sizeof(long));
    assert_string_equal(find(binary, "Private")->name, "struct (anonymous namespace)::Private");

    static const char *const globals[][2] = {{"_ZN6Reuser9instancesE", "Reuser::instances"},
                                             {"_ZN3art5twiceE", "art::twice"}};
    for (size_t i = 0; i < G_N_ELEMENTS(globals); i++) {
        uint64_t offset;
        const Declaration *global =
            binary_declaration_at(binary, address_of("app", globals[i][0]), &offset);
        assert_non_null(global);
        assert_string_equal(global->name, globals[i][1]);
    }
}

static void assert_compilers(const char *const *c, const char *const *cpp)
{
    for (; *c; c++) {
        g_autoptr(Binary) binary = build_c(*c);
        assert_c_types(binary);
        /* A type unit does not tell which typedef names a struct that is reached without one. */
        if (!strstr(*c, "types-section"))
            assert_string_equal(type_target(find(binary, "PointHandle"))->name, "Point");
    }
    for (; *cpp; cpp++) {
        print_message("%s\n", *cpp);
        g_autofree char *command =
            g_strdup_printf("cc='%s -std=c++2a -w'; $cc -g -c classes.cpp classes_other.cpp;"
                            "$cc -g0 -fno-lto -c -DUNSEEN classes_other.cpp -o unseen.o;"
                            "$cc -rdynamic classes.o classes_other.o unseen.o",
                            *cpp);
        g_autoptr(Binary) binary = build(command);
        assert_cpp_types(binary);
    }
}

static void test_gcc(void **state)
{
    static const char *const c[] = {"gcc -gdwarf-4", "gcc -gdwarf-5 -O2 -flto",
                                    "gcc -gdwarf-4 -fdebug-types-section",
                                    "gcc -gdwarf-5 -gsplit-dwarf", NULL};
    static const char *const cpp[] = {"g++ -gdwarf-4", "g++ -gdwarf-5 -O2 -flto",
                                      "g++ -gdwarf-5 -fdebug-types-section", NULL};
    assert_compilers(c, cpp);
}

static void test_clang(void **state)
{
    static const char *const c[] = {"clang -gdwarf-4", "clang -gdwarf-5 -O2 -gsplit-dwarf", NULL};
    static const char *const cpp[] = {"clang++ -gdwarf-5",
                                      "clang++ -gdwarf-4 -O2 -fdebug-types-section", NULL};
    require_tool("clang");
    assert_compilers(c, cpp);
}

static void test_dwz(void **state)
{
    require_tool("dwz");
    binary_free(build_c("gcc"));
    shell("cp app copy; dwz -m shared.debug app copy");
    g_autoptr(Binary) binary = open_binary("app");
    assert_c_types(binary);
}

static void test_no_debug_info(void **state)
{
    g_autoptr(Binary) binary = build("cc layouts.c");
    uint64_t offset;
    assert_null(binary_find_type(binary, "struct node"));
    assert_null(binary_suggest_type(binary, "struct nod"));
    assert_null(binary_locals_at(binary, address_of("app", "main")));
    assert_null(binary_declaration_at(binary, address_of("app", "links"), &offset));
}

static void assert_sound(const Type *type, GHashTable *seen)
{
    if (!type || !g_hash_table_add(seen, (void *)type))
        return;
    assert_non_null(type->name);
    assert_int_equal(__builtin_popcount(type->alignment), 1);
    for (const Member *at = type->members; at < type->members + type->member_count; at++) {
        assert_non_null(at->type);
        assert_ptr_not_equal(at->type, type);
        assert_true(at->offset <= type->size && at->size <= type->size - at->offset);
        assert_true(at == type->members || at[-1].offset <= at->offset);
        assert_sound(at->type, seen);
    }
    assert_sound(type->element, seen);
    assert_sound(type_target(type), seen);
}

static void test_damage(void **state)
{
    binary_free(build_c("gcc -O1"));
    g_autofree char *section =
        shell_output("readelf -SW app | sed -n 's/.* \\.debug_info  *PROGBITS  *[0-9a-f]* //p'");
    char *rest;
    const int32_t start = (int32_t)g_ascii_strtoull(section, &rest, 16);
    const int32_t end = start + (int32_t)g_ascii_strtoull(rest, NULL, 16);
    const uint64_t code = address_of("app", "main"), data = address_of("app", "links");
    g_autofree char *original = NULL;
    size_t size;
    assert_true(g_file_get_contents("app", &original, &size, NULL));

    static const char *const names[] = {"node_t", "nested", "bits", "tight", "links", "flexible"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned types = 0;
    for (int round = 0; round < 300; round++) {
        char *bytes = g_memdup2(original, size);
        for (int i = 0; i < 8; i++)
            bytes[g_rand_int_range(random, start, end)] = (char)g_rand_int(random);
        g_autoptr(GBytes) image = g_bytes_new_take(bytes, size);
        g_autoptr(Binary) binary = binary_open_image("damaged", image, NULL);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            assert_sound(binary_find_type(binary, names[i]), seen);
        binary_suggest_type(binary, "nestde");
        uint64_t offset;
        const Declaration *global = binary_declaration_at(binary, data, &offset);
        assert_sound(global ? global->type : NULL, seen);
        const Locals *locals = binary_locals_at(binary, code);
        for (guint i = 0; locals && i < locals->locations->len; i++)
            assert_sound(g_array_index(locals->locations, Location, i).variable->type, seen);
        types += g_hash_table_size(seen);
    }
    assert_true(types > 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gcc),    cmocka_unit_test(test_clang),
        cmocka_unit_test(test_dwz),    cmocka_unit_test(test_no_debug_info),
        cmocka_unit_test(test_damage),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
