/* The vocabulary of a model, and the struct that the parser fills in. Only this folder includes it.
 */
#pragma once

#include "reports/models/entry.h"

/* The subjects of entries are the operations, then the steps, and then the memory levels. */
enum {
    MODEL_OPERATIONS = 18,
    MODEL_FIRST_LEVEL = MODEL_OPERATIONS + 13,
    MODEL_SUBJECTS = MODEL_FIRST_LEVEL + 3,
    MODEL_TYPES = 11,
};

/* Each ends in NULL. */
extern const char *const model_subjects[MODEL_SUBJECTS + 1], *const model_types[MODEL_TYPES + 1];
extern const char *const model_figure_keys[FIGURE_KINDS + 1], *const model_bases[];

struct Model {
    char *name, *path, *description, *isa, *digest;
    bool is_cpu;
    uint32_t word_bytes;
    ModelEntry entries[MODEL_SUBJECTS][MODEL_TYPES]; /* a subject without types has the first */
};

/* The index of `word` in `words`, or -1. */
int model_find_word(const char *const *words, const char *word);
