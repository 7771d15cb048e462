/* What the files that implement image.h share. */
#pragma once

#include "driver/program/code.h"
#include "driver/program/image/page_cache.h"
#include "driver/program/image/program_reader.h"
#include "driver/util/address_table.h"

typedef struct Image Image;

struct Image {
    ImageSource source;
    Code *code;
    const Convention *convention;
    GPtrArray *modules; /* The loaded Modules. */
    Module *anonymous;
    GHashTable *roles;        /* Function → Role bits */
    AddressTable *boundaries; /* The addresses before which basic blocks must end have a value. */
    GHashTable *unfixed;      /* The numbers of the pages whose code is no longer fixed. */
    AddressTable *sites;      /* address → Site */
    AddressTable *blocks;     /* address → BasicBlock */
    GHashTable *skipped;      /* BasicBlock → BasicBlock */
    GHashTable *idioms;       /* address → Idiom */
    /* The addresses that follow the loading of a stack pointer and then a branch. */
    GHashTable *after_loads;
    /* The addresses in exclusive sequences. They are only noted if operands are captured. */
    GHashTable *in_exclusive;
    GHashTable *descriptors; /* start → RseqDescriptor, for the sequences that code has named */
    GArray *sections;        /* The RseqSections that were found. */
    bool is_in_batch;        /* See image_batch_reads(). */
    PageCache *pages;
};

static inline const Convention *image_convention(const Image *image)
{
    return image->convention;
}

static inline size_t image_read(const Image *image, uint64_t address, void *buffer, size_t size)
{
    return image->source.read(image->source.context, address, buffer, size);
}
