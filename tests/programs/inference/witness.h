/* Prints the truth about a running program's frames and allocations, a line for each fact, with
 * tabs between its words. A place in the code is three: its file, its bias and its address. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* slot NAME ADDRESS SIZE CFA PLACE, for a variable of the caller. */
void witness_slot(const char *name, const volatile void *address, size_t size);
#define SLOT(variable) witness_slot(#variable, &(variable), sizeof(variable))
/* Off x86-64, GCC does not say where it puts an over-aligned variable. A size of 0 asks for none.
 */
#if defined __x86_64__ || defined __clang__
#define ALIGNED_SLOT SLOT
#else
#define ALIGNED_SLOT(variable) witness_slot(#variable, &(variable), 0)
#endif
/* The same for a function that the caller has just called, with no arguments on the stack. */
void witness_leaf(const char *name, const volatile void *address, size_t size, void *function);

/* block NAME TYPE FRAME_COUNT IS_STORED PLACE..., at the next allocation. A name may list several
 * with '|'. "-" is none, and a count of 0 is any. A type after '!' must not be offered. */
void witness_block(const char *name, const char *type, int frame_count);

/* Keeps the compiler from knowing what becomes of a pointer. */
void escape(const volatile void *pointer);
long many(long a, long b, long c, long d, long e, long f, ...);

#ifdef __cplusplus
}
#endif
