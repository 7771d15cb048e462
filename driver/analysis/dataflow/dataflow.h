/* The analysis of --dataflow: what each operation is for, and the critical path. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis dataflow_analysis;
