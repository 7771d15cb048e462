/* The chain of source functions at an instruction, inlined ones included. This opens DWARF. */
#pragma once

#include "driver/symbols/binary.h"

/* Writes the innermost inlined function first, and the function that holds the code last. Returns
 * the number of frames written. Without debug information, that is one frame from the symbols. */
size_t binary_frames_at(Binary *binary, uint64_t address, SourceFrame *frames, size_t capacity);

/* Returns what reports call the function that holds the code at `address`: its symbol's name if it
 * has one, or else the name in DWARF. Returns NULL if no function is known there. */
const char *binary_function_name_at(Binary *binary, uint64_t address);
