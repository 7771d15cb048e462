/* One function, once its code has been walked. Only what was found is kept, not the code. */
#pragma once

#include "driver/typeinfer/variables.h"

typedef enum {
    NOTE_OPERAND, /* the address of the first memory operand; those of the others follow */
    NOTE_STORED = NOTE_OPERAND + INSTRUCTION_MAX_OPERANDS, /* a global's address that is stored */
    /* These two are of a call, and are noted at its return address. */
    NOTE_ARGUMENT, /* the first */
    NOTE_CALLEE,
    NOTE_KINDS,
} NoteKind;

typedef struct {
    uint64_t key; /* the instruction's address times NOTE_KINDS, plus the kind */
    Value value;
} Note;

typedef struct {
    Ground *ground;
    const Locals *locals; /* NULL without debug information */
    GArray *spans;
    Variables *variables;
    GArray *notes; /* Note, by key */
} Reading;

/* That of the function that holds `address`, or NULL if none is known to. */
Reading *reading_at(Ground *ground, uint64_t address);
void reading_free(Reading *reading);

Value reading_note(const Reading *reading, uint64_t address, NoteKind kind);
/* The pointer that lies at `place` while the instruction at `address` runs. */
Holder reading_holder(Reading *reading, uint64_t address, const Value *place);
/* "f()", if the function that starts at `entry` is known to return a pointer. */
Holder reading_result(Ground *ground, uint64_t entry);
