/* What the files that implement image.h share. */
#pragma once

#include "driver/program/image/image.h"

struct Image {
    Target *target;
    Code *code;
    GPtrArray *modules; /* Module */
    Module *anonymous;
    GHashTable *binaries;    /* "inode:path" → Binary, or NULL for a file that is no ELF file */
    GHashTable *roles;       /* Function → Role bits */
    GHashTable *boundaries;  /* addresses */
    GHashTable *unfixed;     /* the numbers of pages */
    GHashTable *sites;       /* address → Site */
    GHashTable *blocks;      /* address → BasicBlock */
    GHashTable *skipped;     /* BasicBlock → BasicBlock */
    GHashTable *verified;    /* the addresses of functions */
    GHashTable *idioms;      /* address → Idiom */
    GHashTable *after_loads; /* addresses that follow the loading of a stack pointer and a branch */
    GHashTable *descriptors; /* address → Descriptor: the sequences that code has named */
    GArray *sections;        /* CriticalSection */
};

static inline const Convention *image_convention(const Image *image)
{
    return decoder_convention(code_decoder(image->code));
}

void image_load(Image *image, const Module *module, GPtrArray *loaded);
void image_unload(Image *image, uint32_t index, GPtrArray *unloaded);
void image_refresh_remote(Image *image, GPtrArray *loaded, GPtrArray *unloaded);

/* Drops what was decoded in a range of addresses. */
void image_forget(Image *image, uint64_t start, uint64_t end);

/* What the instructions of a block have done with the stack pointer so far. */
typedef struct {
    RegisterSet copies;
    bool has_saved;  /* somewhere other than on the stack */
    bool has_loaded; /* a value that has nothing to do with the old one */
    bool has_offset; /* It added a constant to that, as a function does that has realigned its
                        frame. */
} StackUse;

/* idioms.c: between the first and the last of these, each site goes to the others in turn. */
StackUse idioms_begin_block(const Image *image, uint64_t address);
void idioms_find_section(Image *image, const Site *site);
/* True if the site has to begin a block. */
bool idioms_find_stack_call(Image *image, const Site *site, const StackUse *use);
void idioms_follow_stack(const Image *image, const Site *site, StackUse *use);
void idioms_end_block(Image *image, const Site *const *sites, uint32_t length, const StackUse *use);

void idioms_forget(Image *image, uint64_t start, uint64_t end);
