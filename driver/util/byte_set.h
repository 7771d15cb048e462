/* Counts the distinct bytes among ranges of addresses. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GHashTable *lines; /* This maps each 64-byte line to a mask (uint64_t *) of its bytes. */
    uint64_t last_line, *last_mask;
    uint64_t bytes;
} ByteSet;

ByteSet byte_set_make(void);
void byte_set_clear(ByteSet *set);
void byte_set_add(ByteSet *set, uint64_t offset, uint64_t size);
