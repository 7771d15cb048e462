/* What all threads know of one site.
 *
 * Most instructions have one result. One that moves several registers, or writes its base back, is
 * cut into "pieces" that have one each, and that all start from the state before it. */
#pragma once

#include "driver/analysis/dataflow/roles.h"
#include "driver/decode/dependences.h"

enum { MAX_PIECES = MAX_DEPENDENCES + 1 };

typedef struct StaticInstruction {
    const Site *site;
    uint32_t latency, load_latency; /* the second comes first, for what it takes from memory */
    uint32_t value_count;
    uint32_t source; /* of its operation; that of its load is the next */
    bool is_move;    /* it passes a source on. What goes into the stack pointer stops there. */
    bool is_regular;
    bool is_branch, has_target; /* the second is an indirect jump or call */
    bool transfers;             /* control, in any way */
    bool is_update;             /* of a base register */
    uint8_t piece_count, operand_count;
    struct {
        uint16_t size;
        bool reads, writes;
    } operands[INSTRUCTION_MAX_OPERANDS];
    uint32_t offset; /* of a piece's bytes, in its instruction's operand */
    struct StaticInstruction *pieces;
    Dependences dependences;
    /* Sources that the graph has heard of: the last of each input, of the load, and of memory. */
    uint32_t known[MAX_DEPENDENCES], known_load, known_stored;
    uint64_t loaded_from, loaded_in; /* its last address, and that call's number */
    bool knows_result, has_result;   /* of the function that it returns from */
} StaticInstruction;

/* Adds its sources to the graph, and leaves the latencies at 0. g_free() frees it, pieces and all.
 */
StaticInstruction *static_instruction_new(SourceGraph *graph, const Site *site,
                                          const Dependences *dependences);
