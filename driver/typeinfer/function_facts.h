/* What the passes have found out about one function. Its instructions are not kept. */
#pragma once

#include "driver/typeinfer/variable_index.h"

typedef enum {
    /* This gives the first memory operand's address. The kinds for the other operands follow. */
    FACT_OPERAND,
    /* This gives the address of a global, if the instruction stores one. */
    FACT_STORED = FACT_OPERAND + INSTRUCTION_MAX_OPERANDS,
    /* The rest describe a call, and are recorded at its return address. */
    FACT_ARGUMENT, /* This gives the first argument. The kinds for the others follow. */
    FACT_CALLEE = FACT_ARGUMENT + CONVENTION_MAX_ARGUMENTS,
    FACT_KINDS,
} FactKind;

typedef struct {
    uint64_t key; /* The key is the instruction's address times FACT_KINDS, plus the kind. */
    AbstractValue value;
} Fact;

typedef struct {
    ModuleContext *context;
    const Locals *locals; /* This is NULL without debug information. */
    GArray *spans;
    VariableIndex *variables;
    GArray *values; /* The Facts are sorted by key. */
} FunctionFacts;

void facts_free(FunctionFacts *facts);

AbstractValue facts_value(const FunctionFacts *facts, uint64_t address, FactKind kind);
/* Returns the pointer that is stored at `lvalue` while the instruction at `address` runs. */
AccessPath facts_pointer_at(FunctionFacts *facts, uint64_t address, const AbstractValue *lvalue);
/* Returns the path "f()" if the function that starts at `entry` is known to return a pointer. */
AccessPath returned_pointer(ModuleContext *context, uint64_t entry);
