/* Recognises, as blocks are decoded, the x86-64 code that does something which has no instruction
 * or symbol of its own: changing stacks, and beginning a restartable sequence. */
#pragma once

#include "driver/program/image/image.h"

typedef enum {
    IDIOM_NONE,
    IDIOM_SWITCH,     /* A function saves the stack pointer, loads another and leaves on that. */
    IDIOM_STACK_CALL, /* A call follows the loading of a stack pointer. */
    IDIOM_STACK_JUMP, /* The block ends by loading one and leaving on it, as longjmp does. */
} Idiom;

/* A restartable sequence: the kernel sends a thread to `abort` if it is preempted or signalled from
 * `start` up to `end`. Each of its instructions is a block by itself. */
typedef struct {
    uint64_t arming; /* The store that tells the kernel of it, or `start` if none was found. */
    uint64_t start, end, abort;
    uint32_t signature; /* The kernel checks that this lies before any address that it aborts to. */
} RseqSection;

/* The one that has `address` between its arming and its end, or NULL. It is valid until more code
 * is decoded. */
const RseqSection *image_section_at(const Image *image, uint64_t address);

static inline bool section_contains(const RseqSection *section, uint64_t address)
{
    return section && address >= section->start && address < section->end;
}

/* The constant that an instruction puts in a register or in memory, which may be an address; or 0.
 */
uint64_t site_constant(const Site *site);

/* The rest is for the decoding of basic blocks. */

/* What the instructions of a block have done with the stack pointer so far. */
typedef struct {
    RegisterSet copies;
    bool has_saved;  /* somewhere other than on the stack */
    bool has_loaded; /* a value that has nothing to do with the old one */
    bool has_offset; /* It added a constant to that, as a function does that has realigned its
                        frame. */
} StackUse;

/* Between the first and the last of these, each site goes to the others in turn. */
StackUse idioms_begin_block(const Image *image, uint64_t address);
void idioms_find_section(Image *image, const Site *site);
/* True if the site has to begin a block. */
bool idioms_find_stack_call(Image *image, const Site *site, const StackUse *use);
void idioms_follow_stack(const Image *image, const Site *site, StackUse *use);
void idioms_end_block(Image *image, const Site *const *sites, uint32_t length, const StackUse *use);
