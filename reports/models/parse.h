/* Reads a cost model's text. */
#pragma once

#include "reports/models/model.h"

/* `origin` names the text in errors, and the model if it has no name of its own. */
Model *model_parse(const char *text, size_t size, const char *origin, GError **error);
