/* Searches the bytes of a whole file, where decoding all of it would take too long. A search may
 * give false positives, but misses nothing. */
#pragma once

#include "driver/symbols/binary.h"

/* Returns whether the file's code may read the base of gs. */
bool scan_may_read_gs(const Binary *binary);

/* Returns the set of addresses that a pointer or a relocation in the file holds, and that lie less
 * than `reach` bytes past the start of a function. The caller frees it. */
GHashTable *scan_pointers_past_entries(Binary *binary, uint64_t reach);

/* Bytes that look like a direct jump, branch or call. */
typedef struct {
    uint64_t end, target;
} JumpCandidate;

enum { SCAN_PADDING = 16 };

/* Appends a JumpCandidate to `found` for each one with a 32-bit displacement whose opcode ends
 * after the first byte. The bytes lie at `start` in the program, and SCAN_PADDING more must be
 * readable. */
void scan_long_jumps(const uint8_t *bytes, size_t size, uint64_t start, GArray *found);
