/* Finds the local variable that holds an address on a stack. */
#pragma once

#include "driver/record/analysis.h"
#include "driver/record/memory/extent.h"
#include "driver/typeinfer/type_inference.h"

/* The moment at which the stack is looked at: while `site` runs in `run`. */
typedef struct {
    FrameReplay *replay;
    const Run *run;
    const Site *site;
} FrameQuery;

/* A local variable, or the gap between two. */
typedef struct {
    const Declaration *variable; /* This is NULL for a gap. */
    const Module *module;
    uint64_t start, end;
    uint64_t base;      /* The address of the variable's offset 0. */
    uint64_t limit;     /* Every address from `start` up to this one has the same span. */
    bool is_own;        /* It is in the frame of the function that is running. */
    uint64_t alignment; /* The bits of that frame's stack pointer on which its layout depends. */
} StackSpan;

/* Returns the part of a stack around `address`, which goes on up to `end` at most. */
StackSpan stack_span_find(const AnalysisSetup *setup, TypeInference *inference,
                          const FrameQuery *query, const Extent *stack, uint64_t address,
                          uint64_t end);
