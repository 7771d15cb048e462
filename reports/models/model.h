/* A cost model says what each operation and each byte moved costs in some hardware. It is read from
 * a text that docs/models.md describes, and its figures never change afterwards. */
#pragma once

#include "reports/models/entry.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MODEL_ERROR (model_error_quark())
GQuark model_error_quark(void);

enum { MODEL_MOST_BYTES = 1 << 20 };

typedef struct Model Model;

void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

const char *model_name(const Model *model);
/* Changes the name that reports show, as is needed when two models have the same one. */
void model_rename(Model *model, const char *name);
/* A built-in model has a NULL path. */
const char *model_path(const Model *model);
/* The description and the ISA are NULL if the text gives none. */
const char *model_description(const Model *model);
const char *model_isa(const Model *model);
/* A model that is not a CPU is an accelerator. */
bool model_is_cpu(const Model *model);
/* Returns the most bytes that one load moves, or 0 if there is no limit. */
uint32_t model_word_bytes(const Model *model);
/* Tells whether any entry has this figure. */
bool model_has_figure(const Model *model, FigureKind kind);

/* Tells whether the model's ISA is a profile's `arch`, or a version of it such as armv7e-m or
 * rv32imc. */
bool model_runs(const Model *model, const char *arch);

/* Returns the entry for an operation and its type. With a NULL type, `op` is a memory level or a
 * step such as "load", "store", "move" or "branch". An unknown subject gives an entry with no
 * figures. */
const ModelEntry *model_entry(const Model *model, const char *op, const char *type);

/* Returns the energy for each byte moved in a memory that holds so many bytes. It is that of `d1`
 * if the model has no `sram` entries. */
Figure model_sram_energy(const Model *model, uint64_t bytes);
bool model_has_srams(const Model *model);

/* Returns false if the model has no cycles for the operation. */
bool model_latency(const Model *model, const char *op, const char *type, uint32_t *cycles);
/* Returns a digest that is equal for models that give the same latencies to the operations of
 * instructions, and to loads, stores, moves and branches. */
const char *model_latency_digest(const Model *model);

/* Tells whether these name a kind of operation and a type. The type may be NULL. */
bool model_is_operation(const char *op, const char *type);
/* Returns a clause that lists those names, for an error. The caller frees it. */
char *model_operation_names(void);

const char *model_figure_key(FigureKind kind);   /* An example is "energy_pj". */
const char *model_basis_name(FigureBasis basis); /* BASIS_NONE gives NULL. */

/* The parser calls this last. It adds the figures that follow from those in the text, and computes
 * the digest. */
void model_complete(Model *model);
