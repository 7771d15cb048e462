/* Builds what the HTML page shows of each function, at that function's own URL. */
#pragma once

#include "reports/document/document.h"
#include "reports/labels/labels.h"

/* Returns a Document's `views`, which borrow the disassembly from `tables`. A report that has no
 * disassembly gets no views, because they would show source lines that were not asked for. If `top`
 * is not 0, only the functions whose disassembly is shown get one. `needs_met` is as in a Table. */
GPtrArray *function_views_new(const Labels *labels, const GPtrArray *tables, uint64_t top,
                              uint64_t needs_met);
