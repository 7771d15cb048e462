/* Opens the cost model that the user named. */
#pragma once

#include "reports/models/model.h"

/* A built-in model, or else a file. A fault in the text is named with its line. */
Model *model_open(const char *name_or_path, GError **error);
