/* Keeps pages of the program's code, since reading the program's memory takes a system call. */
#pragma once

#include "driver/program/image/program_reader.h"

/* So many bytes from any address are kept together. */
enum { PAGE_CACHE_REACH = 1024 };

typedef struct PageCache PageCache;

PageCache *page_cache_new(void);
void page_cache_free(PageCache *cache);

/* Returns the bytes at `address`, which are valid until the next call. `size` is the number that
 * are wanted, at most PAGE_CACHE_REACH, and becomes the number that could be read. */
const uint8_t *page_cache_read(PageCache *cache, const ImageSource *source, uint64_t address,
                               size_t *size);
void page_cache_clear(PageCache *cache);
