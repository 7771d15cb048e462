/* The analysis that counts system calls and vDSO calls by name. */
#pragma once

#include "driver/record/analysis.h"

extern const Analysis system_calls_analysis;
