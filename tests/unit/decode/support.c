/* Assembles code, reads ELF files, and formats results as text for comparison. */
#include "tests/unit/decode/support.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

int open_decoder(void **state)
{
    *state = decoder_new("x86-64", NULL);
    return *state ? 0 : -1;
}

int close_decoder(void **state)
{
    decoder_free(*state);
    return 0;
}

GPtrArray *read_code_sections(const char *path)
{
    elf_version(EV_CURRENT);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    assert_non_null(elf);

    GPtrArray *sections = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR)) {
            const Elf_Data *data = elf_getdata(section, NULL);
            g_ptr_array_add(sections, g_bytes_new(data->d_buf, data->d_size));
        }
    }
    elf_end(elf);
    close(descriptor);
    return sections;
}

void skip_without(const char *program)
{
    char *found = g_find_program_in_path(program);
    if (!found)
        skip();
    g_free(found);
}

GBytes *assemble_with(const char *assembler, const char *option, const char *text)
{
    g_autofree char *directory = g_dir_make_tmp("stepcount-decode-XXXXXX", NULL);
    assert_non_null(directory);
    g_autofree char *input = g_build_filename(directory, "code.s", NULL);
    g_autofree char *output = g_build_filename(directory, "code.o", NULL);
    const char *argv[] = {assembler, option, "-o", output, input, NULL};
    int status = -1;
    if (g_file_set_contents_full(input, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                     &status, NULL);
    g_autoptr(GPtrArray) sections = status == 0 ? read_code_sections(output) : NULL;
    g_remove(input);
    g_remove(output);
    g_rmdir(directory);
    if (!sections)
        fail_msg("cannot assemble '%s'", text);
    return g_bytes_ref(sections->pdata[0]);
}

Instruction assemble(Decoder *decoder, const char *source)
{
    g_autofree char *text = g_strdup_printf(".intel_syntax noprefix\n%s\n", source);
    g_autoptr(GBytes) code = assemble_with("as", "--64", text);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(code, &size);
    Instruction instruction;
    decoder_decode(decoder, bytes, size, CODE_ADDRESS, &instruction);
    if (instruction.length != size)
        fail_msg("'%s' did not assemble to one instruction", source);
    return instruction;
}

char *format_accesses(const Instruction *instruction, const uint64_t *values)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, values, true, accesses);
    GString *text = g_string_new("");
    for (const Access *access = accesses; access < accesses + count; access++) {
        g_string_append_printf(text, "%s%s%s 0x%" PRIx64 " ", text->len ? ", " : "",
                               access->reads ? "R" : "", access->writes ? "W" : "",
                               access->address);
        if (access->count != 1)
            g_string_append_printf(text, "%" PRIu64 "x", access->count);
        g_string_append_printf(text, "%" PRIu32 "%s", access->size,
                               access->descending ? " down" : "");
        if (access->byte_mask)
            g_string_append_printf(text, " &0x%" PRIx64, access->byte_mask);
    }
    return g_string_free(text, false);
}

char *format_operations(const Instruction *instruction, const uint64_t *values)
{
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < instruction->operation_count; i++) {
        const Operation *operation = &instruction->operations[i];
        g_string_append_printf(
            text, "%s%" PRIu64 " %s %s", i ? ", " : "",
            values ? instruction_operation_count(instruction, i, values) : operation->count,
            operation_kind_name(operation->kind), operand_type_name(operation->type));
    }
    return g_string_free(text, false);
}

void expect_text(const char *subject, char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0)
        fail_msg("%s: got '%s', expected '%s'", subject, actual, expected);
    g_free(actual);
}

void take_census(Decoder *decoder, const char *path)
{
    g_autoptr(GPtrArray) sections = read_code_sections(path);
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
                  path, total, classes[CLASS_UNCLASSIFIED], classes[CLASS_UNDECODED],
                  100.0 * (double)unknown / (double)total);
    assert_true(unknown * 500 < total);
}
