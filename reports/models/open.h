/* Opens the cost model that the user named. */
#pragma once

#include "reports/models/model.h"

/* Opens the built-in model of that name or, if there is none, the file. An error in the text is
 * reported with its line. */
Model *model_open(const char *name_or_path, GError **error);
