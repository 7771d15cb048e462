/* Measures how much of this machine's C and maths libraries the decoder does not know. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include "tests/unit/decode/support.h"

static void take_census_of(Decoder *decoder, const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY);
    assert_non_null(handle);
    const struct link_map *map = NULL;
    assert_int_equal(dlinfo(handle, RTLD_DI_LINKMAP, &map), 0);
    take_census(decoder, map->l_name);
    dlclose(handle);
}

static void test_libc(void **state)
{
    take_census_of(*state, LIBC_SO);
}

static void test_libm(void **state)
{
    take_census_of(*state, LIBM_SO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_libc),
        cmocka_unit_test(test_libm),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
