/* Writes the translation of a basic block, and maps an address in one back to the program's state.
 *
 * A translation leaves the flags, the stack and the vector registers as the original code would,
 * and pushes the original return addresses. The registers that it needs for itself are spilled to
 * the thread's context. */
#pragma once

#include "driver/engine/fast/translation/spec.h"
#include "driver/program/code.h"

/* Returns how many instructions from the start of a basic block fit in one translation. That is 0
 * if the first has to be stepped. */
uint32_t translate_length(const BasicBlock *block, bool records, bool addresses);
/* Returns whether the instruction cannot be translated, and so has to be stepped. */
bool translate_declines(const Site *site);

/* Writes a translation to `bytes`, which has room for TRANSLATION_MAX_BYTES. */
TranslationLayout translate(const TranslationSpec *spec, uint8_t *bytes);
/* Returns false if no instruction of the translation starts at `address`. */
bool translate_find_point(const TranslationSpec *spec, uint64_t address, RecoveryPoint *point);
