#include "reports/profile/operand_form.h"

#include <string.h>

/* The rules of an instruction set are applied in order, to the text after the opcode. */
typedef struct {
    const char *pattern, *form;
} Rule;

#define NUMBER "-?\\b(?:0x[0-9a-f]+|\\d+(?:\\.\\d+)?(?:e[-+]?\\d+)?)\\b"
#define X86_MEMORY(size) "\\b" size " ptr (?:[a-z]s:)?\\[[^]]*\\]"

static const Rule x86_rules[] = {
    {X86_MEMORY("byte"), "m8"},
    {X86_MEMORY("word"), "m16"},
    {X86_MEMORY("dword"), "m32"},
    {X86_MEMORY("qword"), "m64"},
    {X86_MEMORY("[tx](?:byte|word)"), "m80"},
    {X86_MEMORY("xmmword"), "m128"},
    {X86_MEMORY("ymmword"), "m256"},
    {X86_MEMORY("zmmword"), "m512"},
    {"(?:\\b\\w+ ptr )?(?:\\b[a-z]s:)?\\[[^]]*\\]", "m"},
    {"\\b(?:r\\d+b|[a-d][lh]|[sd]il|[sb]pl)\\b", "R8"},
    {"\\b(?:r\\d+w|[a-d]x|[sd]i|[sb]p)\\b", "R16"},
    {"\\b(?:r\\d+d|e[a-d]x|e[sd]i|e[sb]p)\\b", "R32"},
    {"\\b(?:r\\d+|r[a-d]x|r[sd]i|r[sb]p)\\b", "R64"},
    {"\\b([xyzt]?mm|k|st)\\(?\\d+\\)?", "\\1"},
    {"\\bR(?=\\d)", "r"},
    {NUMBER, "imm"},
    {0},
};

static const Rule aarch64_rules[] = {
    {"\\[\\d+\\]", "[i]"},
    {"\\b(?:x\\d+|xzr|sp|fp|lr)\\b", "x"},
    {"\\b(?:w\\d+|wzr|wsp)\\b", "w"},
    {"\\b([bhsdqvzp])\\d+\\b", "\\1"},
    {"#?" NUMBER, "imm"},
    {0},
};

static const Rule arm_rules[] = {
    {"\\{[^}]*\\}", "{list}"},    {"\\[\\d+\\]", "[i]"}, {"\\b(?:r\\d+|sb|sl|fp|ip|sp|lr)\\b", "r"},
    {"\\b([sdq])\\d+\\b", "\\1"}, {"#?" NUMBER, "imm"},  {0},
};

static const Rule riscv_rules[] = {
    {"\\b(?:f[tsa]\\d+)\\b", "f"},
    {"\\b(?:zero|ra|[sgt]p|[tsa]\\d+)\\b", "x"},
    {"\\bv\\d+\\b", "v"},
    {NUMBER, "imm"},
    {0},
};

static const Rule *rules_of(const char *arch)
{
    if (g_str_equal(arch, "aarch64"))
        return aarch64_rules;
    if (g_str_equal(arch, "arm"))
        return arm_rules;
    return g_str_has_prefix(arch, "riscv") ? riscv_rules : x86_rules;
}

struct OperandForms {
    const Rule *rules;
    GPtrArray *patterns; /* The GRegex of each rule. */
    GHashTable *known;   /* This maps the text of some operands to their form. */
};

OperandForms *operand_forms_new(const char *arch)
{
    OperandForms *forms = g_new(OperandForms, 1);
    *forms = (OperandForms){rules_of(arch),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (const Rule *rule = forms->rules; rule->pattern; rule++)
        g_ptr_array_add(forms->patterns, g_regex_new(rule->pattern, G_REGEX_RAW, 0, NULL));
    return forms;
}

void operand_forms_free(OperandForms *forms)
{
    g_ptr_array_unref(forms->patterns);
    g_hash_table_unref(forms->known);
    g_free(forms);
}

static const char *form_of_operands(OperandForms *forms, const char *operands)
{
    char *form = g_hash_table_lookup(forms->known, operands);
    if (form)
        return form;
    form = g_strdup(operands);
    for (uint32_t i = 0; i < forms->patterns->len; i++) {
        g_autofree char *before = form;
        form = g_regex_replace(forms->patterns->pdata[i], before, -1, 0, forms->rules[i].form, 0,
                               NULL);
    }
    g_hash_table_insert(forms->known, g_strdup(operands), form);
    return form;
}

char *operand_forms_describe(OperandForms *forms, const ProfileInstruction *instruction)
{
    const char *opcode = instruction->opcode ? instruction->opcode : "(undecoded)";
    const char *name = strrchr(opcode, ' ') ? strrchr(opcode, ' ') + 1 : opcode;
    /* The text may have more in its opcode, such as a prefix or a condition. */
    const char *start = instruction->text ? strstr(instruction->text, name) : NULL;
    const char *operands = start || !instruction->text ? start : instruction->text;
    operands = operands && !instruction_is_of(instruction, "undecoded")
                   ? strchr(operands + (start ? strlen(name) : 0), ' ')
                   : NULL;
    return g_strconcat(opcode, operands ? form_of_operands(forms, operands) : "", NULL);
}
