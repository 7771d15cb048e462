/* One function, once its code has been walked. Only what was found is kept, not the code. */
#pragma once

#include "driver/typeinfer/variable_index.h"

typedef enum {
    FACT_OPERAND, /* the address of the first memory operand; those of the others follow */
    FACT_STORED = FACT_OPERAND + INSTRUCTION_MAX_OPERANDS, /* a global's address that is stored */
    /* These two are of a call, and are noted at its return address. */
    FACT_ARGUMENT, /* the first */
    FACT_CALLEE,
    FACT_KINDS,
} FactKind;

typedef struct {
    uint64_t key; /* the instruction's address times NOTE_KINDS, plus the kind */
    AbstractValue value;
} Fact;

typedef struct {
    ModuleContext *context;
    const Locals *locals; /* NULL without debug information */
    GArray *spans;
    VariableIndex *variables;
    GArray *values; /* Note, by key */
} FunctionFacts;

void facts_free(FunctionFacts *facts);

AbstractValue facts_value(const FunctionFacts *facts, uint64_t address, FactKind kind);
/* The pointer that lies at `place` while the instruction at `address` runs. */
AccessPath facts_pointer_at(FunctionFacts *facts, uint64_t address, const AbstractValue *lvalue);
/* "f()", if the function that starts at `entry` is known to return a pointer. */
AccessPath returned_pointer(ModuleContext *context, uint64_t entry);
