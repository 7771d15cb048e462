#include "driver/analysis/dataflow/data_path/replay/carried_values.h"

typedef struct {
    Machine *machine;
    LiftedSite *site;
    NodeForm form;
    uint32_t call_start;  /* This is the marker of the call that ends. */
    GHashTable *accesses; /* This maps each value to its store, and later to its load. */
} Passing;

/* An argument, or a load that nothing has used, is no state. */
static bool is_carried(const Passing *passing, uint32_t node)
{
    return node > passing->call_start &&
           !nodes_have(passing->machine->nodes, node, NODE_PARAMETER | NODE_UNSPLIT);
}

static uint32_t access_of(const Passing *passing, uint32_t value, uint32_t size)
{
    Nodes *nodes = passing->machine->nodes;
    const uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(passing->accesses, GUINT_TO_POINTER(value)));
    if (known && nodes_kind(nodes, known)->key.form == passing->form)
        return known;
    const KindKey key = {passing->form, .is_fixed = true};
    /* A result that no later call takes is still one that nothing has read. */
    const NodeFacts facts = nodes->facts[value];
    const uint32_t access = nodes_add(nodes, nodes_find_kind(nodes, passing->site, &key), size,
                                      &(NodeInput){known ? known : value, size}, 1);
    nodes->facts[value] = facts;
    g_hash_table_insert(passing->accesses, GUINT_TO_POINTER(value), GUINT_TO_POINTER(access));
    return access;
}

/* The first `words` bytes are those of general registers. */
static void pass_tags(const Passing *passing, Tag *tags, uint32_t count, uint32_t words)
{
    for (uint32_t at = 0, end = 1; at < count; at = end++) {
        const uint32_t value = tag_node(tags[at]);
        if (!is_carried(passing, value)) {
            /* The caller's constants are arguments like any other, but zeros may extend a value. */
            const bool extends = tag_is_zero(tags[at]) && at % sizeof(uint64_t) &&
                                 tag_node(tags[at - 1]) != NODE_FREE;
            if (passing->form == FORM_LOAD && !extends)
                tags[at] = tag_make(NODE_FREE, at < words ? at % sizeof(uint64_t) : BYTE_ANY);
            continue;
        }
        while (end < count && tag_node(tags[end]) == value)
            end++;
        const uint32_t size = CLAMP(passing->machine->nodes->facts[value].size, 1, end - at);
        const uint32_t access = access_of(passing, value, size);
        for (uint32_t i = at; passing->form == FORM_LOAD && i < end; i++)
            tags[i] = tag_make(access, tag_byte(tags[i])) | (tags[i] & TAG_SIGN);
    }
}

static void pass_all(const Passing *passing, CallerCode *caller)
{
    Machine *machine = passing->machine;
    pass_tags(passing, machine->file, FILE_MEMORY, FILE_VECTORS);
    for (uint32_t i = 0; i < caller->variable_count; i++)
        pass_tags(passing, caller->variables[i].tags, MAX_SCALAR_BYTES, 0);
    for (uint32_t i = 0; i < machine->host_slot_count; i++) {
        const HostSlot *slot = &machine->host_slots[i];
        Tag tags[MEMORY_MAX_BYTES];
        uint32_t accesses[MEMORY_MAX_BYTES];
        tagged_memory_read(&machine->memory, slot->address, slot->size, tags, accesses);
        pass_tags(passing, tags, slot->size, 0);
        if (passing->form == FORM_LOAD && accesses[0] > (ACCESS_REGISTER | passing->call_start) &&
            tag_has_node(tags[0]))
            tagged_memory_write(&machine->memory, slot->address, slot->size, tags,
                                ACCESS_REGISTER | machine->nodes->count);
    }
}

uint32_t carried_values_pass(Machine *machine, CallerCode *caller, LiftedSite *last,
                             LiftedSite *first)
{
    g_autoptr(GHashTable) accesses = g_hash_table_new(NULL, NULL);
    pass_all(&(Passing){machine, last, FORM_STORE, machine->call_start, accesses}, caller);
    const uint32_t marker = nodes_add(machine->nodes, KIND_OF_CALLS, 0, NULL, 0);
    pass_all(&(Passing){machine, first, FORM_LOAD, machine->call_start, accesses}, caller);
    return marker;
}
