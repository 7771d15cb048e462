/* How much of this machine's C and maths libraries the decoder does not know. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <inttypes.h>
#include <link.h>

#include "tests/unit/decode/support.h"

static void take_census(Decoder *decoder, const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY);
    assert_non_null(handle);
    const struct link_map *map = NULL;
    assert_int_equal(dlinfo(handle, RTLD_DI_LINKMAP, &map), 0);
    g_autoptr(GPtrArray) sections = read_code_sections(map->l_name);
    dlclose(handle);

    uint64_t total = 0, classes[CLASS_COUNT] = {0};
    for (uint32_t i = 0; i < sections->len; i++) {
        size_t size;
        const uint8_t *bytes = g_bytes_get_data(sections->pdata[i], &size);
        for (size_t at = 0; at < size; total++) {
            Instruction instruction;
            decoder_decode(decoder, bytes + at, size - at, at, &instruction);
            classes[instruction.class]++;
            at += instruction.length;
        }
    }
    const uint64_t unknown = classes[CLASS_UNCLASSIFIED] + classes[CLASS_UNDECODED];
    assert_true(total > 50000);
    print_message("%s: %" PRIu64 " instructions, %" PRIu64 " unclassified, %" PRIu64
                  " undecoded (%.4f%%)\n",
                  library, total, classes[CLASS_UNCLASSIFIED], classes[CLASS_UNDECODED],
                  100.0 * (double)unknown / (double)total);
    assert_true(unknown * 1000 < total);
}

static void test_libc(void **state)
{
    take_census(*state, LIBC_SO);
}

static void test_libm(void **state)
{
    take_census(*state, LIBM_SO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_libc),
        cmocka_unit_test(test_libm),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
