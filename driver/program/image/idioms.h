/* Recognises x86-64 code that changes stacks or begins a restartable sequence. Neither has an
 * instruction or a symbol of its own, so they are looked for as basic blocks are decoded. */
#pragma once

#include "driver/program/image/image.h"
#include "driver/program/image/rseq_section.h"

typedef enum {
    IDIOM_NONE,
    IDIOM_SWITCH,     /* A function saves the stack pointer, loads another and leaves on that. */
    IDIOM_STACK_CALL, /* A call follows the loading of a stack pointer. */
    IDIOM_STACK_JUMP, /* A basic block loads a stack pointer and jumps, as longjmp does. */
} Idiom;

/* Returns the sequence that has `address` between its arming and its end, or NULL. It is valid
 * until more code is decoded. */
const RseqSection *image_section_at(const Image *image, uint64_t address);

/* Returns the constant, perhaps an address, that an instruction puts in a register or in memory, or
 * 0. */
uint64_t site_constant(const Site *site);

/* The rest is for the decoding of basic blocks. */

/* What the instructions of a basic block have done with the stack pointer so far. */
typedef struct {
    /* The registers that hold the stack pointer, give or take a constant. */
    RegisterSet copies;
    bool has_saved;  /* It was saved somewhere other than on the stack. */
    bool has_loaded; /* It was loaded with a value that has nothing to do with the old one. */
    /* A constant was added to that value, as in a function that has realigned its frame. */
    bool has_offset;
} StackUse;

/* A basic block's decoding calls idioms_begin_block(), then the next three for each site in turn,
 * and then idioms_end_block(). */
StackUse idioms_begin_block(const Image *image, uint64_t address);
void idioms_find_section(Image *image, const Site *site);
/* Returns true if the site has to begin a basic block. */
bool idioms_find_stack_call(Image *image, const Site *site, const StackUse *use);
void idioms_follow_stack(const Image *image, const Site *site, StackUse *use);
void idioms_end_block(Image *image, const Site *const *sites, uint32_t length, const StackUse *use);
