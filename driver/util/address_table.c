#include "driver/util/address_table.h"

#include <string.h>

#include "driver/util/slabs.h"

enum { LEAF_SPAN = 64, LEAVES = 64, NODE_SPAN = LEAVES * LEAF_SPAN, LEAST_ROOM = 4 };

typedef struct {
    uint64_t present; /* Bit n says that the leaf's address n has a place in `values`. */
    /* The places are in order of address. Their room is a power of two, at least LEAST_ROOM. */
    const void **values;
} Leaf;

typedef struct {
    Leaf leaves[LEAVES];
} Node;

struct AddressTable {
    GHashTable *nodes; /* address / NODE_SPAN → Node */
    uint64_t last_number;
    Node *last; /* The node that was looked up last, or NULL if there was none with that number. */
    Slabs slabs;
};

AddressTable *address_table_new(void)
{
    AddressTable *table = g_new(AddressTable, 1);
    *table = (AddressTable){g_hash_table_new(NULL, NULL)};
    return table;
}

void address_table_free(AddressTable *table)
{
    g_hash_table_unref(table->nodes);
    slabs_clear(&table->slabs);
    g_free(table);
}

static Node *find_node(AddressTable *table, uint64_t address)
{
    if (address / NODE_SPAN != table->last_number) {
        table->last_number = address / NODE_SPAN;
        table->last = g_hash_table_lookup(table->nodes, GSIZE_TO_POINTER(table->last_number));
    }
    return table->last;
}

static uint64_t bit_of(uint64_t address)
{
    return UINT64_C(1) << address % LEAF_SPAN;
}

static uint32_t place_of(const Leaf *leaf, uint64_t address)
{
    return (uint32_t)__builtin_popcountll(leaf->present & (bit_of(address) - 1));
}

void *address_table_get(AddressTable *table, uint64_t address)
{
    const Node *node = find_node(table, address);
    const Leaf *leaf = node ? &node->leaves[address / LEAF_SPAN % LEAVES] : NULL;
    return leaf && leaf->present & bit_of(address) ? (void *)leaf->values[place_of(leaf, address)]
                                                   : NULL;
}

static void add_place(AddressTable *table, Leaf *leaf, uint32_t place)
{
    const size_t count = (size_t)__builtin_popcountll(leaf->present);
    if (count == 0) {
        leaf->values = slabs_take(&table->slabs, LEAST_ROOM * sizeof *leaf->values);
    } else if (count >= LEAST_ROOM && (count & (count - 1)) == 0) {
        const size_t size = count * sizeof *leaf->values;
        leaf->values = memcpy(slabs_take(&table->slabs, 2 * size), leaf->values, size);
    }
    for (size_t i = count; i > place; i--)
        leaf->values[i] = leaf->values[i - 1];
}

void address_table_set(AddressTable *table, uint64_t address, const void *value)
{
    if (!find_node(table, address)) {
        table->last = slabs_take(&table->slabs, sizeof(Node));
        g_hash_table_insert(table->nodes, GSIZE_TO_POINTER(table->last_number), table->last);
    }
    Leaf *leaf = &table->last->leaves[address / LEAF_SPAN % LEAVES];
    const uint32_t place = place_of(leaf, address);
    if (!(leaf->present & bit_of(address)))
        add_place(table, leaf, place);
    leaf->present |= bit_of(address);
    leaf->values[place] = value;
}

/* A removed address keeps its place, for the code that is loaded there next. */
static void remove_in_leaf(const Leaf *leaf, uint64_t first, uint64_t start, uint64_t end)
{
    uint32_t place = 0;
    for (uint64_t left = leaf->present; left; left &= left - 1, place++) {
        const uint64_t address = first + (uint64_t)__builtin_ctzll(left);
        if (address >= start && address < end)
            leaf->values[place] = NULL;
    }
}

void address_table_remove(AddressTable *table, uint64_t start, uint64_t end)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->nodes);
    for (void *number, *node; g_hash_table_iter_next(&iterator, &number, &node);) {
        const uint64_t first = GPOINTER_TO_SIZE(number) * NODE_SPAN;
        for (uint64_t i = 0; first < end && first + NODE_SPAN - 1 >= start && i < LEAVES; i++)
            remove_in_leaf(&((Node *)node)->leaves[i], first + i * LEAF_SPAN, start, end);
    }
}
