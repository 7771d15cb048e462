/* Ends stepcount with a message and STATUS_FAILURE when it runs out of memory. */
#pragma once

/* Call this first in main(). When memory runs out, the processes that were started after this call
 * are killed, with their descendants. */
void out_of_memory_catch(void);
