/* The figures that a cost model gives for one operation, step or memory level. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From the firmest to the weakest, so that what follows from two figures has the greater. */
typedef enum { BASIS_NONE, BASIS_PUBLISHED, BASIS_DERIVED, BASIS_ASSUMED } Basis;

typedef struct {
    double value;
    Basis basis; /* BASIS_NONE if the model does not say, which is not the same as 0 */
} Figure;

typedef enum {
    FIGURE_ENERGY,
    FIGURE_CYCLES,
    FIGURE_INTERVAL, /* cycles until a unit takes its next operation */
    FIGURE_AREA,     /* this and the rest are resources, which a unit occupies */
    FIGURE_DSP,
    FIGURE_LUT,
    FIGURE_FF,
    FIGURE_KINDS,
} FigureKind;

/* Those of a memory level are per byte. */
typedef struct {
    Figure figures[FIGURE_KINDS];
    uint32_t line; /* 0 if the text has no such entry */
    bool is_split; /* an fma that is a multiplier and an adder */
} ModelEntry;
