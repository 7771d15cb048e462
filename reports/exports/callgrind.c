/* Writes the format that Valgrind's manual describes in cl-format.html: a line for each
 * instruction, followed by its jumps and calls. */
#include "reports/exports/callgrind.h"

#include "reports/exports/call_arcs.h"
#include "reports/exports/run_description.h"
#include "reports/profile/schema/order.h"
#include "reports/util/display.h"

#include <inttypes.h>

#define UNKNOWN "???"

typedef enum { NAMES_OBJECT, NAMES_FILE, NAMES_FUNCTION, NAME_KINDS } NameKind;

typedef struct {
    const Profile *profile;
    const Labels *labels;
    GString *out;
    EventChoice events;
    GHashTable *numbers[NAME_KINDS]; /* These map each name that has been written to its number. */
    uint64_t *starts; /* This holds the offset of each function's first instruction. */
    /* A reader of the file would give the next line of costs to this function, module and file. */
    bool in_function;
    uint32_t function, module, file;
} Writer;

static const ProfileInstruction *instruction_at(const Writer *writer, uint32_t index)
{
    return &g_array_index(writer->profile->instructions, ProfileInstruction, index);
}

static const ProfileFunction *function_at(const Writer *writer, uint32_t index)
{
    return &g_array_index(writer->profile->functions, ProfileFunction, index);
}

/* Every name gets a number, which also keeps a name such as "(1) x" from being misread as one. */
static void write_name(Writer *writer, const char *key, NameKind kind, const char *name)
{
    g_autofree char *clean = g_strchug(display_clean(name ? name : ""));
    const char *text = *clean ? clean : UNKNOWN;
    GHashTable *numbers = writer->numbers[kind];
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, text));
    if (number) {
        g_string_append_printf(writer->out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, g_strdup(text), GUINT_TO_POINTER(number));
    g_string_append_printf(writer->out, "%s=(%u) %s\n", key, number, text);
}

static void write_module(Writer *writer, const char *key, uint32_t module)
{
    write_name(writer, key, NAMES_OBJECT, labels_module_path(writer->labels, module));
}

static void write_file(Writer *writer, const char *key, uint32_t file)
{
    write_name(writer, key, NAMES_FILE, labels_file_path(writer->labels, file));
}

static void write_position(Writer *writer, uint64_t offset, uint32_t line)
{
    g_string_append_printf(writer->out, "0x%" PRIx64 " %u", offset,
                           line == PROFILE_NONE ? 0 : line);
}

static void begin_function(Writer *writer, const char *name, uint32_t module, uint32_t file)
{
    g_string_append_c(writer->out, '\n');
    write_module(writer, "ob", writer->module = module);
    write_file(writer, "fl", writer->file = file);
    write_name(writer, "fn", NAMES_FUNCTION, name);
}

/* Switches the output to the row's function and file. Viewers identify a function by its own file,
 * but inlined code may come from another. */
static void move_to(Writer *writer, const ProfileInstruction *row)
{
    const ProfileFunction *function =
        row->function == PROFILE_NONE ? NULL : function_at(writer, row->function);
    const uint32_t own_file = function ? function->file : row->file;
    if (!writer->in_function || row->function != writer->function || !function)
        begin_function(writer, labels_function(writer->labels, row->function),
                       function ? function->module : row->module, own_file);
    writer->in_function = true;
    writer->function = row->function;
    /* Line 0 of the function's file stands for code with no line. */
    const uint32_t file = row->file == PROFILE_NONE ? own_file : row->file;
    if (file != writer->file)
        write_file(writer, file == own_file ? "fe" : "fi", writer->file = file);
}

/* callgrind_annotate shortens the current file's path but not a callee's, and would then list a
 * function twice; so the callee's file is only named where it differs. */
static void write_arc(Writer *writer, const CallArc *arc, uint64_t offset, uint32_t line)
{
    const ProfileFunction *callee = function_at(writer, arc->function);
    if (callee->module != writer->module)
        write_module(writer, "cob", callee->module);
    if (callee->file != writer->file)
        write_file(writer, "cfi", callee->file);
    write_name(writer, "cfn", NAMES_FUNCTION, labels_function(writer->labels, arc->function));
    g_string_append_printf(writer->out, "calls=%" PRIu64 " ", arc->calls);
    write_position(writer, writer->starts[arc->function], callee->line);
    g_string_append_c(writer->out, '\n');
    write_position(writer, offset, line);
    events_append_counts(writer->out, writer->events, &arc->inclusive);
}

/* Each function gets its own made-up caller, because a shared one could seem to cost more than the
 * whole run. */
static void write_outside_arc(Writer *writer, const CallArc *arc)
{
    const ProfileFunction *callee = function_at(writer, arc->function);
    g_autofree char *name =
        g_strdup_printf("(callers of %s)", labels_function(writer->labels, arc->function));
    begin_function(writer, name, callee->module, callee->file);
    write_arc(writer, arc, 0, 0);
}

/* A jump into another function is written as a call, not here. Callgrind and its viewers use
 * "jcnd=taken/executed", although the manual says otherwise. */
static void write_jump(Writer *writer, const ProfileJump *jump)
{
    const ProfileInstruction *from = instruction_at(writer, jump->from);
    const ProfileInstruction *to =
        jump->to == PROFILE_NONE ? NULL : instruction_at(writer, jump->to);
    if (!to || to->function != from->function)
        return;
    if (to->file != PROFILE_NONE && to->file != writer->file)
        write_file(writer, "jfi", to->file);
    if (from->cost.branches)
        g_string_append_printf(writer->out, "jcnd=%" PRIu64 "/%" PRIu64 " ", jump->count,
                               from->cost.instructions);
    else
        g_string_append_printf(writer->out, "jump=%" PRIu64 " ", jump->count);
    write_position(writer, to->offset, to->line);
    g_string_append_c(writer->out, '\n');
    write_position(writer, from->offset, from->line);
    g_string_append_c(writer->out, '\n');
}

static int compare_jumps(const void *left, const void *right)
{
    const ProfileJump *a = left, *b = right;
    return ORDER(a->from, b->from);
}

static void write_body(Writer *writer)
{
    g_autoptr(GArray) arcs = call_arcs_find(writer->profile);
    g_autoptr(GArray) jumps = g_array_copy(writer->profile->jumps);
    g_array_sort(jumps, compare_jumps);
    uint32_t arc = 0, jump = 0;
    EventCounts totals = {0};
    for (uint32_t i = 0; i < writer->profile->instructions->len; i++) {
        const ProfileInstruction *row = instruction_at(writer, i);
        const EventCounts counts = events_count(&row->cost, &row->counters);
        events_add(&totals, &counts);
        move_to(writer, row);
        write_position(writer, row->offset, row->line);
        events_append_counts(writer->out, writer->events, &counts);
        for (; jump < jumps->len && g_array_index(jumps, ProfileJump, jump).from == i; jump++)
            write_jump(writer, &g_array_index(jumps, ProfileJump, jump));
        for (; arc < arcs->len && g_array_index(arcs, CallArc, arc).from == i; arc++)
            write_arc(writer, &g_array_index(arcs, CallArc, arc), row->offset, row->line);
    }
    for (; arc < arcs->len; arc++)
        write_outside_arc(writer, &g_array_index(arcs, CallArc, arc));
    events_append_counts(g_string_append(writer->out, "\ntotals:"), writer->events, &totals);
}

static void describe(void *out, const char *topic, const char *text)
{
    g_string_append_printf(out, "desc: %s: %s\n", topic, text);
}

static void describe_cache(GString *out, const char *name, const CacheGeometry *cache)
{
    g_string_append_printf(
        out, "desc: %s cache: %" PRIu64 " B, %" PRIu64 " B, %" PRIu64 "-way associative\n", name,
        cache->size, cache->line, cache->ways);
}

static void write_header(Writer *writer)
{
    const Profile *profile = writer->profile;
    GString *out = writer->out;
    g_autofree char *command = run_description_command(profile);
    g_string_append_printf(
        out, "# callgrind format\nversion: 1\ncreator: stepcount " STEPCOUNT_VERSION "\ncmd: %s\n",
        command);
    run_description_visit(writer->labels, describe, out);
    if (!profile->has[PART_CALLS])
        describe(out, "Note", "no calls were recorded, so inclusive costs leave out callees");
    if (profile->has[PART_CACHE]) {
        describe_cache(out, "I1", &profile->cache.i1);
        describe_cache(out, "D1", &profile->cache.d1);
        describe_cache(out, "LL", &profile->cache.ll);
    }
    /* For callgrind_annotate, the header ends with the events. */
    events_append_names(g_string_append(out, "positions: instr line\n"), writer->events);
    const EventCounts totals = events_count(&profile->totals, &profile->counters);
    events_append_counts(g_string_append(out, "summary:"), writer->events, &totals);
}

void exports_callgrind(const Profile *profile, const HardwareOptions *hardware, GString *out)
{
    g_autoptr(Labels) labels = labels_new(profile);
    Writer writer = {profile,
                     labels,
                     out,
                     {profile->has[PART_CACHE], profile->has[PART_BRANCH]},
                     .starts = g_new0(uint64_t, profile->functions->len)};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        writer.numbers[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = profile->instructions->len; i-- > 0;) {
        const ProfileInstruction *row = instruction_at(&writer, i);
        if (row->function != PROFILE_NONE)
            writer.starts[row->function] = row->offset;
    }
    write_header(&writer);
    write_body(&writer);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(writer.numbers[kind]);
    g_free(writer.starts);
}
