/* The disassembly of each function, beside its source. */
#pragma once

#include "reports/tables/tables.h"

SeriesBuilder tables_annotate;
