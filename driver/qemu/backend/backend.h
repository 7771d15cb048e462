/* The backend for a program that the interpreter runs. Its engine moves the threads, so a Target's
 * calls that resume one do nothing. */
#pragma once

#include "driver/gdb/backend.h"

extern const Backend interpreted_backend;
