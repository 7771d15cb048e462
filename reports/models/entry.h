/* The figures that a cost model gives for one operation, step or memory level. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A basis says where a figure comes from. The order is from the most to the least reliable, so a
 * figure computed from two others takes the greater basis. */
typedef enum { BASIS_NONE, BASIS_PUBLISHED, BASIS_DERIVED, BASIS_ASSUMED } FigureBasis;

typedef struct {
    double value;
    FigureBasis basis; /* BASIS_NONE means that the model has no figure, which differs from 0. */
} Figure;

typedef enum {
    FIGURE_ENERGY,
    FIGURE_CYCLES,
    FIGURE_INTERVAL, /* A unit can start its next operation after this many cycles. */
    FIGURE_AREA,     /* This and the following kinds are resources that a unit occupies. */
    FIGURE_DSP,
    FIGURE_LUT,
    FIGURE_FF,
    FIGURE_KINDS,
} FigureKind;

/* The figures of one subject and type. Those of a memory level are per byte. */
typedef struct {
    Figure figures[FIGURE_KINDS];
    /* This is the entry's line in the model's text, or 0 if the text has no such entry. */
    uint32_t line;
    bool is_split; /* The entry is an fma that is built from a multiplier and an adder. */
} ModelEntry;

/* Returns the least reliable basis among an entry's area and FPGA resources. */
static inline FigureBasis entry_resource_basis(const ModelEntry *entry)
{
    FigureBasis basis = BASIS_NONE;
    for (FigureKind kind = FIGURE_AREA; kind < FIGURE_KINDS; kind++)
        if (entry->figures[kind].basis > basis)
            basis = entry->figures[kind].basis;
    return basis;
}
