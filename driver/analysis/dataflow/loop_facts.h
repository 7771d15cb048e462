/* What the roles need to know of the loops that the sources lie in. */
#pragma once

#include "reports/profile/loops/loop_nest.h"

typedef struct LoopFacts LoopFacts;

/* `rows` has the index of each of `count` sources' instruction, or PROFILE_NONE, and must outlive
 * the result. So must the nest. */
LoopFacts *loop_facts_new(const LoopNest *nest, const uint32_t *rows, uint32_t count);
void loop_facts_free(LoopFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopFacts, loop_facts_free)

/* Takes two steps of one counter. If one is a copy of the other in a loop around it, the compiler
 * has made two loops of one, and the inner one counts as a part of the outer from now on. */
void loop_facts_compare_steps(LoopFacts *facts, uint32_t source, uint32_t other);

/* Returns how often a source's instruction was counted, with its condition holding. */
uint64_t loop_facts_executions(const LoopFacts *facts, uint32_t source);

/* Returns the index of a source's function, or PROFILE_NONE. */
uint32_t loop_facts_function(const LoopFacts *facts, uint32_t source);

bool loop_facts_is_vector(const LoopFacts *facts, uint32_t source);

/* Tells whether a branch only chose a way through a loop's body, and never left the loop. */
bool loop_facts_is_choice(const LoopFacts *facts, uint32_t source);

/* Tells whether a branch is a choice that no loop's bounds explain: it went both ways and left no
 * loop, or its function has none. */
bool loop_facts_is_decision(const LoopFacts *facts, uint32_t source);

/* Returns the source of the branch that decides whether a source's instruction runs, if only one
 * way leads from that branch to it. Otherwise it returns 0. */
uint32_t loop_facts_guard(const LoopFacts *facts, uint32_t source);

/* Tells whether every way through a loop's body passes equally many of `sources` (uint32_t). */
bool loop_facts_step_evenly(const LoopFacts *facts, const GArray *sources);
