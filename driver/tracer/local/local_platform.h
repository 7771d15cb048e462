/* The platform of a process on this machine, where /proc and injected system calls can be used. */
#pragma once

#include "driver/tracer/options.h"

extern const Platform local_platform;
