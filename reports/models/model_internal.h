/* The words of a model's text, and the struct that the parser fills in. This header is private to
 * its folder. */
#pragma once

#include "reports/models/entry.h"
#include "reports/profile/maths_functions.h"

/* The subjects of entries are the operations of instructions, those of the C library, the steps,
 * the parts of a memory, and then the memory levels. */
enum {
    MODEL_FIRST_MATHS = 18,
    MODEL_OPERATIONS = MODEL_FIRST_MATHS + MATHS_OPERATION_COUNT,
    MODEL_FIRST_LEVEL = MODEL_OPERATIONS + 15,
    MODEL_SUBJECTS = MODEL_FIRST_LEVEL + 3,
    MODEL_TYPES = 11,
    MODEL_MOST_SRAMS = 32,
};

/* The energy for each byte moved in an SRAM of one size. */
typedef struct {
    uint64_t bytes;
    Figure energy;
    uint32_t line;
} ModelSram;

/* Each of these arrays ends in NULL. */
extern const char *const model_subjects[MODEL_SUBJECTS + 1], *const model_types[MODEL_TYPES + 1];
extern const char *const model_figure_keys[FIGURE_KINDS + 1], *const model_bases[];

struct Model {
    char *name, *path, *description, *isa, *digest;
    bool is_cpu;
    uint32_t word_bytes;
    /* A subject that has no types uses column 0. */
    ModelEntry entries[MODEL_SUBJECTS][MODEL_TYPES];
    ModelSram srams[MODEL_MOST_SRAMS]; /* These are in the order of the text. */
    uint32_t sram_count;
};

/* Returns the index of `word` in `words`, or -1. */
int model_find_word(const char *const *words, const char *word);
