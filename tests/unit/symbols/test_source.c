/* Checks lines and inlined frames, in each form of debug information, against readelf and the
 * sources. */
#include "tests/unit/symbols/fixture.h"

#include <string.h>

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/dwarf/lines.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"

static void assert_frame(const SourceFrame *frame, const char *function, const char *file,
                         const char *comment)
{
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    assert_non_null(frame->function);
    assert_non_null(frame->file);
    assert_string_equal(frame->function, function);
    assert_string_equal(frame->file, path);
    assert_int_equal(frame->line, line_of(file, comment));
}

/* `symbols` is the same program, with its symbol table. */
static void assert_inlined_frames(Binary *binary, const char *symbols)
{
    const uint64_t mark = address_of(symbols, "in_inner");
    SourceFrame frames[4];
    assert_true(binary_has_debug_info(binary));
    assert_int_equal(binary_frames_at(binary, mark, frames, G_N_ELEMENTS(frames)), 3);
    assert_frame(&frames[0], "inner", "inlined.h", "mark");
    assert_frame(&frames[1], "middle", "inlined.h", "calls inner");
    assert_frame(&frames[2], "kernel", "plain.c", "calls middle");
    assert_int_equal(binary_frames_at(binary, mark, frames, 1), 1);
    assert_frame(&frames[0], "inner", "inlined.h", "mark");
    assert_int_equal(binary_frames_at(binary, mark, NULL, 0), 0);

    assert_matches(binary, "plain.c:kernel", "kernel");
    assert_matches(binary, "other.c:kernel", "");
    g_autoptr(GPtrArray) twins = match(binary, "other.c:twin");
    assert_int_equal(twins->len, 1);
}

/* Each row of readelf's table holds until the next; a line of "-" ends a sequence. */
static void assert_lines_as_readelf(Binary *binary)
{
    g_autofree char *table = shell_output(
        "readelf -W --debug-dump=decodedline,no-follow-links app | awk '$3 ~ /^0x/ {"
        "  if (open && $3 != low) print low, $3, line; low = $3; line = $2; open = $2 != \"-\" }'");
    g_auto(GStrv) rows = g_strsplit(table, "\n", -1);
    assert_true(g_strv_length(rows) > 10);
    for (char **row = rows; *row; row++) {
        char *rest;
        const uint64_t low = g_ascii_strtoull(*row, &rest, 16);
        const uint64_t high = g_ascii_strtoull(rest, &rest, 16);
        const uint64_t line = g_ascii_strtoull(rest, NULL, 10);
        for (uint64_t address = low; address < high; address++) {
            SourceFrame frame;
            assert_int_equal(binary_line_at(binary, address, &frame), line != 0);
            assert_int_equal(frame.line, line);
        }
    }
}

static void assert_source_with(const char *compiler, const char *const *options)
{
    for (; *options; options++) {
        g_autofree char *command =
            g_strdup_printf("mkdir -p sub; %s -g %s sub/../plain.c ./other.c", compiler, *options);
        g_autoptr(Binary) binary = build(command);
        assert_inlined_frames(binary, "app");
        assert_lines_as_readelf(binary);
    }
}

static void test_gcc(void **state)
{
    static const char *const options[] = {
        "-O0 -gdwarf-4",
        "-O2 -gdwarf-5",
        "-O2 -gdwarf64 -no-pie",
        "-O2 -flto -rdynamic",
        "-O2 -gz",
        "-O2 -gz=zlib-gnu",
        "-O2 -gsplit-dwarf",
        "-O2 -gsplit-dwarf -gdwarf-4",
        NULL,
    };
    assert_source_with("gcc", options);
}

static void test_clang(void **state)
{
    static const char *const options[] = {"-O0 -gdwarf-5", "-O2 -gdwarf-4",
                                          "-O2 -gdwarf-5 -ffunction-sections", NULL};
    require_tool("clang");
    assert_source_with("clang", options);
    g_autoptr(Binary) split = build("clang -g -O2 -gsplit-dwarf -c plain.c other.c; "
                                    "clang plain.o other.o");
    assert_inlined_frames(split, "app");
}

static void test_split_dwarf_without_its_files(void **state)
{
    g_autoptr(Binary) binary =
        build("gcc -g -O2 -gsplit-dwarf -c plain.c other.c; rm ./*.dwo; gcc plain.o other.o");
    SourceFrame frames[4];
    assert_int_equal(binary_frames_at(binary, address_of("app", "in_inner"), frames, 4), 1);
    assert_frame(&frames[0], "kernel", "inlined.h", "mark");
}

static void test_dwz(void **state)
{
    require_tool("dwz");
    shell("gcc -g -O2 plain.c other.c -o one; cp one two; dwz -m shared.debug one two");
    g_autoptr(Binary) binary = open_binary("one");
    assert_inlined_frames(binary, "one");

    shell("gcc -g clones.c -o three; cp three four; dwz -m another three four; "
          "mv another shared.debug");
    g_autoptr(Binary) mismatched = open_binary("two");
    assert_false(binary_has_debug_info(mismatched));
}

static void assert_stripped(const char *path)
{
    g_autoptr(Binary) binary = open_binary(path);
    assert_true(binary_is_stripped(binary));
    assert_false(binary_has_debug_info(binary));
}

static void test_separate_debug_file(void **state)
{
    static const char *const build_ids[] = {"sha1", "none"};
    for (size_t i = 0; i < G_N_ELEMENTS(build_ids); i++) {
        shell("rm -rf bin link; mkdir -p bin/.debug; ln -s bin/app link;"
              "cc -g -O2 -Wl,--build-id=%s plain.c other.c -o full;"
              "objcopy --only-keep-debug full bin/app.debug;"
              "objcopy --strip-all --add-gnu-debuglink=bin/app.debug full bin/app",
              build_ids[i]);
        g_autoptr(Binary) beside = open_binary("link");
        assert_false(binary_is_stripped(beside));
        assert_inlined_frames(beside, "full");

        shell("mv bin/app.debug bin/.debug/");
        g_autoptr(Binary) below = open_binary("bin/app");
        assert_inlined_frames(below, "full");

        shell("rm bin/.debug/app.debug");
        assert_stripped("bin/app");
        shell("cc -g -Wl,--build-id=%s plain.c other.c -o bin/app.debug", build_ids[i]);
        assert_stripped("bin/app");
    }
}

static void test_debug_package(void **state)
{
    shell("ln -s $(cc -print-file-name=libc.so.6) libc;"
          "id=$(readelf -n libc | sed -n 's|.*Build ID: \\(..\\)|\\1/|p' | head -n 1);"
          "ln -s /usr/lib/debug/.build-id/$id.debug libc.debug");
    if (!g_file_test("libc.debug", G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Binary) binary = open_binary("libc");
    const uint64_t address = address_of("libc.debug", "_int_malloc");
    assert_int_equal(binary_function_by_symbol(binary, "_int_malloc")->address, address);
    SourceFrame frame;
    assert_true(binary_line_at(binary, address, &frame));
    assert_true(g_str_has_suffix(frame.file, "malloc/malloc.c"));
    assert_null(strstr(frame.file, "malloc/malloc/"));
}

static void test_discarded_function(void **state)
{
    g_autoptr(Binary) binary = build("cc -g -ffunction-sections -Wl,--gc-sections discarded.c");
    const uint64_t start = address_of("app", "main"), end = start + size_of("app", "main");
    const uint32_t first = line_of("discarded.c", "first"), last = line_of("discarded.c", "last");
    SourceFrame frame;
    for (uint64_t address = 0; address < end + 64; address++) {
        const bool in_main = address >= start && address < end;
        assert_int_equal(binary_line_at(binary, address, &frame), in_main);
        if (in_main)
            assert_in_range(frame.line, first, last);
    }
}

static void test_no_debug_info(void **state)
{
    g_autoptr(Binary) binary = build("cc plain.c other.c");
    const uint64_t mark = address_of("app", "in_inner");
    SourceFrame frames[4];
    assert_false(binary_has_debug_info(binary));
    assert_false(binary_line_at(binary, mark, frames));
    assert_int_equal(binary_frames_at(binary, mark, frames, G_N_ELEMENTS(frames)), 1);
    assert_string_equal(frames[0].function, "kernel");
    assert_null(frames[0].file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gcc),
        cmocka_unit_test(test_clang),
        cmocka_unit_test(test_split_dwarf_without_its_files),
        cmocka_unit_test(test_dwz),
        cmocka_unit_test(test_separate_debug_file),
        cmocka_unit_test(test_debug_package),
        cmocka_unit_test(test_discarded_function),
        cmocka_unit_test(test_no_debug_info),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
