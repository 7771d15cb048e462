/* Turns the profile's call tree into the table from which the HTML page draws a flame graph. */
#pragma once

#include "reports/document/table.h"
#include "reports/labels/labels.h"

/* Returns a Document's `flame_graph`. It has no rows if the profile has no call tree. */
Table *flame_graph_new(const Labels *labels);
