/* Writes a few sentences on the changes that could affect speed. They claim no more than the
 * profiles show: a chain of dependences is named only if it was recorded. */
#include "reports/diff/explain.h"

#include "reports/diff/causes.h"
#include "reports/diff/latency_weights.h"
#include "reports/util/display.h"

#include <math.h>

/* A change gets a sentence only if it is at least these fractions of its old value and of the old
 * instruction count. */
#define NOTABLE 0.05
#define NOTABLE_PER_INSTRUCTION 0.001

enum { LONGEST_NAME = 60 };

#define SAY(diff, ...)                                                                             \
    g_ptr_array_add((diff)->explanation, (gpointer)diff_printf(diff, __VA_ARGS__))

static const char *describe(Diff *diff, const DiffRow *row)
{
    return diff_keep(diff, diff_describe(row, ""));
}

static const char *number(Diff *diff, uint64_t count)
{
    return diff_keep(diff, display_count(count));
}

/* A C++ signature can be longer than its sentence. The tables have it whole. */
static const char *brief(Diff *diff, const char *name)
{
    g_autofree char *clean = display_clean(name);
    return diff_keep(diff, display_elide(clean, LONGEST_NAME, ELIDE_NAME));
}

static uint64_t distance(const DiffRow *row)
{
    return MAX(row->counts[OLD], row->counts[NEW]) - MIN(row->counts[OLD], row->counts[NEW]);
}

static bool is_notable(const Diff *diff, const DiffRow *row, double weight)
{
    const long double change = fabsl(diff_change(row));
    return !row->missing && change > 0 && change >= NOTABLE * diff_value(row, OLD) &&
           weight * change >=
               NOTABLE_PER_INSTRUCTION * diff_value(diff_total(diff, "instructions"), OLD);
}

/* Returns the row that changed most in the same direction as `total`, or NULL. If `detail` is
 * given, only rows with that detail count. */
static const DiffRow *find_biggest(const Diff *diff, DiffSectionId id, const DiffRow *total,
                                   const char *detail)
{
    const DiffSection *section = &diff->sections[id];
    for (uint32_t i = 0; i < section->rows->len; i++) {
        const DiffRow *row = diff_row(section, i);
        if (diff_change(row) * diff_change(total) > 0 &&
            (!detail || g_strcmp0(row->detail, detail) == 0))
            return row;
    }
    return NULL;
}

/* Tells whether the row pairs the two functions that are being compared, as "f -> g" does. To name
 * that row as the cause of their difference would tell nothing. */
static bool is_compared_pair(const Diff *diff, const DiffRow *row)
{
    const char *old = labels_function(diff->sides[OLD].labels, diff->sides[OLD].root);
    const char *new = labels_function(diff->sides[NEW].labels, diff->sides[NEW].root);
    g_autofree char *pair = old && new ? g_strconcat(old, DIFF_ARROW, new, NULL) : NULL;
    return row && g_strcmp0(row->name, pair) == 0;
}

static void say_change(Diff *diff, const char *subject, const DiffRow *total, const char *where,
                       const DiffRow *cause)
{
    if (cause)
        SAY(diff, "%s go from %s, with the biggest change %s %s (%s%s).", subject,
            describe(diff, total), where, brief(diff, cause->name),
            diff_change(cause) > 0 ? "+" : "-", number(diff, distance(cause)));
    else
        SAY(diff, "%s go from %s.", subject, describe(diff, total));
}

static void explain_instructions(Diff *diff)
{
    const DiffRow *total = diff_total(diff, "instructions");
    const DiffRow *function = find_biggest(diff, DIFF_FUNCTIONS, total, NULL);
    const bool by_function =
        diff->sections[DIFF_FUNCTIONS].rows->len > 1 && !is_compared_pair(diff, function);
    if (diff_change(total) == 0)
        SAY(diff, "Both run %s.",
            diff_keep(diff, display_quantity(total->counts[OLD], "instruction")));
    else if (fabsl(diff_change(total)) < NOTABLE_PER_INSTRUCTION * diff_value(total, OLD))
        SAY(diff, "Both run about %s.",
            diff_keep(diff, display_quantity(total->counts[OLD], "instruction")));
    else
        say_change(diff, "Instructions", total, by_function ? "in" : "in the opcode",
                   by_function ? function : find_biggest(diff, DIFF_OPCODES, total, NULL));
    const DiffRow *inclusive = diff_total(diff, "inclusive_instructions");
    if (diff->scope == SCOPE_SELF && !inclusive->missing && diff_change(inclusive) != 0)
        say_change(diff, "With callees, instructions", inclusive, NULL, NULL);
}

static const char *latency_source(Diff *diff, bool is_timed)
{
    const char *model = diff->model ? model_name(diff->model)
                        : is_timed  ? diff->sides[OLD].profile->timed_path.model
                                    : NULL;
    return model ? diff_printf(diff, "the latencies of %s", model)
                 : "latencies typical of current x86-64 cores";
}

/* A side's critical path in cycles. `heaviest` is the instruction that adds most to it. `times` and
 * `own_cycles` sum all the instructions on the path that have the same opcode. */
typedef struct {
    uint64_t cycles, times, own_cycles;
    const ProfileInstruction *heaviest;
} Path;

static Path weigh_path(const Diff *diff, const Profile *profile, bool is_timed)
{
    Path path = {0};
    uint64_t most = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const uint64_t cycles = diff_cycles_on_path(diff, diff_instruction(profile, i), is_timed);
        path.cycles += cycles;
        if (cycles > most) {
            most = cycles;
            path.heaviest = diff_instruction(profile, i);
        }
    }
    for (uint32_t i = 0; path.heaviest && i < profile->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(profile, i);
        if (g_strcmp0(row->opcode, path.heaviest->opcode) == 0) {
            path.times += is_timed ? row->on_timed_path : row->on_path;
            path.own_cycles += diff_cycles_on_path(diff, row, is_timed);
        }
    }
    return path;
}

static const char *describe_path(Diff *diff, int side, const Path *path)
{
    const ProfileInstruction *row = path->heaviest;
    const char *line = diff_keep(diff, labels_line(diff->sides[side].labels, row->file, row->line));
    return diff_printf(diff, "%s %s in %s%s", number(diff, path->times),
                       row->opcode ? row->opcode : "(undecoded)",
                       diff_keep(diff, display_quantity(path->own_cycles, "cycle")),
                       line ? diff_printf(diff, " (%s)", line) : "");
}

static void explain_paths(Diff *diff, bool is_timed)
{
    const Path old = weigh_path(diff, diff->sides[OLD].profile, is_timed);
    const Path new = weigh_path(diff, diff->sides[NEW].profile, is_timed);
    const DiffRow cycles = {.counts = {old.cycles, new.cycles}};
    const DiffRow *length = diff_total(diff, "critical_path");
    if (!old.heaviest || !new.heaviest)
        return;
    const bool is_length =
        is_notable(diff, length, 1) && diff_change(length) * diff_change(&cycles) > 0;
    /* The claim about overlap is made only if the instruction count is about the same, since a
     * chain may grow while the work beside it grows faster. */
    const char *overlap =
        diff_change(length) > 0 ? ", so less can overlap" : ", so more can overlap";
    if (is_length)
        SAY(diff, "The longest chain of dependent instructions goes from %s%s.",
            describe(diff, length),
            is_notable(diff, diff_total(diff, "instructions"), 1) ? "" : overlap);
    SAY(diff, "With %s, the critical path goes from %s%s.", latency_source(diff, is_timed),
        diff_keep(diff, diff_describe(&cycles, " cycles")),
        is_length                  ? ""
        : diff_change(&cycles) > 0 ? ": its instructions are slower"
                                   : ": its instructions are faster");
    SAY(diff, "In %s it has %s; in %s, %s.", diff->sides[OLD].label, describe_path(diff, OLD, &old),
        diff->sides[NEW].label, describe_path(diff, NEW, &new));
}

/* Returns the operation whose growth (for a `sign` of 1) or fall (for -1) amounts to the most
 * cycles, or NULL. */
static const DiffRow *find_heaviest(const Diff *diff, int sign, uint32_t *latency)
{
    const DiffSection *section = &diff->sections[DIFF_OPERATIONS];
    const DiffRow *best = NULL;
    long double most = 0;
    for (uint32_t i = 0; i < section->rows->len; i++) {
        const DiffRow *row = diff_row(section, i);
        uint32_t cycles = 0;
        if (diff_latency(diff, row->name, row->detail, &cycles) &&
            sign * diff_change(row) * cycles > most) {
            best = row;
            most = sign * diff_change(row) * cycles;
            *latency = cycles;
        }
    }
    return best;
}

/* Counts the operations of one kind in instructions that wait for their own earlier results.
 * `busiest` is the instruction that does the most of them. */
typedef struct {
    uint64_t count;
    const ProfileInstruction *busiest;
} Recurrences;

static Recurrences find_recurrences(const Profile *profile, const DiffRow *kind)
{
    Recurrences found = {0};
    uint64_t most = 0;
    for (uint32_t i = 0; i < profile->instructions->len; i++) {
        const ProfileInstruction *row = diff_instruction(profile, i);
        for (uint32_t k = 0; row->recurrent && row->operations && k < row->operations->len; k++) {
            const ProfileOperation *part = &g_array_index(row->operations, ProfileOperation, k);
            if (!g_str_equal(part->op, kind->name) || !g_str_equal(part->type, kind->detail))
                continue;
            found.count += part->count;
            found.busiest = part->count > most ? row : found.busiest;
            most = MAX(most, part->count);
        }
    }
    return found;
}

/* `side` is the side that has more of the slower operations. If most of its extra ones form a
 * chain, this says so and returns true. */
static bool explain_recurrence(Diff *diff, const DiffRow *slower, int side)
{
    const Recurrences more = find_recurrences(diff->sides[side].profile, slower);
    const Recurrences fewer =
        find_recurrences(diff->sides[side == OLD ? NEW : OLD].profile, slower);
    const ProfileInstruction *row = more.busiest;
    if (!row || more.count <= fewer.count + distance(slower) / 2)
        return false;
    const char *line = diff_keep(diff, labels_line(diff->sides[side].labels, row->file, row->line));
    SAY(diff,
        "In %s the slower ones form a chain: each %s%s waits for an earlier one, so the loop pays "
        "its latency.",
        diff->sides[side].label, row->opcode ? row->opcode : slower->name,
        line ? diff_printf(diff, " (%s)", line) : "");
    return true;
}

/* Returns whether operations were traded for ones of another latency. `is_explained` says that they
 * are known to matter even if they form no chain. */
static bool explain_operations(Diff *diff, const DiffGaps *gaps, bool is_explained)
{
    uint32_t gained_latency = 0, lost_latency = 0;
    const DiffRow *gained = find_heaviest(diff, 1, &gained_latency);
    const DiffRow *lost = find_heaviest(diff, -1, &lost_latency);
    if (!gained || !lost || gained_latency == lost_latency ||
        !is_notable(diff, gained, gained_latency) || !is_notable(diff, lost, lost_latency))
        return false;
    SAY(diff, "%s does %s more %s %s and %s fewer %s %s, which take %s against %u with %s.",
        diff->sides[NEW].label, number(diff, distance(gained)), gained->name, gained->detail,
        number(diff, distance(lost)), lost->name, lost->detail,
        diff_keep(diff, display_quantity(gained_latency, "cycle")), lost_latency,
        latency_source(diff, false));
    const bool is_slower = gained_latency > lost_latency;
    const bool is_timed = !gaps->of[PART_TIMED_PATH];
    if ((!is_timed && explain_recurrence(diff, is_slower ? gained : lost, is_slower ? NEW : OLD)) ||
        is_explained)
        return true;
    if (is_timed)
        SAY(diff, "The critical path in cycles hardly changes, so they can overlap with it.");
    else if (!gaps->of[PART_DATAFLOW])
        SAY(diff, "That matters if they form a chain of their own, beside the one with the most "
                  "instructions; recording with --dataflow and --model finds the slowest chain.");
    else
        SAY(diff,
            "That matters if they form a chain, each waiting for the one before; recording "
            "%s with --dataflow would show that.",
            diff->scope == SCOPE_PROFILE ? "both" : "each function");
    return true;
}

static void explain_misses(Diff *diff, const Cause *cause)
{
    static const char *const levels[][2] = {{"d1_misses", "Simulated D1 misses"},
                                            {"ll_misses", "Simulated last-level misses"}};
    for (size_t i = 0; i < (cause->counts_ll ? G_N_ELEMENTS(levels) : 1); i++) {
        const DiffRow *total = diff_total(diff, levels[i][0]);
        if (!is_notable(diff, total, 1))
            continue;
        const DiffRow *object = find_biggest(diff, DIFF_OBJECTS, total, levels[i][0]);
        say_change(diff, levels[i][1], total, "on", object);
    }
    const MissKinds *kinds = cause->misses;
    const DiffRow irregular = {.counts = {kinds[OLD].irregular, kinds[NEW].irregular}};
    const DiffRow dependent = {.counts = {kinds[OLD].dependent, kinds[NEW].dependent}};
    const DiffRow all = {.counts = {cause->counts[OLD], cause->counts[NEW]}};
    /* Few of either kind do not explain a change in many misses. */
    const uint64_t least = distance(&all) / 4;
    if (is_notable(diff, &irregular, 1) && distance(&irregular) > least)
        SAY(diff,
            "Misses at irregular addresses or long strides, which no prefetcher hides, go from %s.",
            describe(diff, &irregular));
    if (is_notable(diff, &dependent, 1) && distance(&dependent) > least)
        SAY(diff,
            "Dependent misses, which cannot overlap as each load waits for the one before, go from "
            "%s.",
            describe(diff, &dependent));
}

static void explain_count(Diff *diff, const Cause *cause)
{
    static const char *const subjects[CAUSE_COUNT] = {
        [CAUSE_DIVISIONS] = "Instructions that divide or take a square root",
        [CAUSE_MISPREDICTS] = "Mispredicted branches",
        [CAUSE_INDIRECT_MISPREDICTS] = "Mispredicted indirect branches",
        [CAUSE_FETCH_MISSES] = "Simulated I1 misses",
        [CAUSE_TLB_MISSES] = "Simulated TLB misses",
        [CAUSE_FALSE_SHARING] = "Possible transfers of cache lines by false sharing",
        [CAUSE_TRUE_SHARING] = "Possible transfers of cache lines by true sharing",
        [CAUSE_LOCKED] = "Atomic or locked instructions",
        [CAUSE_FORWARDING] = "Loads for which store forwarding fails",
        [CAUSE_DENORMALS] = "Instructions with denormal operands",
    };
    say_change(diff, subjects[cause->id],
               &(DiffRow){.counts = {cause->counts[OLD], cause->counts[NEW]}}, NULL, NULL);
}

/* Two digits are as many as the figures behind a cause's cycles have. */
static uint64_t round_cycles(double cycles)
{
    const double unit = pow(10, MAX(floor(log10(cycles)) - 1, 0));
    return (uint64_t)MIN(round(cycles / unit) * unit, 0x1p63);
}

static void explain_cause(Diff *diff, const DiffGaps *gaps, const Cause *cause)
{
    const uint32_t before = diff->explanation->len;
    if (cause->id == CAUSE_INSTRUCTIONS)
        explain_instructions(diff);
    else if (cause->id == CAUSE_CHAIN)
        explain_paths(diff, !gaps->of[PART_TIMED_PATH]);
    else if (cause->id == CAUSE_MISSES)
        explain_misses(diff, cause);
    else
        explain_count(diff, cause);
    if (diff->explanation->len == before)
        SAY(diff, "The %s fall on other instructions.", cause->name);
    const double change = cause_change(cause);
    SAY(diff, "That may %s about %s%s%s.", change > 0 ? "cost" : "save",
        diff_keep(diff, display_quantity(round_cycles(fabs(change)), "cycle")),
        cause->line ? ", most of all at " : "", cause->line ? brief(diff, cause->line) : "");
    const DiffRow row = {cause->name, cause->line, .is_estimate = true,
                         .estimates = {round(cause->cycles[OLD]), round(cause->cycles[NEW])}};
    g_array_append_val(diff->sections[DIFF_CAUSES].rows, row);
}

static void say_not_looked_at(Diff *diff, const DiffGaps *gaps)
{
    static const PartId parts[] = {PART_CACHE, PART_BRANCH,  PART_DATAFLOW,
                                   PART_TLB,   PART_SHARING, PART_STALLS};
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (gaps->of[parts[i]])
            g_string_append_printf(missing, ", %s (%s)", profile_part(parts[i])->name,
                                   profile_part(parts[i])->option);
    SAY(diff, "Nothing that was recorded explains a difference in speed.");
    if (missing->len)
        SAY(diff, "Not looked at:%s; record both with --all-analyses to see those.",
            missing->str + 1);
    SAY(diff, "stepcount never looks at accesses that span two cache lines, the alignment and "
              "decoding of code, time in the kernel, or the processor's clock.");
}

/* Explains two sides that run about as many instructions, and for which no other explanation was
 * found. */
static void explain_likeness(Diff *diff, const DiffGaps *gaps)
{
    static const char *const names[] = {"loads", "stores", "branches_taken", "flops"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const DiffRow *total = diff_total(diff, names[i]);
        if (is_notable(diff, total, 1))
            say_change(diff, total->title, total, NULL, NULL);
    }
    bool has_changes = false;
    for (size_t i = DIFF_SUMMARY + 1; i < DIFF_SECTIONS; i++)
        has_changes |= diff->sections[i].rows->len > 0;
    const DiffSection *summary = &diff->sections[DIFF_SUMMARY];
    for (uint32_t i = 0; i < summary->rows->len; i++)
        has_changes |= !diff_row(summary, i)->missing && diff_change(diff_row(summary, i)) != 0;
    if (!has_changes)
        SAY(diff, "No count that was compared differs.");
    if (diff->scope == SCOPE_SELF)
        SAY(diff, "What their callees do is not compared.");
    say_not_looked_at(diff, gaps);
}

static bool has_cause(const GArray *causes, CauseId id)
{
    for (uint32_t i = 0; i < causes->len; i++)
        if (g_array_index(causes, Cause, i).id == id)
            return true;
    return false;
}

void diff_explain(Diff *diff, const DiffGaps *gaps)
{
    g_autoptr(GArray) causes = diff_find_causes(diff, gaps);
    if (!has_cause(causes, CAUSE_INSTRUCTIONS))
        explain_instructions(diff);
    for (uint32_t i = 0; i < causes->len; i++)
        explain_cause(diff, gaps, &g_array_index(causes, Cause, i));
    const bool has_slower = !has_cause(causes, CAUSE_CHAIN) &&
                            explain_operations(diff, gaps, has_cause(causes, CAUSE_DIVISIONS));
    if (causes->len == 0 && !has_slower && !is_notable(diff, diff_total(diff, "instructions"), 1))
        explain_likeness(diff, gaps);
    const DiffRow *energy = diff_total(diff, "energy_pj");
    if (!energy->missing && diff_change(energy) != 0)
        SAY(diff, "The energy estimated with %s goes from %s.", model_name(diff->model),
            diff_keep(diff, diff_describe(energy, " pJ")));
}
