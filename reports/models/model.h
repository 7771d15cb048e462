/* A cost model: what each operation and each byte moved costs in some hardware. It is read from a
 * text that docs/hardware.md describes, and never changes afterwards. */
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
/* For two models of one name. */
void model_rename(Model *model, const char *name);
const char *model_path(const Model *model);        /* NULL for a built-in one */
const char *model_description(const Model *model); /* may be NULL */
const char *model_isa(const Model *model);         /* may be NULL */
bool model_is_cpu(const Model *model);             /* or else an accelerator */
uint32_t model_word_bytes(const Model *model);     /* the most that one load moves; 0 if any */
bool model_has_figure(const Model *model, FigureKind kind); /* in any entry */

/* Whether its `isa` is that of a profile's `arch`, or one version of it: armv7e-m, rv32imc. */
bool model_runs(const Model *model, const char *arch);

/* `op` is a kind of operation with its type; or, with a NULL type, a step such as "load", "store",
 * "move" and "branch", or a memory level. What the model does not know has no figures. */
const ModelEntry *model_entry(const Model *model, const char *op, const char *type);

/* False if the model does not say. */
bool model_latency(const Model *model, const char *op, const char *type, uint32_t *cycles);
/* Equal for models that give the same latencies to operations, loads, stores, moves and branches.
 */
const char *model_latency_digest(const Model *model);

/* Whether these name a kind of operation and a type. The type may be NULL. */
bool model_is_operation(const char *op, const char *type);

const char *model_figure_key(FigureKind kind); /* "energy_pj" */
const char *model_basis_name(Basis basis);     /* NULL for none */

/* For the parser: adds the figures that follow from those in the text, and the digest. */
void model_complete(Model *model);
