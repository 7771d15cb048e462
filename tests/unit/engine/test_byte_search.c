#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "driver/engine/fast/translation/byte_search.h"

enum { START = 0x1000, SIZE = 50, DISTANCE = 7 };

/* The search takes sixteen bytes at a time, so each instruction is tried at every offset, up to
 * those at which it is cut off. */
static void long_jumps_are_found_at_every_offset(void **state)
{
    static const char *const opcodes[] = {"\xe8", "\xe9", "\x0f\x80", "\x0f\x8f"};
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) {
        for (size_t at = 1; at < SIZE; at++) {
            uint8_t bytes[SIZE + SCAN_PADDING] = {0};
            *stpcpy((char *)bytes + at, opcodes[i]) = DISTANCE;
            const size_t end = at + strlen(opcodes[i]) + sizeof(int32_t);
            g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(JumpCandidate));
            scan_long_jumps(bytes, SIZE, START, found);
            assert_int_equal(found->len, end <= SIZE);
            const JumpCandidate expected = {START + end, START + end + DISTANCE};
            if (found->len)
                assert_memory_equal(found->data, &expected, sizeof expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_jumps_are_found_at_every_offset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
