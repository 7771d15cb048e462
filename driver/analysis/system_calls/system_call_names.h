/* The names of Linux's system calls on each architecture. */
#pragma once

#include <stdint.h>

/* Returns the name of a system call, or NULL if it is unknown. `arch` is spelt as in a profile. */
const char *system_call_name(const char *arch, uint32_t number);
