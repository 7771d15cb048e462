/* Expands the tables of families into a rule for each mnemonic. */
#include "driver/decode/x86/rules.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *text;
    char wildcard;
    uint8_t type;
    uint8_t lane_bytes; /* This is 0 for a scalar. */
} Suffix;

static const Suffix suffixes[] = {
    {"ph", '%', TYPE_F16, 2}, {"ps", '%', TYPE_F32, 4}, {"pd", '%', TYPE_F64, 8},
    {"sh", '%', TYPE_F16, 0}, {"ss", '%', TYPE_F32, 0}, {"sd", '%', TYPE_F64, 0},
    {"b", '#', TYPE_I8, 1},   {"w", '#', TYPE_I16, 2},  {"d", '#', TYPE_I32, 4},
    {"q", '#', TYPE_I64, 8},
};

typedef struct {
    GHashTable *mnemonics; /* This maps a name to its X86Rule. */
    bool vector;           /* The table of vector families is being expanded. */
    uint32_t mistakes;
} Expansion;

static X86Rule with_suffix(X86Rule rule, const Suffix *suffix)
{
    if (!rule.lanes && !rule.lane_bytes)
        rule.lane_bytes = suffix->lane_bytes;
    if (rule.class == CLASS_FLOAT && suffix->lane_bytes)
        rule.class = CLASS_VECTOR_FLOAT;
    for (size_t i = 0; i < X86_RULE_OPERATIONS; i++)
        if (rule.operations[i].type == TYPE_OF_SUFFIX)
            rule.operations[i].type = suffix->type;
    return rule;
}

/* Returns the number of mnemonics that the name matched. */
static uint32_t assign(Expansion *expansion, const char *stem, size_t length, const char *suffix,
                       X86Rule rule)
{
    char name[32] = "v";
    g_assert(1 + length + strlen(suffix) < sizeof name);
    memcpy(name + 1, stem, length);
    g_stpcpy(name + 1 + length, suffix);

    uint32_t matches = 0;
    for (size_t start = expansion->vector ? 0 : 1; start <= 1; start++) {
        X86Rule *slot = g_hash_table_lookup(expansion->mnemonics, name + start);
        if (!slot)
            continue;
        expansion->mistakes += slot->class != CLASS_UNCLASSIFIED;
        *slot = rule;
        matches++;
    }
    return matches;
}

static void expand_name(Expansion *expansion, const char *name, size_t length, const X86Rule *rule)
{
    uint32_t matches = assign(expansion, name, length, "", *rule);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        const Suffix *suffix = &suffixes[i];
        if (suffix->wildcard == name[length - 1])
            matches +=
                assign(expansion, name, length - 1, suffix->text, with_suffix(*rule, suffix));
    }
    expansion->mistakes += matches == 0;
}

static void expand_table(Expansion *expansion, const X86Family *families, bool vector)
{
    expansion->vector = vector;
    for (const X86Family *family = families; family->names; family++) {
        for (const char *name = family->names; *name; name += strspn(name, " ")) {
            const size_t length = strcspn(name, " ");
            expand_name(expansion, name, length, &family->rule);
            name += length;
        }
    }
}

uint32_t x86_rules_init(X86Rules *rules)
{
    g_autoptr(GHashTable) mnemonics = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(rules->of); i++) {
        rules->of[i] = (X86Rule){.class = CLASS_UNCLASSIFIED};
        const char *name = ZydisMnemonicGetString((ZydisMnemonic)i);
        if (name)
            g_hash_table_insert(mnemonics, (gpointer)name, &rules->of[i]);
    }
    Expansion expansion = {.mnemonics = mnemonics};
    expand_table(&expansion, x86_scalar_families, false);
    expand_table(&expansion, x86_vector_families, true);
    return expansion.mistakes;
}

const X86Rule *x86_rules_find(const X86Rules *rules, const ZydisDecodedInstruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->mnemonic;
    /* Two string instructions share their names with SSE2's, whose rules the tables hold. */
    if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        if (mnemonic == ZYDIS_MNEMONIC_MOVSD)
            mnemonic = ZYDIS_MNEMONIC_MOVSQ;
        else if (mnemonic == ZYDIS_MNEMONIC_CMPSD)
            mnemonic = ZYDIS_MNEMONIC_CMPSQ;
    }
    return &rules->of[mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE ? mnemonic : ZYDIS_MNEMONIC_INVALID];
}
