/* Tests the encodings that disassemblers get wrong, from tests/data/x86-hard-encodings.tsv. Its
 * byte counts are Zydis's with model-labelled corrections, and have every lane active. */
#include <string.h>

#include "tests/unit/decode/support.h"

enum { COLUMN_HEX, COLUMN_INTEL, COLUMN_MNEMONIC, COLUMN_READ, COLUMN_WRITTEN, COLUMN_NOTE = 7 };

/* These are the accesses with the registers of example_registers(), worked out from each row's text
 * and note. */
static const struct {
    const char *hex, *accesses;
} addresses[] = {
    {"0fa307", "R 0x8200 4"}, /* Bit 0x1000 is 0x200 bytes on. */
    {"55", "W 0x4ff8 8"},
    {"5b", "R 0x5000 8"},
    {"666a01", "W 0x4ffe 2"},
    {"ff7008", "R 0x1008 8, W 0x4ff8 8"},
    {"8f442408", "R 0x5000 8, W 0x5010 8"},
    {"9c", "W 0x4ff8 8"},
    {"e800010000", "W 0x4ff8 8"},
    {"ff1500010000", "R 0x400106 8, W 0x4ff8 8"},
    {"3eff24c500100000", "R 0x9000 8"},
    {"c21000", "R 0x5000 8"},
    {"c9", "R 0x6000 8"},
    {"c8200000", "W 0x4ff8 8"},
    {"d7", "R 0x4000 1"},
    {"f3a4", "R 0x7000 1, W 0x8000 1"},
    {"48a18877665544332211", "R 0x1122334455667788 8"},
    {"64488b042528000000", "R 0xf000028 8"},
    {"64482b142528000000", "R 0xf000028 8"},
    {"64c70016000000", "W 0xf001000 4"},
    {"653e3b5bc9", "R 0xe003fc9 4"},
    {"c7050001000078563412", "W 0x40010a 4"},
    {"803d0001000000", "R 0x400107 1"},
    {"66c705000100003412", "W 0x400109 2"},
    {"660f7005000100001b", "R 0x400109 16"},
    {"62f3754825050001000096", "R 0x40010b 64"},
    {"678b444bfc", "R 0x3ffe 4"},
    {"678b0500010000", "R 0x400107 4"},
    {"4b8b44e500", "R 0x76000 8"}, /* 0xe000 + 8 * 0xd000 */
    {"62e17d48e74701", "W 0x8040 64"},
    {"62e1fe287f4c17ff", "W 0xafe0 32"},
    {"62f17e00590cb1", "R 0x1c001 4"},
    {"62f2f548b84002", "R 0x1080 64"},
    {"62f1f558584002", "R 0x1010 8"},
    {"62f17438594004", "R 0x1010 4"},
    {"62f375221f0c9600", "R 0x13000 32"},
    {"660ff7c1", "W 0x8000 16"},
    {"62f2fd498a4701", "W 0x8008 64"},
    {"c4e269910488", "R 0x1000 4, R 0x1000 4"},
    {"660f38f83e", "R 0x7000 64, W 0x8000 64"},
};

/* Register n holds (n + 1) * 0x1000, but for a count of one element in rcx. */
static Registers example_registers(void)
{
    Registers registers = {.general = {[X86_FS_BASE] = 0xf000000, [X86_GS_BASE] = 0xe000000}};
    for (uint32_t i = X86_RAX; i <= X86_R15; i++)
        registers.general[i] = (i + 1) * UINT64_C(0x1000);
    registers.general[X86_RCX] = 1;
    memset(registers.mask, 0xff, sizeof registers.mask);
    return registers;
}

static Instruction execute(Decoder *decoder, const char *hex, uint64_t *values)
{
    uint8_t bytes[INSTRUCTION_MAX_BYTES] = {0};
    const size_t length = strlen(hex) / 2;
    for (size_t i = 0; i < length; i++)
        bytes[i] =
            (uint8_t)(g_ascii_xdigit_value(hex[2 * i]) * 16 + g_ascii_xdigit_value(hex[2 * i + 1]));

    Instruction instruction;
    decoder_decode(decoder, bytes, sizeof bytes, CODE_ADDRESS, &instruction);
    if (instruction.length != length || instruction.class <= CLASS_UNCLASSIFIED)
        fail_msg("%s: length %d, %s", hex, instruction.length,
                 instruction_class_name(instruction.class));
    const Registers registers = example_registers();
    instruction_capture(&instruction, CODE_ADDRESS, &registers, values);
    return instruction;
}

static void check_row(Decoder *decoder, char **columns)
{
    uint64_t values[INSTRUCTION_MAX_VALUES];
    const Instruction instruction = execute(decoder, columns[COLUMN_HEX], values);
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(&instruction, values, true, accesses);
    uint64_t read = 0, written = 0;
    for (uint32_t i = 0; i < count; i++) {
        read += accesses[i].reads ? access_bytes(&accesses[i]) : 0;
        written += accesses[i].writes ? access_bytes(&accesses[i]) : 0;
    }
    const char *subject = columns[COLUMN_INTEL];
    expect_text(subject, g_strdup_printf("%" G_GUINT64_FORMAT, read), columns[COLUMN_READ]);
    expect_text(subject, g_strdup_printf("%" G_GUINT64_FORMAT, written), columns[COLUMN_WRITTEN]);

    /* Every relative row has a distance of 0x100. */
    const bool relative = strstr(subject, "ip+0x100]") != NULL;
    assert_int_equal(instruction.relative_at != 0, relative);
    if (relative)
        assert_memory_equal(&instruction.bytes[instruction.relative_at], "\0\1\0\0", 4);
}

static void test_lengths_and_bytes(void **state)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("tests/data/x86-hard-encodings.tsv", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    uint32_t rows = 0;
    for (char **line = lines + 1; *line && **line; line++, rows++) {
        g_auto(GStrv) columns = g_strsplit(*line, "\t", -1);
        assert_int_equal(g_strv_length(columns), COLUMN_NOTE + 1);
        check_row(*state, columns);
    }
    assert_int_equal(rows, 117);
}

static void test_addresses(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        uint64_t values[INSTRUCTION_MAX_VALUES];
        const Instruction instruction = execute(*state, addresses[i].hex, values);
        expect_text(instruction.text, format_accesses(&instruction, values), addresses[i].accesses);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lengths_and_bytes),
        cmocka_unit_test(test_addresses),
    };
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
