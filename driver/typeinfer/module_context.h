/* What the passes share while they work on one module. Their addresses are those of the module's
 * file: only type_inference.c and allocation_name.c see the running program's. */
#pragma once

#include "driver/program/code.h"

typedef struct {
    const Module *module;
    Binary *binary;
    bool has_dwarf; /* The module has debug information that may be opened. */
    Decoder *decoder;
    const Convention *convention;
    uint64_t global_pointer; /* This is 0 if the module has no global pointer. */
    GStringChunk *names;
    GHashTable *no_return; /* This maps a Function to 1 if it may return, or 2 if it never does. */
    GHashTable *functions; /* This maps a Locals or a Function to its FunctionFacts. */
    GHashTable *slices;    /* This caches each ForwardSlice by its start. */
} ModuleContext;

static inline bool has_link_register(const ModuleContext *context)
{
    return context->convention->link != REGISTER_NONE;
}

/* Decodes in `mode` where the code is Thumb, and in mode 0 elsewhere. */
void context_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
                    Instruction *instruction);
