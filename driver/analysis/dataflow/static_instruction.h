/* What the dataflow analysis knows of one instruction of the code, shared by all its executions in
 * all threads.
 *
 * Most instructions have one result. One that moves several registers, or writes its base register
 * back, is cut into "pieces" that have one result each, and that all start from the state before
 * the instruction. */
#pragma once

#include "driver/analysis/dataflow/operation_roles.h"
#include "driver/decode/dependences.h"

enum { MAX_PIECES = MAX_DEPENDENCES + 1, KNOWN_ADDRESSES = 8 };

/* An access to the stack, at an offset from the stack pointer at the region's entry. */
typedef struct {
    uint64_t call, offset, size;
    bool has_moved; /* The access before it, in the same call, was elsewhere. */
} StackAccess;

typedef struct StaticInstruction {
    const Site *site;
    /* `load_latency` delays only the inputs that come from memory, and `latency` follows all
     * inputs. */
    uint32_t latency, load_latency;
    uint32_t value_count;
    uint32_t source; /* The source of its operation. That of its load is the next number. */
    bool is_move;    /* It passes its input's source on. A move into the stack pointer does not. */
    bool is_regular;
    bool is_branch, has_target; /* `has_target` is set for an indirect jump or call. */
    bool returns;
    bool transfers; /* It transfers control, in any way. */
    bool is_update; /* It is the piece that writes a base register back. */
    uint8_t piece_count, operand_count;
    struct {
        uint16_t size;
        bool reads, writes;
    } operands[INSTRUCTION_MAX_OPERANDS];
    uint32_t offset; /* The offset of a piece's bytes in its instruction's memory operand. */
    struct StaticInstruction *pieces;
    Dependences dependences;
    /* The last source from which the graph got an edge: for each input, for the loaded value, for
     * the value in memory, for a condition, and for the parts of an address. These save adding the
     * same edge again. */
    uint32_t known[MAX_DEPENDENCES], known_load, known_stored, known_tested;
    uint32_t known_addresses[KNOWN_ADDRESSES];
    /* The address of its last load, and the number of that load's call. */
    uint64_t loaded_from, loaded_in;
    /* It accesses memory at a fixed distance from the stack pointer, and so reaches no array. */
    bool is_at_sp;
    StackAccess stack_load, stack_store; /* These are its last ones. */
    /* For a return, these cache whether its function has a result. */
    bool knows_result, has_result;
} StaticInstruction;

/* Adds the instruction's sources to the graph, and leaves its latencies at 0. One g_free() frees
 * the result and its pieces. */
StaticInstruction *static_instruction_new(SourceGraph *graph, const Site *site,
                                          const Dependences *dependences);
