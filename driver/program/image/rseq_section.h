/* The bounds of a restartable sequence, which idioms.h finds in the program's code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A restartable sequence (see rseq(2)). The kernel sends a thread to `abort` if it is preempted or
 * signalled from `start` up to `end`. Each of its instructions is a basic block by itself. */
typedef struct {
    uint64_t arming; /* The store that tells the kernel of it, or `start` if none was found. */
    uint64_t start, end, abort;
    uint32_t signature; /* The kernel checks that this lies before any address that it aborts to. */
} RseqSection;

static inline bool section_contains(const RseqSection *section, uint64_t address)
{
    return section && address >= section->start && address < section->end;
}
