/* Replays loads and stores. Those of arrays become nodes, one for each element. The rest is what a
 * circuit keeps in registers or wires, whatever the compiler did:
 *
 * - Local scalars and spills are registers, and constants are wires.
 * - What lies at one address throughout a call, or a loop, is loaded once and stored once.
 * - Within one turn of a loop, an element is not loaded again, nor after it has been stored. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/machine.h"

/* One access by a memory operand of the instruction that is being replayed. */
typedef struct {
    uint32_t operand;
    uint64_t address;
    uint32_t size;       /* This is at most MEMORY_MAX_BYTES. */
    uint32_t dependence; /* The address waits for this node, unless it is 0. */
    bool is_vector;      /* The bytes may be several elements. */
} ReplayedAccess;

/* Returns the node that the registers of an operand's address wait for, or 0. */
uint32_t access_dependence(Machine *machine, uint32_t operand);

void access_load(Machine *machine, const ReplayedAccess *access, Tag *tags);
/* `test` decided on the store, unless it is 0. */
void access_store(Machine *machine, const ReplayedAccess *access, const Tag *tags, uint32_t test);

/* Makes the bytes at an address wait for a test, if they are held as in a register. */
void access_choose(Machine *machine, uint64_t address, uint32_t size, uint32_t test);
