/* Checks the locations of variables against the registers and addresses that a run of places.c
 * prints. */
#include "tests/unit/symbols/fixture.h"

#include "driver/symbols/variables/globals.h"
#include "driver/symbols/variables/locals.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Binary *binary;
    GKeyFile *printed;
    bool is_optimised;
} Run;

static uint64_t printed(const Run *run, const char *key)
{
    if (!g_key_file_has_key(run->printed, "run", key, NULL))
        fail_msg("the program printed no %s", key);
    return g_key_file_get_uint64(run->printed, "run", key, NULL);
}

static const Location *location_at(const Run *run, const char *mark, const char *name,
                                   uint64_t part_offset)
{
    const uint64_t address = address_of("app", mark);
    const Locals *locals = binary_locals_at(run->binary, address);
    assert_non_null(locals);
    for (guint i = 0; i < locals->locations->len; i++) {
        const Location *location = &g_array_index(locals->locations, Location, i);
        if (location->span.low <= address && address < location->span.high &&
            location->part_offset == part_offset && strcmp(location->variable->name, name) == 0)
            return location;
    }
    return NULL;
}

static uint64_t evaluate(const Run *run, const char *mark, const Location *location)
{
    g_autofree char *key = location->kind == LOCATION_AT_CFA
                               ? g_strdup_printf("%s.cfa", mark)
                               : g_strdup_printf("%s.%" PRIu32, mark, location->dwarf_register);
    return printed(run, key) + (uint64_t)location->offset;
}

static const Declaration *assert_in_memory(const Run *run, const char *mark, const char *name,
                                           uint64_t size)
{
    const Location *location = location_at(run, mark, name, 0);
    g_autofree char *key = g_strconcat("&", name, NULL);
    assert_non_null(location);
    assert_int_not_equal(location->kind, LOCATION_REGISTER);
    assert_int_equal(evaluate(run, mark, location), printed(run, key));
    assert_int_equal(location->part_size, size);
    return location->variable;
}

static void assert_in_register(const Run *run, const char *mark, const char *name,
                               uint64_t part_offset, const char *key)
{
    const Location *location = location_at(run, mark, name, part_offset);
    assert_non_null(location);
    assert_int_equal(location->kind, LOCATION_REGISTER);
    assert_int_equal(evaluate(run, mark, location), printed(run, key));
    assert_int_equal(location->part_size, 8);
}

static void assert_locals(const Run *run)
{
    const Declaration *local = assert_in_memory(run, "in_block", "local", 16);
    assert_string_equal(local->type->name, "struct pair");
    assert_string_equal(local->declared.function, "kernel");
    assert_in_memory(run, "in_block", "inner", 24);
    assert_null(location_at(run, "in_block", "scratch", 0));
    assert_null(location_at(run, "in_block", "calls", 0));

    assert_ptr_equal(assert_in_memory(run, "in_helper", "local", 16), local);
    assert_null(location_at(run, "in_helper", "inner", 0));
    const Declaration *scratch = assert_in_memory(run, "in_helper", "scratch", 16);
    assert_string_equal(scratch->declared.function, "helper");
    assert_true(g_str_has_suffix(scratch->declared.file, "places.c"));
    assert_int_equal(scratch->declared.line, line_of("places.c", "scratch"));

    assert_in_memory(run, "in_realigned", "line", 64);
    if (location_at(run, "in_realigned", "varying", 0))
        assert_in_memory(run, "in_realigned", "varying", 0);

    if (run->is_optimised) {
        assert_in_register(run, "in_block", "pointer", 0, "pointer");
        assert_in_register(run, "in_helper", "given", 0, "given");
        assert_in_register(run, "in_parted", "halves", 0, "first");
        assert_in_register(run, "in_parted", "halves", 8, "second");
    } else {
        assert_int_not_equal(location_at(run, "in_block", "pointer", 0)->kind, LOCATION_REGISTER);
    }
}

static void assert_function(Binary *binary)
{
    const uint64_t entry = address_of("app", "kernel");
    const Locals *locals = binary_locals_at(binary, entry);
    assert_int_equal(locals->entry, entry);
    assert_string_equal(locals->returns->name, "struct pair *");
    assert_null(binary_locals_at(binary, address_of("app", "note"))->returns);
    assert_null(binary_locals_at(binary, address_of("app", "_start")));
    const Span *last = &g_array_index(locals->spans, Span, locals->spans->len - 1);
    assert_int_equal(last->high, entry + size_of("app", "kernel"));
    const Location *all = (const Location *)locals->locations->data;
    for (guint i = 1; i < locals->locations->len; i++)
        assert_true(all[i - 1].span.low <= all[i].span.low);
}

static const Declaration *assert_global(Binary *binary, uint64_t address, const char *name,
                                        uint64_t start, uint64_t size)
{
    uint64_t offset;
    const Declaration *global = binary_declaration_at(binary, address + size - 1, &offset);
    assert_non_null(global);
    assert_string_equal(global->name, name);
    assert_int_equal(offset, start + size - 1);
    assert_ptr_equal(binary_declaration_at(binary, address, &offset), global);
    assert_int_equal(offset, start);
    if (binary_declaration_at(binary, address + size, &offset) == global)
        assert_int_not_equal(size, global->type->size);
    return global;
}

static void assert_globals(const Run *run)
{
    Binary *binary = run->binary;
    const Declaration *table = assert_global(binary, address_of("app", "table"), "table", 0, 40);
    assert_string_equal(table->type->name, "int[10]");
    assert_null(table->declared.function);
    assert_int_equal(table->declared.line, line_of("places.c", "table"));
    assert_global(binary, address_of("app", "counted"), "counted", 0, 8 + 3 * 8);
    const Declaration *calls = assert_global(binary, printed(run, "&calls"), "calls", 0, 3 * 2);
    assert_string_equal(calls->declared.function, "kernel");

    /* Neither per_thread nor the discarded array is at the number that DWARF has for it. */
    uint64_t offset;
    for (uint64_t address = 0; address < 16; address++)
        assert_null(binary_declaration_at(binary, address, &offset));
}

static Binary *assert_places_with(const char *compiler)
{
    print_message("%s\n", compiler);
    g_autofree char *command = g_strdup_printf(
        "cc='%s -g -fdata-sections'; $cc -c places.c; $cc -no-pie -Wl,--gc-sections places.o",
        compiler);
    g_autoptr(GKeyFile) values = g_key_file_new();
    const Run run = {build(command), values, strstr(compiler, "-O2") != NULL};
    g_autofree char *output = shell_output("./app");
    assert_true(g_key_file_load_from_data(values, output, strlen(output), 0, NULL));
    assert_locals(&run);
    assert_function(run.binary);
    assert_globals(&run);
    return run.binary;
}

static void test_gcc(void **state)
{
    binary_free(assert_places_with("gcc -O0 -gdwarf-4"));
    binary_free(assert_places_with("gcc -O2 -gdwarf-4 -gsplit-dwarf"));
    binary_free(assert_places_with("gcc -O2 -gdwarf-5 -gsplit-dwarf"));
    binary_free(assert_places_with("gcc -O2 -flto -rdynamic"));
    g_autoptr(Binary) binary = assert_places_with("gcc -O2 -gdwarf-5");
    const Locals *locals = binary_locals_at(binary, address_of("app", "kernel.cold"));
    assert_ptr_equal(locals, binary_locals_at(binary, address_of("app", "kernel")));
    assert_int_equal(locals->spans->len, 2);
}

static void test_clang(void **state)
{
    require_tool("clang");
    binary_free(assert_places_with("clang -O0 -gdwarf-5"));
    binary_free(assert_places_with("clang -O2 -gdwarf-5 -gsplit-dwarf"));
    g_autoptr(Binary) binary = assert_places_with("clang -O2 -gdwarf-4");
    assert_ptr_equal(assert_global(binary, address_of("app", "apart.0"), "apart", 0, 8),
                     assert_global(binary, address_of("app", "apart.1"), "apart", 8, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_gcc), cmocka_unit_test(test_clang)};
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
