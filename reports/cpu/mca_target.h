/* What llvm-mca needs to know of each instruction set. */
#pragma once

#include "reports/cpu/mca_source.h"

typedef struct {
    const char *arch; /* This is the name that a profile gives. */
    const char *triple;
    const char *examples;    /* Messages suggest these processors. */
    const char *preamble;    /* These directives go before all code. */
    const char *punctuation; /* An instruction may have these, besides letters and digits. */
    const char *sample;      /* Every processor's model knows this instruction. */
    void (*append)(McaSource *source, const ProfileInstruction *row);
    /* Not every processor's model knows this code, which may be NULL. One that does runs it, and
     * gives its first instruction at least `probe_micro_operations`. */
    const char *probe;
    uint32_t probe_micro_operations;
} McaTarget;

/* The last target has no `arch`. */
extern const McaTarget mca_targets[];

/* Returns NULL if there is no such target. */
const McaTarget *mca_target_find(const char *arch);

/* Writes a range of the profile's instructions. Fails if the text of one is not a plain
 * instruction, so that a profile cannot pass directives to the assembler. */
bool mca_target_write(const McaTarget *target, McaSource *source, uint32_t first, uint32_t length);
