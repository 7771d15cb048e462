#include "tests/unit/decode/rows.h"

#include <inttypes.h>

void check_rows(Decoder *decoder, const Assembler *assembler, Formatter format, const Row *rows,
                size_t count)
{
    g_autoptr(GString) text = g_string_new(assembler->preamble);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "\n%s\n", rows[i].source);
    g_autoptr(GBytes) code = assemble_with(assembler->program, assembler->option, text->str);
    size_t size, at = 0;
    const uint8_t *bytes = g_bytes_get_data(code, &size);
    Instruction instruction = {.next_mode = assembler->mode};
    for (size_t i = 0; i < count; i++) {
        decoder_decode_in(decoder, instruction.next_mode, bytes + at, size - at, CODE_ADDRESS,
                          &instruction);
        expect_text(rows[i].source, format(decoder, &instruction), rows[i].expected);
        at += instruction.length;
    }
    /* Thumb code is padded to a word. */
    assert_true(at == size || (assembler->mode && at + 2 == size));
}

/* The registers that are not needed hold values that would spoil an address. */
char *accesses_of(Decoder *decoder, const Instruction *instruction)
{
    Registers registers;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        registers.general[i] = instruction->needs >> i & 1 ? i * 0x1000 : 0xbad;
    uint64_t values[INSTRUCTION_MAX_VALUES];
    instruction_capture(instruction, CODE_ADDRESS, &registers, values);
    g_autofree char *accesses = format_accesses(instruction, values);
    return g_strconcat(accesses, instruction->exclusive == EXCLUSIVE_LOAD ? " reserving" : "",
                       instruction->exclusive == EXCLUSIVE_STORE ? " if reserved" : "", NULL);
}

char *operations_of(Decoder *decoder, const Instruction *instruction)
{
    g_autofree char *operations = format_operations(instruction, NULL);
    return g_strconcat(instruction_class_name(instruction->class), *operations ? ": " : "",
                       operations, NULL);
}

char *flow_of(Decoder *decoder, const Instruction *instruction)
{
    static const char *const flows[] = {"next",   "branch",  "jump", "call",
                                        "return", "syscall", "trap"};
    return g_strdup_printf("%s%s %" PRId64 ": %s", instruction->indirect ? "indirect " : "",
                           flows[instruction->flow], instruction->target, instruction->text);
}

static const char *name_of(Decoder *decoder, uint8_t number)
{
    if (number >= REGISTER_COUNT)
        return number == REGISTER_NONE ? "0" : number == REGISTER_PC ? "next" : "memory";
    return decoder_convention(decoder)->names[number];
}

char *moves_of(Decoder *decoder, const Instruction *instruction)
{
    static const char *const kinds[] = {[MOVE_COPY] = "copy",     [MOVE_SUM] = "sum",
                                        [MOVE_INDEX] = "index",   [MOVE_DIFFERENCE] = "difference",
                                        [MOVE_CHOICE] = "choice", [MOVE_MASK] = "mask",
                                        [MOVE_TOP] = "top",       [MOVE_TEST] = "test"};
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        g_string_append_printf(text, "%s%s = %s %s %s %" PRId64, i ? ", " : "",
                               name_of(decoder, move->to), kinds[move->kind],
                               name_of(decoder, move->from), name_of(decoder, move->other),
                               move->constant);
    }
    if (instruction->taken.when != TAKEN_OTHERWISE)
        g_string_append_printf(text, "%s%s %s 0", text->len ? " if " : "",
                               name_of(decoder, instruction->taken.which),
                               instruction->taken.when == TAKEN_IF_ZERO ? "is" : "is not");
    return g_string_free(text, false);
}

static char *describe_step(const MicroOperation *step)
{
    static const char *const kinds[] = {
        [MICRO_DERIVE] = "derive", [MICRO_SELECT] = "select", [MICRO_KEEP] = "keep",
        [MICRO_LOOKUP] = "lookup", [MICRO_CARRY] = "carry",   [MICRO_STORE] = "store",
        [MICRO_BRANCH] = "branch"};
    if (step->kind == MICRO_OPERATION)
        return g_strdup_printf("%s%s %s", step->variant == VARIANT_FUSED ? "fused " : "",
                               operation_kind_name(step->operation), operand_type_name(step->type));
    if (step->kind == MICRO_SET_FLAGS)
        return g_strdup_printf("%s %s>%d", step->from[1].size ? "flags" : "result",
                               operand_type_name(step->type), step->flags);
    if (step->kind == MICRO_CONDITION)
        return g_strdup_printf("condition<%d", step->flags);
    return g_strdup(kinds[step->kind]);
}

char *lifted_of(Decoder *decoder, const Instruction *instruction)
{
    g_autoptr(GArray) steps = decoder_lift(decoder, instruction, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < steps->len; i++)
        g_ptr_array_add(words, describe_step(&g_array_index(steps, MicroOperation, i)));
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < words->len; i++) {
        g_autofree char *word = g_steal_pointer(&words->pdata[i]);
        if (!word)
            continue;
        uint32_t count = 1;
        for (uint32_t k = i + 1; k < words->len; k++) {
            if (g_strcmp0(word, words->pdata[k]) == 0) {
                g_clear_pointer(&words->pdata[k], g_free);
                count++;
            }
        }
        g_string_append(text, text->len ? ", " : "");
        if (count > 1)
            g_string_append_printf(text, "%u ", count);
        g_string_append(text, word);
    }
    return g_string_free(text, false);
}

void take_cross_census(Decoder *decoder, const char *triple)
{
    static const char *const libraries[] = {"libc.so.6", "libm.so.6"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        char path[80];
        g_snprintf(path, sizeof path, "/usr/%s/lib/%s", triple, libraries[i]);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            skip();
        take_census(decoder, path);
    }
}
