/* A pointer to the start of a block says little by itself: it may point to the first field, to a
 * base class, or to raw bytes. So of the types that fit the blocks, the one wins that begins with
 * the others. Where two rule each other out, only what they have in common is believed. */
#include "driver/objects/typing.h"

#include <inttypes.h>
#include <string.h>

/* The most that an allocator's wrapper, new[] or alignment is taken to put before a struct. */
enum { MAX_PREFIX = 64 };

void sizes_add(Sizes *sizes, uint64_t size)
{
    if (sizes->blocks > 0)
        sizes->step =
            common_divisor(MAX(size, sizes->smallest) - MIN(size, sizes->smallest), sizes->step);
    sizes->smallest = sizes->blocks++ ? MIN(sizes->smallest, size) : size;
    sizes->largest = MAX(sizes->largest, size);
    sizes->bytes += size;
    sizes->divisor = common_divisor(size, sizes->divisor);
}

bool typing_is_open_ended(const Type *type)
{
    if (type->is_flexible || type->kind != KIND_STRUCT || type->member_count < 2)
        return type->is_flexible;
    const Member *last = &type->members[type->member_count - 1];
    if (last->type->kind != KIND_ARRAY)
        return typing_is_open_ended(last->type);
    /* Behind a typedef, as in mpz_t and jmp_buf, an array of one is just that. */
    return g_str_has_suffix(last->type_name, "[1]");
}

static const Type *element_of(const Clue *clue)
{
    return type_innermost(clue->pointer.target);
}

static bool begins_with(const Type *outer, const Type *inner)
{
    outer = type_innermost(outer);
    if (type_same(outer, inner))
        return true;
    for (uint32_t i = 0; i < outer->member_count && outer->members[i].offset == 0; i++)
        if (begins_with(outer->members[i].type, inner))
            return true;
    return false;
}

static bool divides(const Type *type, const Sizes *sizes)
{
    return type->size > 0 && sizes->divisor % type->size == 0;
}

static bool fits(const Type *type, const Sizes *sizes)
{
    if (!type_has_members(type))
        return divides(type, sizes);
    return type->member_count > 0 &&
           sizes->smallest >= (typing_is_open_ended(type)
                                   ? type->members[type->member_count - 1].offset
                                   : type->size);
}

static bool is_better(const Clue *clue, const Clue *best, const Sizes *sizes)
{
    const Type *type = element_of(clue);
    const Type *old = element_of(best);
    if (!type_has_members(old))
        return type_has_members(type) || (old->size == 1 && type->size > 1);
    if (!type_has_members(type) || begins_with(old, type))
        return false;
    return begins_with(type, old) || (clue->source == best->source &&
                                      type->size == sizes->largest && old->size != type->size);
}

/* The largest struct that both begin with, or NULL. */
static const Clue *find_common(const GArray *clues, const Type *a, const Type *b)
{
    const Clue *common = NULL;
    for (uint32_t i = 0; i < clues->len; i++) {
        const Clue *clue = &g_array_index(clues, Clue, i);
        const Type *type = element_of(clue);
        if (type_has_members(type) && begins_with(a, type) && begins_with(b, type) &&
            (!common || type->size > element_of(common)->size))
            common = clue;
    }
    return common;
}

static char *describe(const Clue *clue)
{
    const TypedPointer *pointer = &clue->pointer;
    GString *text = g_string_new(clue->source == CLUE_USED ? "used through " : "received by ");
    g_string_append(text, pointer->name ? pointer->name : "a pointer");
    if (pointer->place.file && pointer->place.line) {
        g_autofree char *file = g_path_get_basename(pointer->place.file);
        g_string_append_printf(text, " at %s:%u", file, pointer->place.line);
    }
    return g_string_free(text, FALSE);
}

static Verdict conclude(const Type *element, bool repeats, char *reason)
{
    return (Verdict){element, repeats,
                     .name = g_strconcat(element->name, repeats ? "[]" : "", NULL), reason};
}

static char *describe_sighting(const Sighting *sighting)
{
    return describe(&(Clue){CLUE_USED, sighting->use->pointer});
}

/* Records of varying length lie one after another, so the first does not take the rest. */
static bool has_successor(const GPtrArray *sightings, const Type *type, uint64_t start)
{
    return typing_is_open_ended(type) && sightings_recur(sightings, type, start);
}

/* A struct, or an array of them, that fills the blocks after `header` or after a few bytes of
 * something else. It must be `wanted`, unless that is NULL. */
static bool find_payload(const GPtrArray *sightings, const Sizes *sizes, const Type *header,
                         const Type *wanted, Verdict *verdict)
{
    const uint64_t from = header ? header->size : 0;
    const Sighting *first = sightings_find_first(sightings, from);
    if (!first || first->lowest == 0 || (uint64_t)first->lowest > from + MAX_PREFIX)
        return false;
    const Type *type = sighting_type(first);
    const uint64_t start = (uint64_t)first->lowest;
    if (sizes->smallest < start + type->size ||
        (wanted ? !type_same(type, wanted) : has_successor(sightings, type, start)))
        return false;
    const bool repeats = sizes->largest > start + type->size && !typing_is_open_ended(type);
    if (repeats && ((sizes->smallest - start) % type->size != 0 || sizes->step % type->size != 0 ||
                    (!wanted && (sightings_reach(sightings, type, start) == start + type->size ||
                                 sightings_find_rival(sightings, type, start)))))
        return false;
    g_autofree char *how = wanted ? g_strdup("--type") : describe_sighting(first);
    verdict_clear(verdict);
    *verdict = (Verdict){type,
                         repeats,
                         start,
                         header,
                         .name = g_strconcat(header ? header->name : "", header ? " + " : "",
                                             type->name, repeats ? "[]" : "", NULL),
                         g_strdup_printf("%s, from offset %" PRIu64, how, start)};
    return true;
}

/* Blocks that begin with a struct, and go on after it. */
static Verdict explain_rest(const Clue *best, const GPtrArray *sightings, const Sizes *sizes)
{
    const Type *type = element_of(best);
    g_autofree char *how = describe(best);
    const bool is_shown = sightings_reach(sightings, type, 0) > type->size;
    const Sighting *rival = sightings_find_rival(sightings, type, 0);
    if (rival && sightings_recur(sightings, type, 0))
        return (Verdict){
            .reason = g_strdup_printf("%s as %s, but not as an array of it", how, type->name)};
    if (is_shown || (!rival && divides(type, sizes) && sightings_go_past(sightings, type->size)))
        return conclude(type, true, g_steal_pointer(&how));
    if (!rival && divides(type, sizes))
        return conclude(type, true, g_strconcat(how, ", an array by its size alone", NULL));
    Verdict verdict = conclude(type, false, g_strconcat(how, ", for the first bytes only", NULL));
    find_payload(sightings, sizes, type, NULL, &verdict);
    return verdict;
}

/* Blocks that are used as two kinds of struct. False if no clue goes against `best`. */
static bool settle_dispute(const GArray *clues, const Clue *best, const Sizes *sizes,
                           Verdict *verdict)
{
    const Clue *agreed = best;
    const Type *rival = NULL;
    for (uint32_t i = 0; agreed && i < clues->len; i++) {
        const Clue *clue = &g_array_index(clues, Clue, i);
        const Type *type = element_of(clue);
        if (!type_has_members(type) || begins_with(element_of(best), type))
            continue;
        const Clue *common = find_common(clues, element_of(agreed), type);
        const bool is_equal = clue->source == best->source && fits(type, sizes) &&
                              (clue->source == CLUE_USED || type->size == element_of(best)->size);
        if (common || is_equal) {
            agreed = common;
            rival = type;
        }
    }
    if (!rival)
        return false;
    g_autofree char *how = describe(best);
    if (agreed)
        *verdict = conclude(element_of(agreed), false, NULL);
    verdict->reason =
        g_strdup_printf("%s as %s, but also as %s", how, element_of(best)->name, rival->name);
    return true;
}

static Verdict infer(const GArray *clues, const GPtrArray *sightings, const Sizes *sizes)
{
    const Clue *best = NULL;
    for (uint32_t i = 0; i < clues->len; i++) {
        const Clue *clue = &g_array_index(clues, Clue, i);
        if (fits(element_of(clue), sizes) && (!best || is_better(clue, best, sizes)))
            best = clue;
    }
    Verdict verdict = {0};
    if (!best) {
        const Clue *first = &g_array_index(clues, Clue, 0);
        g_autofree char *how = describe(first);
        verdict.reason =
            g_strdup_printf("%s, but %s does not fit its size", how, element_of(first)->name);
        return verdict;
    }
    const Type *element = element_of(best);
    if (type_has_members(element) && settle_dispute(clues, best, sizes, &verdict))
        return verdict;
    const bool is_longer = sizes->largest > element->size && !typing_is_open_ended(element);
    if (is_longer && type_has_members(element))
        return explain_rest(best, sightings, sizes);
    if (has_successor(sightings, element, 0)) {
        g_autofree char *how = describe(best);
        return (Verdict){
            .reason = g_strdup_printf("%s as %s, but more of them follow", how, element->name)};
    }
    verdict = conclude(element, is_longer, describe(best));
    verdict.is_tentative = best->source == CLUE_USED && !type_has_members(element);
    return verdict;
}

/* It may only be a copy word by word, or some of the blocks may not be that struct at all. */
static void mention_numbers(const GArray *clues, Verdict *verdict)
{
    for (uint32_t i = 0; i < clues->len; i++) {
        const Type *type = element_of(&g_array_index(clues, Clue, i));
        if (type->kind == KIND_SCALAR && type->size > 1 && !begins_with(verdict->element, type)) {
            g_autofree char *reason = verdict->reason;
            verdict->reason = g_strdup_printf("%s, but also used as %s", reason, type->name);
            return;
        }
    }
}

Verdict typing_decide(const GArray *clues, const GPtrArray *sightings, const Sizes *sizes)
{
    Verdict verdict = {0};
    if (!clues) {
        find_payload(sightings, sizes, NULL, NULL, &verdict);
        return verdict;
    }
    const Clue *first = &g_array_index(clues, Clue, 0);
    const Type *type = first->pointer.target;
    const Type *element = type_innermost(type);
    if (first->source == CLUE_DECLARED)
        return (Verdict){element, type != element, .name = g_strdup(type->name),
                         g_strdup("declared")};
    if (first->source == CLUE_GIVEN) {
        verdict = conclude(element, sizes->largest > element->size && !element->is_flexible,
                           g_strdup("--type"));
        find_payload(sightings, sizes, NULL, element, &verdict);
        return verdict;
    }
    verdict = infer(clues, sightings, sizes);
    if (!verdict.element || !type_has_members(verdict.element))
        find_payload(sightings, sizes, NULL, NULL, &verdict);
    else
        mention_numbers(clues, &verdict);
    return verdict;
}

void verdict_clear(Verdict *verdict)
{
    g_clear_pointer(&verdict->name, g_free);
    g_clear_pointer(&verdict->reason, g_free);
}
