/* A pointer to the start of a heap block says little by itself: it may point to the first field, to
 * a base class, or to raw bytes. So among the types that fit the sizes, the winner is the one that
 * has all the others as its first member or base. Where two types rule each other out, only what
 * they have in common is believed. */
#include "driver/objects/type_choice.h"

#include <inttypes.h>
#include <string.h>

#include "driver/symbols/types/type_prefix.h"

/* The most bytes that an allocator's wrapper, new[] or alignment is taken to put before a
 * struct. */
enum { MAX_PREFIX = 64 };

static const char BY_SIZE[] = ", an array by its size alone";
static const char FIRST_BYTES[] = ", for the first bytes only";

void sizes_add(ObjectSizes *sizes, uint64_t size)
{
    if (sizes->blocks > 0)
        sizes->stride =
            common_divisor(MAX(size, sizes->smallest) - MIN(size, sizes->smallest), sizes->stride);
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
    /* Behind a typedef, as in mpz_t and jmp_buf, an array of one element really has only one. */
    return g_str_has_suffix(last->type_name, "[1]");
}

static const Type *element_of(const TypeHint *hint)
{
    return type_innermost(hint->pointer.target);
}

static bool divides(const Type *type, const ObjectSizes *sizes)
{
    return type->size > 0 && sizes->divisor % type->size == 0;
}

static bool fits(const Type *type, const ObjectSizes *sizes)
{
    if (!type_has_members(type))
        return divides(type, sizes);
    return type->member_count > 0 &&
           sizes->smallest >= (typing_is_open_ended(type)
                                   ? type->members[type->member_count - 1].offset
                                   : type->size);
}

static bool is_better(const TypeHint *hint, const TypeHint *best, const ObjectSizes *sizes)
{
    const Type *type = element_of(hint);
    const Type *old = element_of(best);
    if (!type_has_members(old))
        return type_has_members(type) || (old->size == 1 && type->size > 1);
    if (!type_has_members(type) || type_begins_with(old, type))
        return false;
    return type_begins_with(type, old) || (hint->source == best->source &&
                                           type->size == sizes->largest && old->size != type->size);
}

/* Returns the hint of the largest struct that both types begin with, or NULL. */
static const TypeHint *find_common(const GArray *hints, const Type *a, const Type *b)
{
    const TypeHint *common = NULL;
    for (uint32_t i = 0; i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        const Type *type = element_of(hint);
        if (type_has_members(type) && type_begins_with(a, type) && type_begins_with(b, type) &&
            (!common || type->size > element_of(common)->size))
            common = hint;
    }
    return common;
}

static char *describe(const TypeHint *hint)
{
    const TypedPointer *pointer = &hint->pointer;
    GString *text = g_string_new(hint->source == HINT_USED ? "used through " : "received by ");
    g_string_append(text, pointer->name ? pointer->name : "a pointer");
    if (pointer->place.file && pointer->place.line) {
        g_autofree char *file = g_path_get_basename(pointer->place.file);
        g_string_append_printf(text, " at %s:%u", file, pointer->place.line);
    }
    return g_string_free(text, FALSE);
}

static InferredType conclude(const Type *element, bool repeats, char *reason)
{
    return (InferredType){element, repeats,
                          .name = g_strconcat(element->name, repeats ? "[]" : "", NULL), reason};
}

static char *describe_observation(const PointerObservation *observation)
{
    return describe(&(TypeHint){HINT_USED, observation->use->pointer});
}

/* Returns whether an open-ended struct is followed by another of its type. These are then records
 * of varying length, and the first does not take up the rest of the heap block. */
static bool has_successor(const GPtrArray *observations, const Type *type, uint64_t start)
{
    return typing_is_open_ended(type) && observations_recur(observations, type, start);
}

/* Looks for a struct, or an array of structs, that fills the heap blocks after `header` or after a
 * few bytes of something else. Its type must be `wanted`, unless that is NULL. If there is one, it
 * replaces `inferred`. */
static bool find_payload(const GPtrArray *observations, const ObjectSizes *sizes,
                         const Type *header, const Type *wanted, InferredType *inferred)
{
    const uint64_t from = header ? header->size : 0;
    const PointerObservation *first = observations_find_first(observations, from);
    if (!first || first->lowest == 0 || (uint64_t)first->lowest > from + MAX_PREFIX)
        return false;
    const Type *type = observation_type(first);
    const uint64_t start = (uint64_t)first->lowest;
    if (sizes->smallest < start + type->size ||
        (wanted ? !type_same(type, wanted) : has_successor(observations, type, start)))
        return false;
    const bool repeats = sizes->largest > start + type->size && !typing_is_open_ended(type);
    if (repeats &&
        ((sizes->smallest - start) % type->size != 0 || sizes->stride % type->size != 0 ||
         (!wanted && (observations_reach(observations, type, start) == start + type->size ||
                      observations_find_conflict(observations, type, start)))))
        return false;
    g_autofree char *how = wanted ? g_strdup("--type") : describe_observation(first);
    inferred_type_clear(inferred);
    *inferred = (InferredType){type,
                               repeats,
                               start,
                               header,
                               .name = g_strconcat(header ? header->name : "", header ? " + " : "",
                                                   type->name, repeats ? "[]" : "", NULL),
                               g_strdup_printf("%s, from offset %" PRIu64, how, start)};
    return true;
}

/* Decides on heap blocks that begin with a struct, but are larger than it. */
static InferredType explain_rest(const TypeHint *best, const GPtrArray *observations,
                                 const ObjectSizes *sizes)
{
    const Type *type = element_of(best);
    g_autofree char *how = describe(best);
    const bool is_shown = observations_reach(observations, type, 0) > type->size;
    const PointerObservation *conflict = observations_find_conflict(observations, type, 0);
    if ((conflict && observations_recur(observations, type, 0)) ||
        (is_shown && !divides(type, sizes) && observations_misstep(observations, type)))
        return (InferredType){
            .reason = g_strdup_printf("%s as %s, but not as an array of it", how, type->name)};
    if (is_shown ||
        (!conflict && divides(type, sizes) && observations_go_past(observations, type->size))) {
        InferredType array = conclude(type, true, g_steal_pointer(&how));
        array.is_array_shown = is_shown;
        return array;
    }
    const bool is_guessed = !conflict && divides(type, sizes);
    InferredType inferred =
        conclude(type, is_guessed, g_strconcat(how, is_guessed ? BY_SIZE : FIRST_BYTES, NULL));
    inferred.is_guessed = is_guessed;
    if (!is_guessed)
        find_payload(observations, sizes, type, NULL, &inferred);
    return inferred;
}

/* Decides on heap blocks that are used as two different structs. Returns false if no hint
 * contradicts `best`. */
static bool resolve_conflict(const GArray *hints, const TypeHint *best, const ObjectSizes *sizes,
                             InferredType *inferred)
{
    const TypeHint *agreed = best;
    const Type *conflict = NULL;
    for (uint32_t i = 0; agreed && i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        const Type *type = element_of(hint);
        if (!type_has_members(type) || type_begins_with(element_of(best), type))
            continue;
        const TypeHint *common = find_common(hints, element_of(agreed), type);
        const bool is_equal = hint->source == best->source && fits(type, sizes) &&
                              (hint->source == HINT_USED || type->size == element_of(best)->size);
        /* Blocks of two sizes go to two structs, each of its own size. */
        const bool is_other = hint->source == best->source && type->size == sizes->largest &&
                              element_of(best)->size == sizes->smallest;
        if (common || is_equal || is_other) {
            agreed = common;
            conflict = type;
        }
    }
    if (!conflict)
        return false;
    g_autofree char *how = describe(best);
    if (agreed)
        *inferred = conclude(element_of(agreed), false, NULL);
    inferred->reason =
        g_strdup_printf("%s as %s, but also as %s", how, element_of(best)->name, conflict->name);
    return true;
}

/* Returns whether a pointer to something else than `type` or bytes has reached the blocks. */
static bool has_other_type(const GPtrArray *observations, const Type *type)
{
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        const Type *seen = observation_type(observation);
        if (observation->has_any && seen->size > 1 && !type_same(seen, type))
            return true;
    }
    return false;
}

static InferredType conclude_up_to(const TypeHint *hint, uint64_t limit)
{
    g_autofree char *how = describe(hint);
    InferredType inferred =
        conclude(element_of(hint), false,
                 g_strdup_printf("%s, for the first %" PRIu64 " bytes only", how, limit));
    inferred.limit = limit;
    return inferred;
}

/* Programs save room by cutting off the members at a struct's end that some blocks do not need, and
 * may put other data there. Returns the hint of such a struct, if it begins with `header` and with
 * all the other likely structs. `limit` receives the end of the last member that every block has.
 */
static const TypeHint *find_truncated(const GArray *hints, const Type *header,
                                      const ObjectSizes *sizes, uint64_t *limit)
{
    const TypeHint *longest = NULL;
    for (uint32_t i = 0; i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        const Type *type = element_of(hint), *known = longest ? element_of(longest) : header;
        if (type_extends(type, known))
            longest = hint;
        else if (type_has_members(type) && !type_begins_with(known, type) &&
                 (!longest || hint->source == longest->source || fits(type, sizes)))
            return NULL;
    }
    const Type *type = longest ? element_of(longest) : NULL;
    if (!type || type->kind != KIND_STRUCT || fits(type, sizes))
        return NULL;
    *limit = 0;
    for (uint32_t i = 0; i < type->member_count; i++)
        if (type->members[i].offset + type->members[i].size <= sizes->smallest)
            *limit = type->members[i].offset + type->members[i].size;
    return *limit > header->size ? longest : NULL;
}

static InferredType infer(const GArray *hints, const GPtrArray *observations,
                          const ObjectSizes *sizes)
{
    const TypeHint *best = NULL;
    for (uint32_t i = 0; i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        if (fits(element_of(hint), sizes) && (!best || is_better(hint, best, sizes)))
            best = hint;
    }
    InferredType inferred = {0};
    if (!best) {
        const TypeHint *first = &g_array_index(hints, TypeHint, 0);
        g_autofree char *how = describe(first);
        inferred.reason =
            g_strdup_printf("%s, but %s does not fit its size", how, element_of(first)->name);
        return inferred;
    }
    const Type *element = element_of(best);
    uint64_t limit = 0;
    const TypeHint *truncated =
        type_has_members(element) ? find_truncated(hints, element, sizes, &limit) : NULL;
    if (truncated)
        return conclude_up_to(truncated, limit);
    if (type_has_members(element) && resolve_conflict(hints, best, sizes, &inferred))
        return inferred;
    const bool is_longer = sizes->largest > element->size && !typing_is_open_ended(element);
    if (is_longer && type_has_members(element))
        return explain_rest(best, observations, sizes);
    if (has_successor(observations, element, 0)) {
        g_autofree char *how = describe(best);
        return (InferredType){
            .reason = g_strdup_printf("%s as %s, but more of them follow", how, element->name)};
    }
    limit = type_has_members(element) && typing_is_open_ended(element)
                ? observations_find_overlay(observations, element)
                : 0;
    if (limit)
        return conclude_up_to(best, limit);
    inferred = conclude(element, is_longer, describe(best));
    inferred.is_tentative = !type_has_members(element) &&
                            (best->source == HINT_USED || has_other_type(observations, element));
    return inferred;
}

/* Adds to the reason that the struct was also accessed as plain numbers. That may only be a copy
 * word by word, or some of the heap blocks may not hold that struct at all. */
static void mention_numbers(const GArray *hints, InferredType *inferred)
{
    for (uint32_t i = 0; i < hints->len; i++) {
        const Type *type = element_of(&g_array_index(hints, TypeHint, i));
        if (type->kind == KIND_SCALAR && type->size > 1 &&
            !type_begins_with(inferred->element, type)) {
            g_autofree char *reason = inferred->reason;
            inferred->reason = g_strdup_printf("%s, but also used as %s", reason, type->name);
            return;
        }
    }
}

static bool is_observed(const GPtrArray *observations, const Type *type)
{
    for (uint32_t i = 0; i < observations->len; i++) {
        const PointerObservation *observation = observations->pdata[i];
        if (observation->has_any && type_same(observation_type(observation), type_innermost(type)))
            return true;
    }
    return false;
}

/* Decides on a Vec that the program may collect in place. A pointer to a number may be to a field
 * or to a new element, so the type holds only if pointers show it and none of its successors. */
static InferredType check_successors(const TypeHint *hint, const GPtrArray *observations,
                                     const ObjectSizes *sizes)
{
    const Type *element = element_of(hint), *successor = hint->successors->pdata[0];
    bool holds = is_observed(observations, element);
    for (uint32_t i = 0; i < hint->successors->len; i++)
        if (is_observed(observations, hint->successors->pdata[i])) {
            successor = hint->successors->pdata[i];
            holds = false;
        }
    char *reason = g_strdup_printf("allocated by %s of %s, but may be collected in place into %s",
                                   hint->pointer.name, element->name, successor->name);
    return holds ? conclude(element, sizes->largest > element->size, reason)
                 : (InferredType){.reason = reason};
}

/* A container's block may be given another type later, as when Rust collects one Vec into another
 * in place. */
static InferredType check_allocated(const GArray *hints, const GPtrArray *observations,
                                    const ObjectSizes *sizes)
{
    const TypeHint *first = &g_array_index(hints, TypeHint, 0);
    const Type *element = element_of(first);
    for (uint32_t i = 1; i < hints->len; i++) {
        const TypeHint *hint = &g_array_index(hints, TypeHint, i);
        const Type *type = element_of(hint);
        if (type->member_count == 0 || type_may_hold(element, 0, type) ||
            type_begins_with(type, element))
            continue;
        g_autofree char *how = describe(hint);
        return (InferredType){.reason = g_strdup_printf("allocated by %s of %s, but %s as %s",
                                                        first->pointer.name, element->name, how,
                                                        type->name)};
    }
    if (first->successors)
        return check_successors(first, observations, sizes);
    return conclude(element, sizes->largest > element->size,
                    g_strdup_printf("allocated by %s of it", first->pointer.name));
}

InferredType typing_decide(const GArray *hints, const GPtrArray *observations,
                           const ObjectSizes *sizes)
{
    InferredType inferred = {0};
    if (!hints) {
        find_payload(observations, sizes, NULL, NULL, &inferred);
        return inferred;
    }
    const TypeHint *first = &g_array_index(hints, TypeHint, 0);
    const Type *type = first->pointer.target;
    const Type *element = type_innermost(type);
    if (first->source == HINT_DECLARED)
        return (InferredType){element, type != element, .name = g_strdup(type->name),
                              g_strdup("declared")};
    if (first->source == HINT_ALLOCATED)
        return check_allocated(hints, observations, sizes);
    if (first->source == HINT_GIVEN) {
        inferred = conclude(element, sizes->largest > element->size && !element->is_flexible,
                            g_strdup("--type"));
        find_payload(observations, sizes, NULL, element, &inferred);
        return inferred;
    }
    inferred = infer(hints, observations, sizes);
    if (!inferred.element || !type_has_members(inferred.element))
        find_payload(observations, sizes, NULL, NULL, &inferred);
    else
        mention_numbers(hints, &inferred);
    return inferred;
}

bool inferred_types_agree(const InferredType *a, const InferredType *b)
{
    return g_strcmp0(a->name, b->name) == 0 && a->start == b->start && a->limit == b->limit;
}

void inferred_type_keep_first(InferredType *inferred)
{
    const int length = (int)(strlen(inferred->reason) - strlen(strstr(inferred->reason, BY_SIZE)));
    const InferredType first = conclude(
        inferred->element, false, g_strdup_printf("%.*s%s", length, inferred->reason, FIRST_BYTES));
    inferred_type_clear(inferred);
    *inferred = first;
}

void inferred_type_clear(InferredType *inferred)
{
    g_clear_pointer(&inferred->name, g_free);
    g_clear_pointer(&inferred->reason, g_free);
}
