#include "driver/analysis/dataflow/data_path/replay/accesses.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/double_words.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/symbols/elf/contents.h"

/* A tag can tell no more bytes of one load apart. */
enum { MAX_LOAD_BYTES = 32 };

typedef struct {
    Machine *machine;
    const ReplayedAccess *access;
    LiftedOperand *operand;
    const Memory *memory;
    bool is_register; /* It is of a local scalar, or is not counted. */
    /* It is a vector of a large array, outside any loop. The compiler has then unrolled all turns
     * of a loop, so nothing says that they are one turn, or that its address is fixed. */
    bool is_unrolled;
    bool is_fixed; /* Its address does not change in the course of a call. */
} Situation;

uint32_t access_dependence(Machine *machine, uint32_t operand)
{
    const MemoryOperand *address = &machine->site->site->instruction.operands[operand];
    const uint32_t size = machine->code->convention->pointer_size;
    uint32_t node = 0;
    for (uint32_t i = 0; i < 2 && !machine->site->operands[operand].is_slot; i++) {
        const uint32_t number = i ? address->index : address->base;
        if (number < REGISTER_COUNT && number != machine->code->convention->sp)
            node =
                nodes_join(machine->nodes, node,
                           operand_dependence(
                               machine, machine_tags(machine, slice_general(number, size)), size));
    }
    return node;
}

static Situation situation_of(Machine *machine, const ReplayedAccess *access)
{
    const LiftedSite *site = machine->site;
    LiftedOperand *operand = &machine->site->operands[access->operand];
    const Memory *memory = memories_at(machine->code->memories, operand->memory);
    const Shape shape = site->site->instruction.shape;
    const bool is_fixed = !site->role.is_indexed && !access->dependence && shape != SHAPE_REPEATED;
    const bool is_large = memory->row.name && memory->row.size >= LARGE_ARRAY_BYTES;
    const bool is_local = memory->area == AREA_STACK && access->address < machine->call_sp;
    return (Situation){machine,
                       access,
                       operand,
                       memory,
                       operand->memory == MEMORY_NONE || !machine->counted ||
                           (is_local && ((is_fixed && !is_large) || memory->is_scalar)),
                       is_large && access->is_vector && site->loop == PROFILE_NONE &&
                           access->size > sizeof(uint64_t),
                       is_fixed};
}

static bool is_in_register(const Machine *machine, uint32_t access)
{
    return access > (ACCESS_REGISTER | machine->call_start);
}

/* Returns the node of this call that last accessed a byte, or 0. */
static uint32_t node_in_call(const Machine *machine, uint32_t access)
{
    return access & ACCESS_REGISTER || access < machine->call_start ? 0 : access;
}

/* Returns the store of any call that a byte has its value from, or 0. */
static uint32_t store_of(const Machine *machine, uint32_t access)
{
    return !(access & ACCESS_REGISTER) && nodes_kind(machine->nodes, access)->key.form == FORM_STORE
               ? access
               : 0;
}

/* In a program with symbols, what has none is the compiler's own. */
static bool is_compilers_table(const Memory *memory)
{
    return memory->area == AREA_GLOBALS && !memory->row.name && memory->module &&
           memory->module->binary && !binary_is_stripped(memory->module->binary);
}

static uint32_t add_access(const Situation *at, NodeForm form, uint32_t memory, uint32_t size,
                           const NodeInput inputs[2])
{
    Nodes *nodes = at->machine->nodes;
    const KindKey key = {form, .is_fixed = at->is_fixed, .bytes = (uint8_t)size, .memory = memory};
    return nodes_add(nodes, nodes_find_kind(nodes, at->machine->site, &key), size, inputs, 2);
}

/* Bytes that are one value stay together. The others take the size of the memory's elements. */
static uint32_t stored_element(const Situation *at, const Tag *tags, uint32_t left, bool is_vector)
{
    const uint32_t declared = at->memory->element_size;
    uint32_t size = operand_element(at->machine, tags, left);
    bool is_in_place =
        tag_has_node(tags[0]) && !nodes_have(at->machine->nodes, tag_node(tags[0]), NODE_UNSPLIT);
    for (uint32_t i = 0; i < size; i++)
        is_in_place &=
            tag_byte(tags[i]) == i || tag_byte(tags[i]) == BYTE_ANY || tag_is_sign(tags[i]);
    if (declared)
        return MIN(is_in_place && tag_byte(tags[0]) != BYTE_ANY ? MAX(size, declared) : declared,
                   left);
    if (!is_vector)
        return left;
    if (!size)
        return MIN(at->memory->used_size ? at->memory->used_size : sizeof(uint32_t), left);
    while (2 * size <= MIN(left, sizeof(uint64_t)) && tags_are_zero(tags + size, size))
        size *= 2;
    return size;
}

/* A store that no load has read is needless once the same element is stored again. The C
 * library's copies and fills store their ends twice. */
static void supersede(const Situation *at, uint64_t address, uint32_t size, bool repeats)
{
    Machine *machine = at->machine;
    Tag tag = 0;
    uint32_t access = 0;
    tagged_memory_read(&machine->memory, address, 1, &tag, &access);
    const uint32_t store = store_of(machine, node_in_call(machine, access));
    const KindKey *key = &nodes_kind(machine->nodes, store)->key;
    if (store && key->bytes <= size && !at->access->dependence &&
        (repeats || store > machine->turn_start ||
         (machine->site->site->module->is_system && store > machine->frame_start) ||
         (at->is_fixed && key->is_fixed)))
        machine->nodes->facts[store].flags &= ~NODE_ROOT;
}

/* The upper word of a 64-bit element is stored as it is, and not shifted. */
static bool stores_upper_word(const Situation *at, uint64_t address, const Tag *tags, uint32_t size)
{
    if (!double_words_is_upper(at->machine, tags, size))
        return false;
    Tag below = 0;
    tagged_memory_read(&at->machine->memory, address - 1, 1, &below, &(uint32_t){0});
    return at->memory->element_size > size || below == tags[0] - 1;
}

/* Adds a store for each element, and gives the nodes these flags. */
static void store_elements(const Situation *at, uint64_t address, const Tag *tags, uint32_t count,
                           uint32_t flags)
{
    Machine *machine = at->machine;
    const bool repeats = at->operand->stored_to == at->access->address &&
                         at->operand->stored_at > machine->call_start;
    for (uint32_t done = 0, size = 0; done < count; done += size) {
        size = stored_element(at, tags + done, count - done, at->access->is_vector);
        const Operand value =
            operand_read(machine, tags + done, size,
                         stores_upper_word(at, address + done, tags + done, size) ? READ_FLOAT
                         : at->access->is_vector                                  ? READ_LANE
                                                                                  : READ_INTEGER);
        machine->nodes->uses[value.input.node] |= USED_IN_RESULT;
        supersede(at, address + done, size, repeats);
        const uint32_t store =
            add_access(at, FORM_STORE, at->operand->memory, size,
                       (const NodeInput[]){value.input, whole_input(at->access->dependence)});
        nodes_mark(machine->nodes, store, flags);
        tagged_memory_write(&machine->memory, address + done, size, tags + done, store);
    }
}

static void note_host_slot(Machine *machine, const ReplayedAccess *access)
{
    const MemoryOperand *form = &machine->site->site->instruction.operands[access->operand];
    const Convention *convention = machine->code->convention;
    if (form->index != REGISTER_NONE ||
        (form->base != convention->sp && form->base != convention->fp))
        return;
    uint32_t i = 0;
    while (i < machine->host_slot_count && machine->host_slots[i].address != access->address)
        i++;
    if (i < MAX_HOST_SLOTS) {
        machine->host_slots[i] = (HostSlot){access->address, access->size};
        machine->host_slot_count = MAX(machine->host_slot_count, i + 1);
    }
}

/* The results of an inlined function may be stored by its host. */
static void keep_results(Machine *machine, const Tag *tags, uint32_t size)
{
    operand_mark(machine, tags, size, NODE_ROOT);
    for (uint32_t i = 0; i < size; i++)
        machine->nodes->uses[tag_node(tags[i])] |= USED_IN_RESULT;
}

void access_store(Machine *machine, const ReplayedAccess *access, const Tag *tags, uint32_t test)
{
    const Situation at = situation_of(machine, access);
    const bool is_slot = at.operand->is_slot || at.operand->memory == MEMORY_NONE;
    /* What a program keeps in a variable it has computed on purpose, even if it never reads it. */
    if (access->size <= sizeof(uint64_t) && machine->site->site->instruction.class != CLASS_STACK &&
        !machine->allocator_frame)
        operand_mark(machine, tags, access->size, NODE_ROOT);
    if (!machine->counted && machine->frame == machine->host_frame)
        keep_results(machine, tags, access->size);
    Tag chosen[MEMORY_MAX_BYTES];
    if (test || (!is_slot && machine->decision)) {
        memcpy(chosen, tags, access->size * sizeof *tags);
        operand_choose(machine, chosen, access->size,
                       nodes_join(machine->nodes, test, is_slot ? 0 : machine->decision));
        tags = chosen;
    }
    if (at.is_register) {
        tagged_memory_write(&machine->memory, access->address, access->size, tags,
                            ACCESS_REGISTER | machine->nodes->count);
        if (machine->frame == machine->host_frame)
            note_host_slot(machine, access);
        return;
    }
    store_elements(&at, access->address, tags, access->size, NODE_ROOT);
    at.operand->stored_to = access->address;
    at.operand->stored_at = machine->nodes->count;
}

void access_choose(Machine *machine, uint64_t address, uint32_t size, uint32_t test)
{
    Tag tags[MEMORY_MAX_BYTES];
    uint32_t accesses[MEMORY_MAX_BYTES];
    tagged_memory_read(&machine->memory, address, size, tags, accesses);
    if (!is_in_register(machine, accesses[0]) && !node_in_call(machine, accesses[0]))
        return;
    for (uint32_t i = 1; i < size; i++)
        tags[i] = is_in_register(machine, accesses[i]) || node_in_call(machine, accesses[i])
                      ? tags[i]
                      : 0;
    operand_choose(machine, tags, size, test);
    tagged_memory_write(&machine->memory, address, size, tags, 0);
}

static bool load_constant(const Situation *at, Tag *tags)
{
    const Module *module = at->memory->module;
    if (!at->is_fixed || !module || !module->binary)
        return false;
    LiftedOperand *operand = at->operand;
    const uint64_t address = at->access->address - module->bias;
    if (operand->loaded_from == at->access->address && operand->size == at->access->size &&
        tags_are_constant(operand->tags, operand->size)) {
        memcpy(tags, operand->tags, operand->size * sizeof *tags);
        return true;
    }
    if (operand->loaded_from == at->access->address)
        return false;
    size_t size = 0;
    tags[0] = 0;
    const uint8_t *bytes = binary_constant_word(module->binary, address, &(uint64_t){0})
                               ? binary_bytes_at(module->binary, address, &size)
                               : NULL;
    for (uint32_t i = 0; bytes && i < at->access->size; i++)
        tags[i] = i < size ? bytes[i] : 0;
    /* The C library's own variables, such as the thresholds of memcpy, are settings. */
    if (!bytes && module->is_system && at->machine->site->site->module == module &&
        !module->has_chosen)
        tags_fill(tags, at->access->size, tag_make(NODE_LITERAL, 0));
    return bytes || tag_node(tags[0]) == NODE_LITERAL;
}

/* Tells whether a load gets a byte without an access. */
static bool is_forwarded(const Situation *at, uint32_t access, bool repeats)
{
    const Machine *machine = at->machine;
    if (is_in_register(machine, access))
        return at->is_register || at->is_fixed;
    const uint32_t node = node_in_call(machine, access);
    if (!node)
        return at->is_register;
    const KindKey *key = &nodes_kind(machine->nodes, node)->key;
    if (at->is_unrolled && key->form == FORM_STORE)
        return !machine->counted;
    return !machine->counted || (!at->access->dependence &&
                                 (key->form == FORM_LOAD || node > machine->turn_start || repeats ||
                                  ((at->is_fixed || at->is_register) && key->is_fixed)));
}

/* Bytes that were taken for a register turn out to be part of an array. */
static void store_registers(const Situation *at, const Tag *tags, uint32_t *accesses)
{
    Machine *machine = at->machine;
    const uint32_t size = at->access->size;
    for (uint32_t first = 0, end = 1; first < size; first = end++) {
        if (!is_in_register(machine, accesses[first]))
            continue;
        while (end < size && is_in_register(machine, accesses[end]))
            end++;
        Tag ignored[MEMORY_MAX_BYTES];
        Situation store = *at;
        store.access = &(ReplayedAccess){.address = UINT64_MAX, .is_vector = at->access->is_vector};
        store_elements(&store, at->access->address + first, tags + first, end - first, 0);
        tagged_memory_read(&machine->memory, at->access->address + first, end - first, ignored,
                           accesses + first);
    }
}

static void add_load(const Situation *at, uint32_t offset, uint32_t size, const uint32_t *accesses,
                     Tag *tags)
{
    Machine *machine = at->machine;
    uint32_t stores = 0, memory = at->operand->memory;
    for (uint32_t i = offset; i < offset + size; i++) {
        const uint32_t store =
            i > offset && accesses[i] == accesses[i - 1] ? 0 : store_of(machine, accesses[i]);
        memory =
            store && memory == MEMORY_NONE ? nodes_kind(machine->nodes, store)->key.memory : memory;
        /* Only a load may have an input in an earlier call, and so no join may. */
        stores = stores < machine->call_start || store < machine->call_start
                     ? MAX(stores, store)
                     : nodes_join(machine->nodes, stores, store);
    }
    if (memory == MEMORY_NONE) {
        tags_derive(tags + offset, size, 0);
        return;
    }
    const uint32_t load =
        add_access(at, FORM_LOAD, memory, size,
                   (const NodeInput[]){
                       whole_input(stores),
                       whole_input(at->is_fixed ? 0
                                                : nodes_join(machine->nodes, at->access->dependence,
                                                             machine->load_barrier))});
    const bool is_parameter =
        at->is_fixed && !stores && !at->access->is_vector && !memory_is_array(at->memory);
    nodes_mark(machine->nodes, load, NODE_UNSPLIT | (is_parameter ? NODE_PARAMETER : 0));
    nodes_kind(machine->nodes, load)->is_compilers_table = is_compilers_table(at->memory);
    tags_number(tags + offset, size, load);
    if (at->is_fixed)
        tagged_memory_write(&machine->memory, at->access->address + offset, size, tags + offset,
                            load);
}

/* A vector gets a load for each store that it reads, so that its lanes stay independent. */
static void add_loads(const Situation *at, const uint32_t *accesses, bool repeats, Tag *tags)
{
    const uint32_t size = at->access->size;
    if (!at->access->is_vector && size <= MAX_LOAD_BYTES) {
        add_load(at, 0, size, accesses, tags);
        return;
    }
    for (uint32_t first = 0, end = 1; first < size; first = end++) {
        const bool is_held = is_forwarded(at, accesses[first], repeats);
        while (end < size && end - first < MAX_LOAD_BYTES &&
               store_of(at->machine, accesses[end]) == store_of(at->machine, accesses[first]) &&
               is_forwarded(at, accesses[end], repeats) == is_held)
            end++;
        if (!is_held)
            add_load(at, first, end - first, accesses, tags);
    }
}

/* Returns the entry of the operand that last loaded from an address, or else the one to replace. */
static LiftedOperand **recent_load(Machine *machine, uint64_t address)
{
    LiftedOperand **set = &machine->recent_loads[recent_set(address)], **oldest = set;
    for (LiftedOperand **each = set; each < set + RECENT_WAYS; each++) {
        if (!*each || (*each)->loaded_from == address)
            return each;
        oldest = (*each)->loaded_at < (*oldest)->loaded_at ? each : oldest;
    }
    return oldest;
}

/* Takes the tags from a load of the same bytes that came after `since`, and after their stores. */
static bool reuse(const Situation *at, const LiftedOperand *earlier, uint32_t since,
                  const uint32_t *accesses, Tag *tags)
{
    const ReplayedAccess *access = at->access;
    if (!earlier || earlier->loaded_from != access->address || earlier->size < access->size ||
        earlier->loaded_at <= since || access->dependence)
        return false;
    for (uint32_t i = 0; i < access->size; i++)
        if ((accesses[i] & ~ACCESS_REGISTER) >= earlier->loaded_at)
            return false;
    memcpy(tags, earlier->tags, access->size * sizeof *tags);
    return true;
}

static void load_bytes(const Situation *at, Tag *tags)
{
    Machine *machine = at->machine;
    const ReplayedAccess *access = at->access;
    uint32_t accesses[MEMORY_MAX_BYTES];
    tagged_memory_read(&machine->memory, access->address, access->size, tags, accesses);
    const bool repeats =
        at->operand->loaded_from == access->address && at->operand->loaded_at > machine->call_start;
    bool is_held = true;
    for (uint32_t i = 0; i < access->size; i++) {
        is_held &=
            (i > 0 && accesses[i] == accesses[i - 1]) || is_forwarded(at, accesses[i], repeats);
        if (at->is_register && !is_in_register(machine, accesses[i]) &&
            !node_in_call(machine, accesses[i]))
            tags[i] = tag_make(NODE_FREE, access->size > sizeof(uint64_t) ? BYTE_ANY : i);
    }
    if (is_held || reuse(at, at->operand, machine->call_start, accesses, tags) ||
        reuse(at, *recent_load(machine, access->address), machine->turn_start, accesses, tags))
        return;
    if (!at->is_register && !at->is_fixed)
        store_registers(at, tags, accesses);
    add_loads(at, accesses, false, tags);
}

void access_load(Machine *machine, const ReplayedAccess *access, Tag *tags)
{
    const Situation at = situation_of(machine, access);
    /* Compilers choose between two constants with a table of them. */
    if (is_compilers_table(at.memory) &&
        nodes_have(machine->nodes, access->dependence, NODE_TEST | NODE_CHOSEN_CONSTANT)) {
        tags_fill(tags, access->size, tag_make(NODE_LITERAL, 0));
        operand_choose(machine, tags, access->size, access->dependence);
        return;
    }
    if (!load_constant(&at, tags))
        load_bytes(&at, tags);
    if (at.is_register) {
        operand_choose(machine, tags, access->size, access->dependence);
        return;
    }
    LiftedOperand *operand = at.operand;
    if (access->size > machine->site->site->instruction.operands[access->operand].size)
        return;
    *recent_load(machine, access->address) = operand;
    operand->loaded_from = access->address;
    operand->loaded_at = machine->nodes->count;
    operand->size = access->size;
    memcpy(operand->tags, tags, access->size * sizeof *tags);
}
