/* What the files that implement image.h share. */
#pragma once

#include "driver/program/image/image.h"

struct Image {
    ImageSource source;
    Code *code;
    GPtrArray *modules; /* Module */
    Module *anonymous;
    GHashTable *roles;       /* Function → Role bits */
    GHashTable *boundaries;  /* addresses */
    GHashTable *unfixed;     /* the numbers of pages */
    GHashTable *sites;       /* address → Site */
    GHashTable *blocks;      /* address → BasicBlock */
    GHashTable *skipped;     /* BasicBlock → BasicBlock */
    GHashTable *idioms;      /* address → Idiom */
    GHashTable *after_loads; /* addresses that follow the loading of a stack pointer and a branch */
    GHashTable *descriptors; /* address → Descriptor: the sequences that code has named */
    GArray *sections;        /* RseqSection */
};

static inline const Convention *image_convention(const Image *image)
{
    return decoder_convention(code_decoder(image->code));
}

static inline size_t image_read(const Image *image, uint64_t address, void *buffer, size_t size)
{
    return image->source.read(image->source.context, address, buffer, size);
}
