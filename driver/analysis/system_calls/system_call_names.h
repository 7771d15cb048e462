#pragma once

#include <stdint.h>

/* What Linux calls it on `arch`, which is named as in a profile; NULL if that is not known. */
const char *system_call_name(const char *arch, uint32_t number);
