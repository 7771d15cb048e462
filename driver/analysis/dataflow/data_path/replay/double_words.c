#include "driver/analysis/dataflow/data_path/replay/double_words.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/operands.h"

enum { DOUBLE_BYTES = 2 * WORD_BYTES, PRODUCT_TERMS = 3 };

static bool is_on_words(const Machine *machine, const MicroOperation *step)
{
    return machine->code->convention->pointer_size == WORD_BYTES && step->type == TYPE_I32 &&
           !step->is_lane && step->from[0].size == WORD_BYTES && step->from[1].size;
}

void double_words_note(Machine *machine, const MicroOperation *step, uint32_t node)
{
    if (!is_on_words(machine, step))
        return;
    WordOperation *noted = &machine->word_operations[machine->word_count++ % RECENT_WORDS];
    *noted = (WordOperation){node, step};
    for (uint32_t i = 0; i < 2; i++)
        memcpy(noted->from[i], machine_tags(machine, step->from[i]),
               MIN(step->from[i].size, WORD_BYTES) * sizeof(Tag));
}

static bool is_word_of_node(const Tag *tags, uint32_t first_byte)
{
    for (uint32_t i = 0; i < WORD_BYTES; i++)
        if (tags[i] != tag_make(tag_node(tags[0]), first_byte + i))
            return false;
    return tag_has_node(tags[0]);
}

bool double_words_is_upper(const Machine *machine, const Tag *tags, uint32_t count)
{
    return machine->code->convention->pointer_size == WORD_BYTES && count == WORD_BYTES &&
           is_word_of_node(tags, WORD_BYTES) &&
           !nodes_have(machine->nodes, tag_node(tags[0]), NODE_UNSPLIT);
}

static const WordOperation *recall(const Machine *machine, uint32_t node, OperationKind operation)
{
    for (const WordOperation *noted = machine->word_operations;
         node > machine->call_start && noted < machine->word_operations + RECENT_WORDS; noted++)
        if (noted->node == node)
            return noted->step->operation == operation ? noted : NULL;
    return NULL;
}

/* Returns the operation of that kind whose low word the tags are, or NULL. */
static const WordOperation *source_of(const Machine *machine, const Tag *tags,
                                      OperationKind operation)
{
    return is_word_of_node(tags, 0) ? recall(machine, tag_node(tags[0]), operation) : NULL;
}

static Operand read_double(Machine *machine, const Tag *low, const Tag *high)
{
    Tag both[DOUBLE_BYTES];
    memcpy(both, low, WORD_BYTES * sizeof(Tag));
    memcpy(both + WORD_BYTES, high, WORD_BYTES * sizeof(Tag));
    return operand_read(machine, both, DOUBLE_BYTES, READ_INTEGER);
}

/* Adds the wide operation, whose upper word is the step's result. The registers that hold the low
 * word get it from there, and whatever has used that already no longer pays for it. */
static void replace(Machine *machine, const MicroOperation *step, const WordOperation *low,
                    const Tag *const high[2])
{
    const bool is_product = low->step->operation == OPERATION_MUL;
    const Operand first = read_double(machine, low->from[0], high[0]);
    const Operand second = read_double(machine, low->from[1], high[1]);
    const KindKey key = {FORM_OPERATION, low->step->operation, TYPE_I64,
                         is_product ? GROUP_NONE : GROUP_SUM, .is_truncatable = true};
    const uint32_t node = operation_add(machine, machine->site, &key, DOUBLE_BYTES,
                                        is_product ? MAX(first.width, second.width) : UINT8_MAX,
                                        (NodeInput[3]){first.input, second.input});
    machine->nodes->all[low->node].kind = KIND_OF_JOINS;
    for (Tag *tag = machine->file; tag < machine->file + FILE_VECTORS; tag++)
        if (tag_node(*tag) == low->node)
            *tag = tag_make(node, tag_byte(*tag)) | (*tag & TAG_SIGN);
    for (uint32_t i = 0; i < WORD_BYTES; i++)
        machine_tags(machine, step->to)[i] = tag_make(node, WORD_BYTES + i);
}

static bool completes_sum(Machine *machine, const MicroOperation *step, const Tag *const from[2])
{
    const uint32_t carry = tag_node(*machine_tags(machine, step->from[2]));
    const WordOperation *low = recall(machine, carry, step->operation);
    if (!low || low->step->from[2].size || machine->nodes->all[carry].kind == KIND_OF_JOINS)
        return false;
    replace(machine, step, low, from);
    return true;
}

/* Returns the other factor of a product that has this one, or NULL. */
static const Tag *other_factor(const WordOperation *product, const Tag *factor)
{
    for (uint32_t i = 0; product && i < 2; i++)
        if (memcmp(product->from[i], factor, WORD_BYTES * sizeof(Tag)) == 0)
            return product->from[1 - i];
    return NULL;
}

/* The upper word of a product is that of the low words' product, plus the two cross products. */
static bool completes_product(Machine *machine, const MicroOperation *step,
                              const Tag *const from[2])
{
    const uint32_t inner = source_of(machine, from[1], OPERATION_ADD) != NULL;
    const WordOperation *sum = source_of(machine, from[inner], OPERATION_ADD);
    if (!sum)
        return false;
    const Tag *const terms[PRODUCT_TERMS] = {sum->from[0], sum->from[1], from[1 - inner]};
    for (uint32_t i = 0; i < 2 * PRODUCT_TERMS; i++) {
        const Tag *upper = terms[i / 2];
        const WordOperation *low = recall(machine, tag_node(upper[0]), OPERATION_MUL);
        if (!low || !low->step->is_unsigned || !is_word_of_node(upper, WORD_BYTES))
            continue;
        const Tag *high[2];
        for (uint32_t k = 0; k < 2; k++) {
            const Tag *cross = terms[(i / 2 + 1 + (i + k) % 2) % PRODUCT_TERMS];
            high[k] = other_factor(source_of(machine, cross, OPERATION_MUL), low->from[1 - k]);
        }
        if (!high[0] || !high[1])
            continue;
        for (uint32_t k = 0; k < 2; k++)
            nodes_mark(machine->nodes, tag_node(from[k][0]), NODE_USED);
        replace(machine, step, low, high);
        return true;
    }
    return false;
}

/* One word of a shifted value has bits of both words: the low one's shifted to the right, and the
 * upper one's to the left. */
static bool completes_shift(Machine *machine, const MicroOperation *step, const Tag *const from[2])
{
    for (uint32_t i = 0; i < 2; i++) {
        const WordOperation *right = source_of(machine, from[i], OPERATION_SHIFT);
        const WordOperation *left = source_of(machine, from[1 - i], OPERATION_SHIFT);
        if (!right || !left || right->step->variant != VARIANT_RIGHT ||
            left->step->variant != VARIANT_LEFT ||
            !double_words_is_upper(machine, left->from[0], WORD_BYTES))
            continue;
        const Operand value = read_double(machine, right->from[0], left->from[0]);
        const Operand amount = operand_read(machine, right->from[1], 1, READ_INTEGER);
        nodes_mark(machine->nodes, right->node, NODE_USED);
        nodes_mark(machine->nodes, left->node, NODE_USED);
        tags_number(machine_tags(machine, step->to), WORD_BYTES,
                    operation_add(machine, machine->site,
                                  &(KindKey){FORM_OPERATION, OPERATION_SHIFT, TYPE_I64}, WORD_BYTES,
                                  UINT8_MAX, (NodeInput[3]){value.input, amount.input}));
        return true;
    }
    return false;
}

bool double_words_complete(Machine *machine, const MicroOperation *step)
{
    if (!is_on_words(machine, step))
        return false;
    const Tag *const from[] = {machine_tags(machine, step->from[0]),
                               machine_tags(machine, step->from[1])};
    if (step->from[2].size)
        return completes_sum(machine, step, from);
    if (step->operation == OPERATION_ADD && step->variant == VARIANT_OTHER)
        return completes_product(machine, step, from) || completes_shift(machine, step, from);
    return step->variant == VARIANT_OR && completes_shift(machine, step, from);
}
