/* The code that the program has loaded now: which module is where, and what instruction. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/gdb/host_facts.h"
#include "driver/gdb/target.h"
#include "driver/program/event.h"
#include "driver/symbols/dwarf/unwind_rule.h"

typedef struct Image Image;

Image *image_new(Target *target, Code *code);
void image_free(Image *image);

/* Looks at what the process of `thread` has loaded, and appends the Modules that came and went. The
 * user's come before the system's, and the executable is first of all. */
void image_refresh(Image *image, uint32_t thread, GPtrArray *loaded, GPtrArray *unloaded);
/* After an exec: appends all Modules to `unloaded`. */
void image_clear(Image *image, GPtrArray *unloaded);

const GPtrArray *image_modules(const Image *image);
/* Code from no file belongs to a module without a binary. */
Module *image_module_at(const Image *image, uint64_t address);
/* Whether it is code from a file that the program cannot write to. */
bool image_is_fixed(const Image *image, uint64_t address);
/* The program is making a range writable. False if no such code is in it. */
bool image_unfix(Image *image, uint64_t start, uint64_t end);
bool image_is_system_path(const char *path);

/* Unused bytes after the end of some module's code, or 0. */
uint64_t image_spare_code(const Image *image, uint64_t size);

void image_add_role(Image *image, const Module *module, const Function *function, Role role);
/* Makes every block end before `address`. */
void image_add_boundary(Image *image, uint64_t address);

/* The longest block that starts at `address`, as the memory is now; NULL if it cannot be read. Each
 * instruction is decoded once. */
const BasicBlock *image_block_in(Image *image, uint64_t address, DecodeMode mode);
static inline const BasicBlock *image_block(Image *image, uint64_t address)
{
    return image_block_in(image, address, 0);
}
/* The mode that the instruction there was decoded in, if it has been. */
bool image_recalls_mode(const Image *image, uint64_t address, DecodeMode *mode);
/* What a block of one predicated instruction is when its condition fails. */
const BasicBlock *image_skipped(Image *image, const BasicBlock *block);
/* Fails the target if the user's server has other code in that function than the file. */
bool image_verify(Image *image, uint64_t address);

typedef enum {
    IDIOM_NONE,
    IDIOM_SWITCH,     /* A function saves the stack pointer, loads another and leaves on that. */
    IDIOM_STACK_CALL, /* A call follows the loading of a stack pointer. */
    IDIOM_STACK_JUMP, /* The block ends by loading one and leaving on it, as longjmp does. */
} Idiom;

Idiom image_idiom_at(Image *image, uint64_t address);

/* A restartable sequence: the kernel sends a thread to `abort` if it is preempted or signalled from
 * `start` up to `end`. Each of its instructions is a block by itself. */
typedef struct {
    uint64_t arming; /* The store that tells the kernel of it, or `start` if none was found. */
    uint64_t start, end, abort;
    uint32_t signature; /* The kernel checks that this lies before any address that it aborts to. */
} CriticalSection;

/* The one that has `address` between its arming and its end, or NULL. It is valid until more code
 * is decoded. */
const CriticalSection *image_section_at(const Image *image, uint64_t address);

static inline bool section_contains(const CriticalSection *section, uint64_t address)
{
    return section && address >= section->start && address < section->end;
}

/* The constant that an instruction puts in a register or in memory, which may be an address; or 0.
 */
uint64_t site_constant(const Site *site);

/* The rule for unwinding from the call that returns to `address`. */
UnwindRule image_unwind_rule(Image *image, uint64_t address);

/* Reads as many bytes as a pointer has. */
bool image_read_word(Image *image, uint64_t address, uint64_t *word);

/* Fills in the return addresses on the stack of a thread that has just entered a function. */
Callers image_backtrace(Image *image, const Registers *registers, uint64_t return_address);
RegisterSet image_backtrace_needs(const Image *image);

/* "kernel (app.c:12)", or as much of that as is known. The caller frees it. */
char *image_describe(const Image *image, uint64_t address);
