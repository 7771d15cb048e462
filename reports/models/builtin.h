/* The cost models that are built into stepcount. */
#pragma once

#include <stdint.h>

/* The name of a built-in model, or NULL past the last; and its text, or NULL if there is none. */
const char *model_builtin_name(uint32_t index);
const char *model_builtin_text(const char *name);
/* Separated by ", ". The caller frees them. */
char *model_builtin_names(void);
