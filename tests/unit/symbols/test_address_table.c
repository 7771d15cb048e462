#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>

#include "driver/util/address_table.h"

enum { SPAN = 3 * 4096 + 100, ROUNDS = 40, SETS = 1000 };

/* A plain array over the same addresses says what the table should hold. */
static void compare_with_array(uint64_t base)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree void **expected = g_new0(void *, SPAN);
    AddressTable *table = address_table_new();
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < SETS; i++) {
            const int32_t at = g_rand_int_range(random, 0, SPAN);
            expected[at] = GUINT_TO_POINTER(g_rand_int(random));
            address_table_set(table, base + at, expected[at]);
        }
        const int32_t start = g_rand_int_range(random, 0, SPAN);
        const int32_t end = g_rand_int_range(random, start, SPAN);
        address_table_remove(table, base + start, base + end);
        for (int32_t at = 0; at < SPAN; at++) {
            if (at >= start && at < end)
                expected[at] = NULL;
            assert_ptr_equal(address_table_get(table, base + at), expected[at]);
        }
    }
    address_table_free(table);
}

static void table_equals_array_at_lowest_addresses(void **state)
{
    compare_with_array(0);
}

static void table_equals_array_at_highest_addresses(void **state)
{
    compare_with_array(UINT64_MAX - SPAN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(table_equals_array_at_lowest_addresses),
        cmocka_unit_test(table_equals_array_at_highest_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
