/* Tests the opening of files: their headers, and files that are foreign, damaged or not ELF at
 * all. */
#include "tests/unit/symbols/fixture.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "driver/symbols/dwarf/lines.h"
#include "driver/symbols/dwarf/unwind.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/files/elf_file.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/match/suggest.h"

enum { DESCRIPTOR_LIMIT = 64, CORRUPTIONS = 1500 };

static GBytes *read_file(const char *path)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void test_errors(void **state)
{
    shell("mkdir folder; mkfifo pipe; : > nothing; echo '#!/bin/sh' > wrapper; cc labels.s -o app;"
          "head -c 20 app > header; head -c 5000 app > half");
    static const struct {
        const char *path, *cause;
        ElfFileError code;
    } cases[] = {
        {"missing", "No such file", ELF_FILE_ERROR_UNREADABLE},
        {"folder", "a directory", ELF_FILE_ERROR_UNREADABLE},
        {"pipe", "not a regular file", ELF_FILE_ERROR_UNREADABLE},
        {"nothing", "empty", ELF_FILE_ERROR_NOT_ELF},
        {"wrapper", "a script", ELF_FILE_ERROR_NOT_ELF},
        {"plain.c", "not an ELF file", ELF_FILE_ERROR_NOT_ELF},
        {"header", "truncated", ELF_FILE_ERROR_DAMAGED},
        {"half", "truncated", ELF_FILE_ERROR_DAMAGED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(binary_open(cases[i].path, &error));
        assert_true(g_error_matches(error, ELF_FILE_ERROR, cases[i].code));
        assert_non_null(strstr(error->message, cases[i].path));
        assert_non_null(strstr(error->message, cases[i].cause));
    }
}

static void test_headers(void **state)
{
    g_autoptr(Binary) binary = build("cc plain.c other.c");
    g_autofree char *interpreter =
        shell_output("readelf -l app | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p'");
    assert_string_equal(binary_path(binary), "app");
    assert_string_equal(binary_arch(binary), "x86-64");
    assert_string_equal(binary_interpreter(binary), interpreter);
    assert_int_equal(binary_entry(binary), address_of("app", "_start"));
    assert_true(binary_is_runnable(binary));

    g_autofree char *expected = shell_output(
        "readelf -lW app | awk '$1 == \"LOAD\" { print $2, $3, $6, /RW/ + 0, /R E/ + 0 }'");
    g_autoptr(GString) found = g_string_new(NULL);
    size_t count;
    const Segment *segments = binary_segments(binary, &count);
    for (const Segment *segment = segments; segment < segments + count; segment++)
        g_string_append_printf(found, "0x%06lx 0x%016lx 0x%06lx %d %d\n", segment->file_offset,
                               segment->address, segment->size, segment->writable,
                               segment->executable);
    assert_string_equal(g_strchomp(found->str), expected);

    g_autoptr(Binary) object = build("cc -c other.c");
    assert_false(binary_is_runnable(object));
}

static void test_foreign_files(void **state)
{
    g_autoptr(Binary) narrow = build("cc -m32 -g -nostdlib -static -e other other.c");
    SourceFrame frame;
    assert_string_equal(binary_arch(narrow), "i386");
    assert_int_equal(binary_function_by_symbol(narrow, "twin")->size, size_of("app", "twin"));
    assert_true(binary_line_at(narrow, address_of("app", "twin"), &frame));
    assert_int_equal(binary_unwind_rule(narrow, address_of("app", "twin")).kind, UNWIND_STOP);
}

static void test_cross_compiled_files(void **state)
{
    require_tool("clang");
    static const char *const targets[] = {"aarch64", "arm", "riscv64", "s390x"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *command =
            g_strdup_printf("clang --target=%s-linux -c other.c", targets[i]);
        g_autoptr(Binary) binary = build(command);
        assert_string_equal(binary_arch(binary), targets[i]);
        assert_matches(binary, "*", "other twin");
    }
}

static void test_image(void **state)
{
    shell("cc -g -gz plain.c other.c -o app");
    GBytes *image = read_file("app");
    g_autoptr(Binary) binary = binary_open_image("[image]", image, NULL);
    g_bytes_unref(image);
    assert_string_equal(binary_path(binary), "[image]");
    assert_matches(binary, "plain.c:kernel", "kernel");
}

static void test_no_section_headers(void **state)
{
    shell("cc plain.c other.c -o app");
    size_t size;
    Elf64_Ehdr *header = g_bytes_unref_to_data(read_file("app"), &size);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    g_autoptr(GBytes) image = g_bytes_new_take(header, size);
    g_autoptr(Binary) binary = binary_open_image("bare", image, NULL);
    g_autofree char *name = g_strdup_printf("0x%lx", address_of("app", "kernel"));
    assert_true(binary_is_stripped(binary));
    assert_matches(binary, name, name);
    assert_int_equal(binary_unwind_rule(binary, address_of("app", "kernel")).kind, UNWIND_FROM_SP);
}

static void test_descriptors_close_on_exec(void **state)
{
    shell("cc -g -gsplit-dwarf plain.c other.c -o full; objcopy --only-keep-debug full app.debug;"
          "objcopy --strip-all --add-gnu-debuglink=app.debug full app");
    int before[DESCRIPTOR_LIMIT];
    for (int i = 0; i < DESCRIPTOR_LIMIT; i++)
        before[i] = fcntl(i, F_GETFD);
    Binary *binary = open_binary("app");
    assert_matches(binary, "plain.c:kernel", "kernel");
    for (int i = 0; i < DESCRIPTOR_LIMIT; i++)
        assert_true(fcntl(i, F_GETFD) == before[i] || fcntl(i, F_GETFD) == FD_CLOEXEC);
    binary_free(binary);
    for (int i = 0; i < DESCRIPTOR_LIMIT; i++)
        assert_int_equal(fcntl(i, F_GETFD), before[i]);
}

/* Asks everything of a Binary that may be nonsense. The answers must still be consistent. */
static void exercise(Binary *binary)
{
    size_t count;
    const Function *functions = binary_functions(binary, &count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t address = functions[i].address + functions[i].size / 2;
        assert_ptr_equal(binary_function_at(binary, functions[i].address), &functions[i]);
        assert_non_null(binary_function_name(binary, &functions[i]));
        SourceFrame frames[4];
        assert_in_range(binary_frames_at(binary, address, frames, G_N_ELEMENTS(frames)), 1, 4);
        binary_unwind_rule(binary, address);
        uint64_t low, high;
        binary_variable_at(binary, address, &low, &high);
        assert_in_range(address, low, high);
    }
    binary_needs_library(binary, "libc.so.");
    binary_imports(binary, "puts");
    g_autoptr(Pattern) pattern = pattern_new("plain.c:*n*", NULL);
    g_ptr_array_unref(pattern_match(pattern, binary));
    g_ptr_array_unref(pattern_match_inlined(pattern, binary));
    g_strfreev(pattern_suggest(pattern, &binary, 1, 3));
}

static void test_truncation(void **state)
{
    shell("cc -g plain.c other.c -o app");
    g_autoptr(GBytes) whole = read_file("app");
    for (size_t size = SELFMAG; size < g_bytes_get_size(whole); size += 37) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, 0, size);
        g_autoptr(GError) error = NULL;
        assert_null(binary_open_image("part", part, &error));
        assert_int_equal(error->code, ELF_FILE_ERROR_DAMAGED);
    }
}

static void test_corruption(void **state)
{
    /* The program is linked tightly, so that little of the file is padding. */
    shell("c++ -g -O1 -fno-inline -Wl,-z,noseparate-code,-z,norelro names.cpp -o cpp;"
          "cc -g -O2 -Wl,-z,noseparate-code,-z,norelro plain.c other.c -o c");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int opened = 0;
    for (int i = 0; i < CORRUPTIONS; i++) {
        size_t size;
        uint8_t *bytes = g_bytes_unref_to_data(read_file(i % 4 ? "c" : "cpp"), &size);
        for (int changes = g_rand_int_range(random, 1, 24); changes > 0; changes--)
            bytes[g_rand_int_range(random, 0, (int)size)] = (uint8_t)g_rand_int(random);
        g_autoptr(GBytes) image = g_bytes_new_take(bytes, size);
        g_autoptr(GError) error = NULL;
        g_autoptr(Binary) binary = binary_open_image("corrupt", image, &error);
        assert_true((binary != NULL) != (error != NULL));
        if (binary) {
            exercise(binary);
            opened++;
        }
    }
    assert_true(opened > CORRUPTIONS / 2);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_errors),
        cmocka_unit_test(test_headers),
        cmocka_unit_test(test_foreign_files),
        cmocka_unit_test(test_cross_compiled_files),
        cmocka_unit_test(test_image),
        cmocka_unit_test(test_no_section_headers),
        cmocka_unit_test(test_descriptors_close_on_exec),
        cmocka_unit_test(test_truncation),
        cmocka_unit_test(test_corruption),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
