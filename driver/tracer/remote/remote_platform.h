/* The platform of a program behind a GDB server, of which only memory and registers can be seen. */
#pragma once

#include "driver/tracer/options.h"

extern const Platform remote_platform;
/* This is the same for a program that the interpreter runs. */
extern const Platform interpreted_platform;
