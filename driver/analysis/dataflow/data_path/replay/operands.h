/* Turns the tags of some bytes into the node that gives their value. This is where a load gets its
 * elements, and where bytes that have moved within a word become a shift. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

typedef enum {
    READ_INTEGER, /* The bytes are one integer of a scalar instruction. */
    READ_LANE,    /* They are one integer among several. */
    READ_FLOAT,
} Reading;

typedef struct {
    NodeInput input;
    uint32_t width; /* The rest of the bytes only extend the value. */
    bool is_constant;
    bool is_sign; /* All its bytes are copies of one bit. */
} Operand;

static inline Reading reading_of(const MicroOperation *step)
{
    return step->type >= TYPE_BF16 ? READ_FLOAT : step->is_lane ? READ_LANE : READ_INTEGER;
}

/* `count` is at most MEMORY_MAX_BYTES in all of these. */
Operand operand_read(Machine *machine, const Tag *tags, uint32_t count, Reading reading);

/* Gives each of a step's first two inputs a key that is equal for equal values. Returns false if
 * one is neither a node nor a known constant, or if both are constants. */
bool operand_keys(const MicroOperation *step, const Tag *const tags[2], const Operand operands[2],
                  uint64_t keys[2]);

/* Returns the node that the bytes wait for, or 0, where they are not used as data. Pointers and
 * bounds that a call only reads are known from its start. */
uint32_t operand_dependence(Machine *machine, const Tag *tags, uint32_t count);
/* Works like operand_dependence(), for data. */
uint32_t operand_sources(Machine *machine, const Tag *tags, uint32_t count);

/* Returns the test that gave a mask's byte, or 0 if it is not decided by data. */
uint32_t operand_test(Machine *machine, Tag mask);

/* Returns the size of the element that begins at the first of the tags, or 0 if nothing tells. */
uint32_t operand_element(const Machine *machine, const Tag *tags, uint32_t count);

/* Makes the bytes wait for a test, as it chose them. Nothing changes if `test` is 0. */
void operand_choose(Machine *machine, Tag *tags, uint32_t count, uint32_t test);
/* Works like operand_choose(), for a choice without a branch. `or_zero` says that the other choice
 * was zero. */
void operand_select(Machine *machine, Tag *tags, uint32_t count, uint32_t test, bool or_zero);
/* If the bytes were selected instead of zero, this undoes that and returns the test. Otherwise it
 * returns 0. */
uint32_t operand_unselect(const Machine *machine, Tag *tags, uint32_t count);

/* A counter that a branch on data resets is a timer, which the roles cannot see. This puts the
 * instruction on the data path from now on if its input shows that. */
static inline void operand_note_state(Machine *machine, const Tag *tags)
{
    const uint32_t node = tag_node(tags[0]);
    LiftedSite *site = machine->site;
    site->is_data |=
        site->role.may_be_state && node >= FIRST_NODE && !site->site->module->is_system &&
        (nodes_have(machine->nodes, node, NODE_CHOSEN_CONSTANT) ||
         nodes_kind(machine->nodes, node)->key.form == FORM_OPERATION ||
         (machine->nodes->all[node].kind == KIND_OF_JOINS && machine->nodes->all[node].inputs[1]));
}

/* Sets flags in the nodes of the bytes, but for loads. */
void operand_mark(Machine *machine, const Tag *tags, uint32_t count, uint32_t flags);

/* Returns false if the value of this byte of the register file is unknown. */
bool operand_byte_value(const Machine *machine, uint32_t offset, uint8_t *value);

/* Adds an operation of `site`, which also waits for Machine.barrier. `width` is that of its widest
 * input, where that bounds the operation's own. */
uint32_t operation_add(Machine *machine, LiftedSite *site, const KindKey *key, uint32_t size,
                       uint32_t width, const NodeInput inputs[GRAPH_MAX_INPUTS]);
