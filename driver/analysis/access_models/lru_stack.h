/* Finds the exact reuse distance of each access to a line, by the method of Bennett and Kruskal.
 *
 * Each line has the time of its last access, and a bitmap marks the times that are some line's
 * last. A distance is the number of marks after the line's own. A tree of counts over the bitmap
 * makes that take time in the logarithm of the line's age. */
#pragma once

#include <stdint.h>

#define LRU_FIRST_TOUCH UINT64_MAX

typedef struct LruStack LruStack;

LruStack *lru_stack_new(void);
void lru_stack_free(LruStack *stack);

/* Returns the number of other lines touched since this one last was, or LRU_FIRST_TOUCH. */
uint64_t lru_stack_touch(LruStack *stack, uint64_t line);
