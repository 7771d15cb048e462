/* Names the nodes of the data path's graph, and its loops. The caller frees each string. */
#pragma once

#include "reports/labels/labels.h"
#include "reports/profile/loops/loops.h"

/* Returns "mul f32", or "load x" for an access. */
char *labels_node(const Labels *labels, const ProfileNodeKind *kind);
/* Returns the source line of the node's instruction, or else its address. */
char *labels_node_place(const Labels *labels, const ProfileNodeKind *kind);
char *labels_loop(const Labels *labels, const ProfileLoop *loop);

/* Returns a number of times in an iteration, such as "2" or "0.5". */
char *labels_times(double count);
/* Returns "2 operations", or "2 operations, 9 cycles" if those are known. */
char *labels_recurrence_length(const Recurrence *recurrence);
