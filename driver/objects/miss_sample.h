/* Keeps some stretches of a data object's D1 misses until its type is known. They show whether a
 * struct's cache lines miss together, and whether neighbours miss in turn, which decides what
 * another layout would save. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A MissSample starts as all zeros. */
typedef struct {
    GArray *misses;
    uint64_t count;    /* The number of all misses, whether kept or not. */
    uint32_t gap_bits; /* One stretch in 2^gap_bits is kept. */
} MissSample;

/* Where the structs lie in each heap block or variable of the data object. */
typedef struct {
    uint64_t start;  /* The offset of the first. */
    uint64_t period; /* The distance between two in an array, or 0 if there is only one. */
    uint64_t pitch;  /* The most bytes from one struct to its neighbour. */
} StructPositions;

/* These are as in ProfilePlacement, and are estimated if there were many misses. */
typedef struct {
    uint64_t visits, ordered_visits;
    uint64_t address; /* The address of the first struct in one heap block or variable. */
} MissVisits;

void miss_sample_clear(MissSample *sample);
void miss_sample_add(MissSample *sample, uint64_t address, uint64_t offset);
/* The sample must have a miss. */
MissVisits miss_sample_visits(const MissSample *sample, const StructPositions *positions,
                              uint64_t line_size);
