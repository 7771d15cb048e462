/* What comes from the x86-64 decoder's cache has to be what decoding would give. */
#include <string.h>

#include "tests/unit/decode/support.h"

static void expect_same(const Instruction *cached, const Instruction *fresh)
{
    assert_string_equal(cached->text, fresh->text);
    assert_string_equal(cached->opcode, fresh->opcode);
    Instruction copy = *cached;
    copy.text = fresh->text;
    copy.opcode = fresh->opcode;
    const size_t size = offsetof(Instruction, taken) + sizeof copy.taken;
    assert_memory_equal(&copy, fresh, size);
}

/* A new decoder has nothing in its cache. */
static void compare_with_new_decoder(Decoder *used, const uint8_t *bytes, size_t size,
                                     uint64_t address)
{
    g_autoptr(Decoder) unused = decoder_new("x86-64", NULL);
    Instruction cached, fresh;
    decoder_decode(used, bytes, size, address, &cached);
    decoder_decode(unused, bytes, size, address, &fresh);
    expect_same(&cached, &fresh);
}

static void direct_transfers_get_their_own_targets(void **state)
{
    /* These are jo, jg, jmp, call, jmp, jo and jg, then loop, xbegin and a call with a prefix. */
    static const char *const opcodes[] = {"\x70",     "\x7f",     "\xeb", "\xe8",     "\xe9",
                                          "\x0f\x80", "\x0f\x8f", "\xe2", "\xc7\xf8", "\xf2\xe8"};
    static const int32_t displacements[] = {0, 0, 4, 5, 8, -2, -128, 127, INT32_MAX, INT32_MIN};
    static const uint64_t addresses[] = {0, CODE_ADDRESS, UINT64_C(0x7f0000001000)};
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(displacements); k++) {
            uint8_t bytes[INSTRUCTION_MAX_BYTES] = {0};
            const int32_t displacement = GINT32_TO_LE(displacements[k]);
            memcpy(stpcpy((char *)bytes, opcodes[i]), &displacement, sizeof displacement);
            for (size_t a = 0; a < G_N_ELEMENTS(addresses); a++)
                compare_with_new_decoder(*state, bytes, sizeof bytes, addresses[a]);
        }
    }
}

static void part_of_a_known_encoding_is_undecoded(void **state)
{
    static const uint8_t encodings[][6] = {{0x0f, 0x84, 1, 2, 3, 4}, {0x8b, 0x05, 1, 2, 3, 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        for (size_t size = sizeof *encodings; size > 0; size--) {
            Instruction instruction;
            decoder_decode(*state, encodings[i], size, CODE_ADDRESS, &instruction);
            assert_int_equal(instruction.class == CLASS_UNDECODED, size < sizeof *encodings);
        }
    }
}

/* Each round has more encodings of `mov eax, N` than the cache holds. */
static void replaced_encodings_are_decoded_again(void **state)
{
    enum { COUNT = 50000, FIRST = 16, OPCODE_MOV_EAX = 0xb8 };
    for (uint32_t i = 0; i < 2 * COUNT; i++) {
        const uint32_t constant = FIRST + i % COUNT;
        const uint8_t bytes[] = {OPCODE_MOV_EAX, (uint8_t)constant, (uint8_t)(constant >> 8), 0, 0};
        g_autofree char *text = g_strdup_printf("mov eax, %#x", constant);
        Instruction first, again;
        decoder_decode(*state, bytes, sizeof bytes, 0, &first);
        decoder_decode(*state, bytes, sizeof bytes, CODE_ADDRESS, &again);
        assert_string_equal(first.text, text);
        expect_same(&again, &first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_transfers_get_their_own_targets),
        cmocka_unit_test(part_of_a_known_encoding_is_undecoded),
        cmocka_unit_test(replaced_encodings_are_decoded_again),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
