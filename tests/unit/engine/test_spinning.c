#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "driver/util/spinning.h"

static uint32_t count_failed_spins(SpinHistory *history, uint32_t waits)
{
    uint32_t spins = 0;
    for (uint32_t i = 0; i < waits; i++) {
        if (spin_is_worthwhile(history)) {
            spin_failed(history);
            spins++;
        }
    }
    return spins;
}

static void spinning_that_keeps_failing_becomes_rare(void **state)
{
    SpinHistory history = {0};
    /* The first ten failures are followed by 0, 0, 1, 2, 4 and so on up to 128 skips: 255. */
    assert_int_equal(count_failed_spins(&history, 10 + 255), 10);
    assert_int_equal(count_failed_spins(&history, 20 * (1 + 128)), 20);
}

static void one_success_brings_spinning_back(void **state)
{
    SpinHistory history = {0};
    count_failed_spins(&history, 10 + 255);
    spin_succeeded(&history);
    assert_int_equal(count_failed_spins(&history, 3), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spinning_that_keeps_failing_becomes_rare),
        cmocka_unit_test(one_success_brings_spinning_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
