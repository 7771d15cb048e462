#include "reports/models/model_internal.h"

#include <glib.h>
#include <string.h>

/* Saved digests depend on the order of these words: add to a group only at its end. */
/* clang-format off */
const char *const model_subjects[] = {
    "add", "sub", "mul", "div", "sqrt", "fma", "compare", "logic", "shift", "convert", "minmax",
    "abs", "select", "round", "bitcount", "crypto", "estimate", "transcendental",
    MATHS_OPERATIONS,
    "load", "store", "move", "branch", "taken", "jump", "call", "return", "nop", "cycle",
    "word", "alu", "skipped", "port", "sram",
    "d1", "ll", "dram", NULL};
/* clang-format on */
const char *const model_types[] = {"i8",  "i16", "i32", "i64", "i128", "bf16",
                                   "f16", "f32", "f64", "f80", "f128", NULL};
const char *const model_figure_keys[] = {"energy_pj", "cycles", "interval", "area_um2",
                                         "dsp",       "lut",    "ff",       NULL};
const char *const model_bases[] = {"published", "derived", "assumed", NULL};

int model_find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (g_strcmp0(words[i], word) == 0)
            return i;
    return -1;
}
