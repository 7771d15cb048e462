#include "driver/record/memory/extent.h"

const char *const area_names[AREA_COUNT] = {"stack", "heap", "allocator", "globals", "other"};
