/* A call becomes a jump, since llvm-mca charges 100 cycles for a callee that it cannot see.
 *
 * A push, a pop or another access to a list of registers becomes one access for each. LLVM's models
 * of Cortex-M take the whole list for one access, and others chain the base register through it.
 *
 * Some models have no `it`. There it is left out, and its instructions lose their conditions.
 */
#include "reports/cpu/mca_arm.h"

#include <string.h>

enum { WORD_DIGITS = 8, CONDITION_LETTERS = 2 };

/* A 32-bit Thumb instruction has at least this in its second byte. */
#define LEAST_WIDE_THUMB "e8"

/* A profile does not say which instruction set an instruction is in. This looks through the rest of
 * its function, in one direction, for an encoding that only one of them has. It returns the
 * assembler's directive, or NULL. */
static const char *find_mode(const Profile *profile, uint32_t first, int32_t step)
{
    for (int64_t i = first; i >= 0 && i < profile->instructions->len; i += step) {
        const ProfileInstruction *row = mca_row(profile, (uint32_t)i);
        if (row->function != mca_row(profile, first)->function || !row->bytes)
            break;
        if (strlen(row->bytes) != WORD_DIGITS || row->offset % 4 != 0)
            return ".thumb\n";
        if (strncmp(row->bytes + 2, LEAST_WIDE_THUMB, 2) < 0)
            return ".arm\n";
    }
    return NULL;
}

static void append_mode(McaSource *source)
{
    const char *mode = find_mode(source->profile, source->row, 1);
    mode = mode ? mode : find_mode(source->profile, source->row, -1);
    g_string_append(source->text, mode ? mode : ".thumb\n");
}

/* Returns how many instructions an `it` makes conditional, or 0 for any other instruction. */
static uint32_t count_conditional(const char *text)
{
    return g_str_has_prefix(text, "it") ? (uint32_t)strspn(text + 1, "te") : 0;
}

static char *remove_condition(const char *text)
{
    const size_t end = strcspn(text, ". ");
    const int32_t kept = (int32_t)(end > CONDITION_LETTERS ? end - CONDITION_LETTERS : end);
    return g_strdup_printf("%.*s%s", kept, text, text + end);
}

static void append_call(McaSource *source, const char *text)
{
    g_auto(GStrv) parts = mca_match("^blx?(\\w\\w)? (.+)$", text);
    if (!parts)
        mca_source_add(source, "b target");
    else if (*parts[2] == '#')
        mca_source_add(source, "b%s target", parts[1]);
    else
        mca_source_add(source, "bx%s %s", parts[1], parts[2]);
}

static bool append_register_list(McaSource *source, const char *text)
{
    if (!strchr(text, '{'))
        return false;
    g_auto(GStrv) parts =
        mca_match("^(v?)(push|pop|ldm|stm)[.\\w]* (?:(\\w+)(!?), )?\\{(.+)\\}$", text);
    if (!parts)
        return false;
    const bool is_load = g_str_equal(parts[2], "pop") || g_str_equal(parts[2], "ldm");
    const char *base = *parts[3] ? parts[3] : "sp", *access = is_load ? "ldr" : "str";
    g_auto(GStrv) names = g_strsplit(parts[5], ", ", -1);
    /* The base register is loaded last, so that the other loads do not wait for it. */
    for (char **name = names; *name; name++)
        if (!g_str_equal(*name, base))
            mca_source_add(source, "%s%s %s, [%s]", parts[1], access,
                           g_str_equal(*name, "pc") ? "lr" : *name, base);
    if (g_strv_contains((const char *const *)names, base))
        mca_source_add(source, "%s %s, [%s]", access, base, base);
    if (!*parts[3] || *parts[4])
        mca_source_add_extra(source, "add %s, %s, #4", base, base);
    if (is_load && g_strv_contains((const char *const *)names, "pc"))
        mca_source_add_extra(source, "bx lr");
    return true;
}

void mca_arm_append(McaSource *source, const ProfileInstruction *row)
{
    if (source->text->len == 0)
        append_mode(source);
    const bool is_conditional = source->conditional > 0;
    source->conditional = is_conditional ? source->conditional - 1 : count_conditional(row->text);
    g_autofree char *text =
        is_conditional && source->fails_probe ? remove_condition(row->text) : g_strdup(row->text);
    /* An `it` counts its instructions, so none of them can become several. */
    const bool must_stay_one = is_conditional && !source->fails_probe;
    if (source->fails_probe && count_conditional(text) > 0)
        return;
    if (instruction_is_of(row, "call"))
        append_call(source, text);
    else if (must_stay_one || !append_register_list(source, text))
        mca_source_add_plain(source, row, text);
}
