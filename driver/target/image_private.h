/* What the files that implement image.h share. */
#pragma once

#include "driver/target/image.h"

struct Image {
    Target *target;
    Code *code;
    Decoder *decoder;
    GPtrArray *modules; /* Module */
    Module *anonymous;
    GHashTable *binaries;   /* "inode:path" → Binary, or NULL for a file that is no ELF file */
    GHashTable *roles;      /* Function → Role bits */
    GHashTable *boundaries; /* addresses */
    GHashTable *unfixed;    /* the numbers of pages */
    GHashTable *sites;      /* address → Site */
    GHashTable *blocks;     /* address → Block */
};

/* Drops what was decoded in a range of addresses. */
void image_forget(Image *image, uint64_t start, uint64_t end);
