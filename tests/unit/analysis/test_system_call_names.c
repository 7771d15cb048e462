/* The names of other architectures' system calls, against their own kernel headers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "driver/analysis/system_calls/system_call_names.h"

enum { NUMBERS = 1024 };

/* The cross compiler checks the number of each known name, and that a few common names are
 * known. */
static void check_names(const char *arch, const char *compiler)
{
    char *found = g_find_program_in_path(compiler);
    if (!found)
        skip();
    g_free(found);

    g_autoptr(GString) source = g_string_new("#include <asm/unistd.h>\nenum {");
    g_autoptr(GString) checks = g_string_new("};\n");
    for (uint32_t number = 0; number < NUMBERS; number++) {
        const char *name = system_call_name(arch, number);
        if (!name)
            continue;
        g_string_append_printf(source, "has_%s,", name);
        g_string_append_printf(checks, "#ifdef __NR_%s\n_Static_assert(__NR_%s == %u);\n#endif\n",
                               name, name, number);
    }
    g_string_append(source, checks->str);
    g_string_append(source, "int few = has_write + has_brk + has_futex + has_clone3;");
    const char *argv[] = {"sh",     "-c",        "echo \"$1\" | $0 -fsyntax-only -xc -",
                          compiler, source->str, NULL};
    int status = -1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    assert_int_equal(status, 0);
}

static void test_aarch64(void **state)
{
    check_names("aarch64", "aarch64-linux-gnu-gcc");
}

static void test_arm(void **state)
{
    check_names("arm", "arm-linux-gnueabihf-gcc");
}

static void test_riscv(void **state)
{
    check_names("riscv64", "riscv64-linux-gnu-gcc");
}

static void test_unknown_numbers(void **state)
{
    assert_null(system_call_name("x86-64", UINT32_MAX));
    assert_null(system_call_name("riscv32", UINT32_MAX));
    assert_null(system_call_name("arm", UINT32_MAX));
    assert_null(system_call_name("vax", 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_aarch64),
        cmocka_unit_test(test_arm),
        cmocka_unit_test(test_riscv),
        cmocka_unit_test(test_unknown_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
