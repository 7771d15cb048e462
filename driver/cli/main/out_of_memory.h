/* Ends stepcount with a message and STATUS_FAILURE when it runs out of memory. */
#pragma once

/* Comes first in main(). The processes that are started afterwards are killed at that end, with
 * their descendants. */
void out_of_memory_catch(void);
