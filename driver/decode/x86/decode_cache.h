/* Remembers recent instructions by their bytes. A large program has few distinct encodings, and
 * copying one costs a small part of decoding it.
 *
 * No encoding is the start of another, so bytes that begin with a known one are that instruction.
 * Direct jumps, calls and branches are known by their opcode alone, as nearly all their
 * displacements differ. */
#pragma once

#include <glib.h>

#include "driver/decode/instruction.h"

typedef struct X86DecodeCache X86DecodeCache;

X86DecodeCache *x86_cache_new(void);
void x86_cache_free(X86DecodeCache *cache);

/* Fills in the instruction that `bytes` start with, or returns false if it is not known. A text
 * that depends on `address` goes into `strings`. */
bool x86_cache_find(const X86DecodeCache *cache, const uint8_t *bytes, size_t size,
                    uint64_t address, GStringChunk *strings, Instruction *instruction);
/* `is_relative` says that the instruction's text depends on its address. */
void x86_cache_add(X86DecodeCache *cache, const uint8_t *bytes, const Instruction *instruction,
                   bool is_relative);
