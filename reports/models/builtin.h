/* The cost models that are built into stepcount. */
#pragma once

#include <stdint.h>

/* Returns the name of a built-in model, or NULL past the last. */
const char *model_builtin_name(uint32_t index);
/* Returns the text of a built-in model, or NULL if none has this name. */
const char *model_builtin_text(const char *name);
/* Returns all the names, separated by ", ". The caller frees the text. */
char *model_builtin_names(void);
