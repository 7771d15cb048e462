#include "reports/diff/condition.h"

#include "reports/models/helper_substitution.h"
#include "reports/profile/schema/order.h"
#include "reports/profile/software_operations.h"

#include <string.h>

/* This limit keeps the products in a comparison within 128 bits. */
enum { MOST_DECIMALS = 9 };

static const char pattern[] =
    "^\\s*(?<key>[a-z][\\w.: "
    "-]*?)\\s*(?<sign>[<>])\\s*(?<equal>=?)\\s*(?<minus>[-+]?)\\s*(?=\\.?\\d)"
    "(?<whole>[1-9]\\d{0,2}(?:[,_]\\d{3})+|\\d*)(?:\\.(?<part>\\d+))?\\s*(?<percent>%?)\\s*$";

static char *fetch(const GMatchInfo *match, const char *name)
{
    char *text = g_match_info_fetch_named(match, name);
    return text ? text : g_strdup("");
}

static char first_of(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = fetch(match, name);
    return *text;
}

static bool parse_limit(DiffCondition *condition, const GMatchInfo *match)
{
    g_autofree char *whole = fetch(match, "whole");
    g_autofree char *part = fetch(match, "part");
    g_autoptr(GString) digits = g_string_append(g_string_new(whole), part);
    g_string_replace(digits, ",", "", 0);
    g_string_replace(digits, "_", "", 0);
    if (strlen(part) > MOST_DECIMALS ||
        !g_ascii_string_to_signed(digits->str, 10, 0, INT64_MAX, &condition->limit, NULL))
        return false;
    condition->limit *= first_of(match, "minus") == '-' ? -1 : 1;
    condition->scale = 1;
    for (size_t i = 0; part[i]; i++)
        condition->scale *= 10;
    return true;
}

DiffCondition *diff_condition_parse(const char *text, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (!g_regex_match(regex, lower, 0, &match)) {
        g_set_error(error, DIFF_ERROR, 0,
                    "--fail-if takes a name, one of > >= < <=, and a change, as in "
                    "'instructions>2%%' or 'div>0', not '%s'%s",
                    text, strpbrk(text, "<>=") ? "" : "; quote it for the shell");
        return NULL;
    }
    DiffCondition *condition = g_new(DiffCondition, 1);
    *condition =
        (DiffCondition){g_strstrip(g_strdup(text)), g_strdelimit(fetch(match, "key"), " -", '_'),
                        first_of(match, "sign") == '>' ? 1 : -1, first_of(match, "equal") != '\0',
                        first_of(match, "percent") != '\0'};
    if (parse_limit(condition, match))
        return condition;
    diff_condition_free(condition);
    g_set_error(error, DIFF_ERROR, 0,
                "--fail-if '%s': the number has too many digits; give at most 18, and %d decimals",
                text, MOST_DECIMALS);
    return NULL;
}

void diff_condition_free(DiffCondition *condition)
{
    g_free(condition->text);
    g_free(condition->key);
    g_free(condition);
}

/* Sets the row for a key such as "div" or "mul.f64". An operation that never ran counts as 0, so
 * the name is checked against the known operations, and not against the profiles. */
static bool find_operation(DiffCondition *condition, const Diff *diff)
{
    g_auto(GStrv) words = g_strsplit_set(condition->key, "._", 2);
    if (!model_is_operation(words[0], words[1]))
        return false;
    condition->row = (DiffRow){condition->key};
    const bool sees_software = software_is_accounted_for(diff->sides[OLD].profile) &&
                               software_is_accounted_for(diff->sides[NEW].profile);
    for (int s = OLD; s < SIDES; s++) {
        const Profile *profile = diff->sides[s].profile;
        g_autoptr(Profile) substitute = sees_software ? software_substitute(profile) : NULL;
        if (!sees_software && software_may_do(profile, words[0]))
            condition->row.doubt =
                "some are done in software, by helpers whose calls are not recorded";
        const GArray *rows = (substitute ? substitute : profile)->operations;
        for (uint32_t i = 0; i < rows->len; i++) {
            const ProfileOperation *row = &g_array_index(rows, ProfileOperation, i);
            if (g_str_equal(row->op, words[0]) && (!words[1] || g_str_equal(row->type, words[1])))
                condition->row.counts[s] += row->count;
        }
    }
    return true;
}

/* Sets the row for a key such as "opcode.idiv" or "opcode.lock_xadd". One that never ran counts as
 * 0. */
static bool find_opcode(DiffCondition *condition, const Diff *diff)
{
    const size_t length = strlen("opcode.");
    if (!g_str_has_prefix(condition->key, "opcode") || strlen(condition->key) <= length ||
        !strchr(".:_", condition->key[length - 1]))
        return false;
    condition->row = (DiffRow){condition->key};
    for (int s = OLD; s < SIDES; s++) {
        const GArray *rows = diff->sides[s].profile->opcodes;
        for (uint32_t i = 0; i < rows->len; i++) {
            const ProfileCount *row = &g_array_index(rows, ProfileCount, i);
            g_autofree char *name = g_strdelimit(g_strdup(row->name), " -", '_');
            condition->row.counts[s] += g_str_equal(name, condition->key + length) ? row->count : 0;
        }
    }
    condition->names_absent_opcode = condition->row.counts[OLD] + condition->row.counts[NEW] == 0;
    return true;
}

static char *describe_unknown(const DiffCondition *condition, const Diff *diff)
{
    const DiffSection *summary = &diff->sections[DIFF_SUMMARY];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "no count '%s'; choose from ", condition->key);
    for (uint32_t i = 0; i < summary->rows->len; i++)
        g_string_append_printf(text, "%s, ", diff_row(summary, i)->name);
    return g_string_free(
        g_string_append(text,
                        "an operation such as div or mul.f64, or an opcode such as opcode.idiv"),
        false);
}

/* Returns a side that `report --func` has left with instructions of unknown kinds, or NULL. */
static const DiffSide *find_shared_callees(const Diff *diff)
{
    for (const DiffSide *side = diff->sides; side < diff->sides + SIDES; side++)
        for (uint32_t i = 0; i < side->profile->opcodes->len; i++)
            if (g_str_equal(g_array_index(side->profile->opcodes, ProfileCount, i).name,
                            SHARED_CALLEES))
                return side;
    return NULL;
}

/* Sets the condition's row. Returns why the condition cannot be judged, or NULL. */
static char *find_row(DiffCondition *condition, const Diff *diff)
{
    const DiffRow *total =
        diff_total(diff, g_str_equal(condition->key, "energy") ? "energy_pj" : condition->key);
    if (total)
        condition->row = *total;
    else if (!find_opcode(condition, diff) && !find_operation(condition, diff))
        return describe_unknown(condition, diff);
    if (condition->row.missing || condition->row.doubt)
        return g_strdup(condition->row.missing ? condition->row.missing : condition->row.doubt);
    if (diff->no_verdict)
        return g_strdup(diff->no_verdict);
    const DiffSide *narrowed = !total || total->is_estimate ? find_shared_callees(diff) : NULL;
    if (narrowed)
        return g_strdup_printf("the instructions of " SHARED_CALLEES " in %s are unknown; record "
                               "the function with --func",
                               narrowed->name);
    const DiffSide *blocked = &diff->sides[diff->sides[OLD].obstacle ? OLD : NEW];
    if (blocked->obstacle && !g_str_has_prefix(condition->key, "inclusive_") &&
        !g_str_equal(condition->key, "calls"))
        return g_strdup_printf("callees cannot be included, since %s; add --self, name a total "
                               "such as inclusive_instructions, or record with --func",
                               blocked->obstacle);
    return NULL;
}

/* Returns 1 if the change is above the limit, 0 if it is at the limit, and -1 if it is below. */
static int compare_with_limit(const DiffCondition *condition)
{
    const DiffRow *row = &condition->row;
    /* If the old value is zero, any growth exceeds every percentage, and no growth counts as 0%. */
    if (condition->is_percent && diff_value(row, OLD) == 0)
        return diff_value(row, NEW) > 0 ? 1 : ORDER(0, condition->limit);
    const int64_t factor = condition->scale * (condition->is_percent ? 100 : 1);
    if (row->is_estimate)
        return ORDER(diff_change(row) * factor,
                     condition->limit * (condition->is_percent ? diff_value(row, OLD) : 1));
    const __int128 old = row->counts[OLD], change = row->counts[NEW] - old;
    return ORDER(change * factor, condition->limit * (condition->is_percent ? old : 1));
}

bool diff_condition_judge(DiffCondition *condition, const Diff *diff, GError **error)
{
    g_autofree char *obstacle = find_row(condition, diff);
    if (obstacle) {
        g_set_error(error, DIFF_ERROR, 0, "--fail-if '%s': %s", condition->text, obstacle);
        return false;
    }
    const int order = compare_with_limit(condition);
    condition->holds = order == condition->sign || (order == 0 && condition->or_equal);
    return true;
}
