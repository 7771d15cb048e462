/* Writes version 2 of the JSON that Valgrind's dh_view.html reads. It has a "program point" for
 * each origin, whose sums cover every block. A profile without origins has one for each site, and
 * no lifetimes. */
#include "reports/exports/dhat.h"

#include "reports/exports/run_description.h"
#include "reports/util/display.h"

#include <inttypes.h>
#include <jansson.h>

/* A lifetime is counted in instructions, and this threshold is DHAT's own. */
enum { SHORT_LIFETIME = 500 };

typedef struct {
    const Profile *profile;
    const Labels *labels;
    json_t *frames;  /* This array holds the text of each distinct frame. */
    json_t *numbers; /* This maps a frame's text to its index in `frames`. */
    /* This maps a list of indexes, as text, to how many program points have it. */
    GHashTable *stacks;
} Writer;

static json_t *count_json(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static void add_text(Writer *writer, json_t *stack, const char *text)
{
    g_autofree char *clean = display_clean(text);
    if (!json_object_get(writer->numbers, clean)) {
        json_object_set_new(writer->numbers, clean, count_json(json_array_size(writer->frames)));
        json_array_append_new(writer->frames, json_string(clean));
    }
    json_array_append(stack, json_object_get(writer->numbers, clean));
}

/* Adds a frame in Valgrind's wording: "0x11A3: grow (list.c:12)". */
static void add_frame(Writer *writer, json_t *stack, const ProfileFrame *frame)
{
    g_autofree char *line = labels_line(writer->labels, frame->file, frame->line);
    const char *module = labels_module_path(writer->labels, frame->module);
    g_autofree char *text =
        g_strdup_printf("0x%" PRIX64 ": %s (%s%s)", frame->offset,
                        frame->function ? frame->function : "???", line ? "" : "in ",
                        line     ? line
                        : module ? module
                                 : "???");
    add_text(writer, stack, text);
}

/* Makes a repeated stack unique with an extra frame. The viewer rejects two points with one stack,
 * and such points cannot be merged, because their peaks do not add up. */
static void tell_apart(Writer *writer, json_t *stack)
{
    char *key = json_dumps(stack, JSON_COMPACT);
    const uint32_t count = GPOINTER_TO_UINT(g_hash_table_lookup(writer->stacks, key)) + 1;
    g_hash_table_insert(writer->stacks, key, GUINT_TO_POINTER(count));
    g_autofree char *text = g_strdup_printf("[stack %u]", count);
    if (count > 1)
        add_text(writer, stack, text);
}

static json_t *stack_json(Writer *writer, const ProfileOrigin *origin)
{
    const Profile *profile = writer->profile;
    json_t *stack = json_array();
    add_text(writer, stack, origin->allocator ? origin->allocator : "[allocator]");
    if (origin->stack != PROFILE_NONE) {
        const GArray *frames =
            g_array_index(profile->heap.stacks, ProfileStack, origin->stack).frames;
        for (uint32_t i = 0; i < frames->len; i++)
            add_frame(writer, stack, &g_array_index(frames, ProfileFrame, i));
    } else {
        if (origin->site != PROFILE_NONE)
            add_frame(writer, stack,
                      &g_array_index(profile->heap.sites, ProfileSite, origin->site).frame);
        add_text(writer, stack, "[other frames were not kept]");
    }
    tell_apart(writer, stack);
    return stack;
}

static void set_blocks(json_t *point, const char *bytes_key, const char *blocks_key,
                       HeapAmount count)
{
    json_object_set_new(point, bytes_key, count_json(count.bytes));
    json_object_set_new(point, blocks_key, count_json(count.blocks));
}

static json_t *point_json(Writer *writer, const ProfileOrigin *origin)
{
    const HeapBlockTotals *totals = &origin->totals;
    json_t *point = json_object();
    set_blocks(point, "tb", "tbk", (HeapAmount){totals->blocks, totals->bytes});
    if (writer->profile->has[PART_ORIGINS]) {
        json_object_set_new(point, "tl", count_json(origin->lifetimes));
        set_blocks(point, "mb", "mbk", origin->peak);
        set_blocks(point, "gb", "gbk", origin->at_heap_peak);
        set_blocks(point, "eb", "ebk", origin->unfreed);
    }
    json_object_set_new(point, "rb", count_json(totals->traffic.bytes_read));
    json_object_set_new(point, "wb", count_json(totals->traffic.bytes_written));
    json_object_set_new(point, "fs", stack_json(writer, origin));
    return point;
}

static json_t *points_json(Writer *writer)
{
    const Profile *profile = writer->profile;
    json_t *points = json_array();
    for (uint32_t i = 0; i < profile->heap.origins->len; i++)
        json_array_append_new(
            points, point_json(writer, &g_array_index(profile->heap.origins, ProfileOrigin, i)));
    for (uint32_t i = 0; !profile->has[PART_ORIGINS] && i < profile->heap.sites->len; i++) {
        const ProfileOrigin whole_site = {
            i, PROFILE_NONE, .totals = g_array_index(profile->heap.sites, ProfileSite, i).totals};
        json_array_append_new(points, point_json(writer, &whole_site));
    }
    return points;
}

/* The command is the only free text that the viewer shows, so the description of the run is
 * appended to it. */
static void describe(void *command, const char *topic, const char *text)
{
    g_string_append_printf(command, "\n  %s: %s", topic, text);
}

static int append_chunk(const char *chunk, size_t size, void *out)
{
    g_string_append_len(out, chunk, (gssize)size);
    return 0;
}

void exports_dhat(const Profile *profile, const HardwareOptions *hardware, GString *out)
{
    g_autoptr(Labels) labels = labels_new(profile);
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    Writer writer = {profile, labels, json_pack("[s]", "[root]"), json_object(), stacks};
    g_autofree char *words = run_description_command(profile);
    g_autoptr(GString) command = g_string_new(words);
    run_description_visit(labels, describe, command);

    json_t *points = points_json(&writer);
    json_t *file =
        json_pack("{si ss ss sb sb ss ss si ss si so so so so}", "dhatFileVersion", 2, "mode",
                  "heap", "verb", "Allocated", "bklt", profile->has[PART_ORIGINS], "bkacc", true,
                  "tu", "instrs", "Mtu", "Minstr", "tuth", SHORT_LIFETIME, "cmd", command->str,
                  "pid", 0, "te", count_json(profile->totals.instructions), "tg",
                  count_json(profile->heap.peak_time), "pps", points, "ftbl", writer.frames);
    json_dump_callback(file, append_chunk, out, JSON_COMPACT);
    g_string_append_c(out, '\n');
    json_decref(file);
    json_decref(writer.numbers);
}
