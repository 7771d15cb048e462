/* The basic blocks that ran, and the ways between them that were taken. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    const Site *site;
    GArray *steps; /* MicroOperation */
    GArray *lanes; /* This has each Lane, or is NULL if there is no arithmetic. */
    bool is_opaque;
    /* For each micro-operation, no more than so many low bytes of its result are used. liveness.h
     * finds them. */
    uint8_t *used_bytes;
} LiftedSite;

typedef struct FlowBlock {
    const BasicBlock *block;
    GPtrArray *predecessors; /* FlowBlock */
    /* Code that was not counted has followed it, and may have used any register. */
    bool escapes;
    bool ends_region; /* Its return has ended a region. */
    /* These have followed it most recently, without its branch taken and with. */
    const struct FlowBlock *followers[2];
    /* The latest of a batch's runs of this basic block that wait to be evaluated, plus 1. */
    uint32_t waiting;
    LiftedSite *sites[];
} FlowBlock;
