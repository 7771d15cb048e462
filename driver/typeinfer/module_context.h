/* What the passes share while they work on one module. Their addresses are those of the module's
 * file: only type_inference.c and allocation_name.c see the running program's. */
#pragma once

#include "driver/program/code.h"

/* A module that is being surveyed. */
typedef struct {
    const Module *module;
    Binary *binary;
    bool has_dwarf; /* its debug information may be opened */
    Decoder *decoder;
    const Convention *convention;
    uint64_t global_pointer; /* 0 if there is none */
    GStringChunk *names;
    GHashTable *no_return; /* Function → whether it never returns, plus 1 */
    GHashTable *functions; /* Locals or Function → Reading */
    GHashTable *slices;    /* where one starts → Trail */
} ModuleContext;

static inline bool has_link_register(const ModuleContext *context)
{
    return context->convention->link != REGISTER_NONE;
}

/* Decodes in `mode` where the code is Thumb, and in mode 0 elsewhere. */
void context_decode(ModuleContext *context, uint64_t address, DecodeMode mode,
                    Instruction *instruction);
