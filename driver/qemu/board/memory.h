/* Finds which of a board's addresses are plain memory, which the interpreter may access itself. */
#pragma once

#include "driver/qemu/board/state.h"

MemorySource board_memory_source(Board *board);
/* Reads the map of the address space. Returns false if QEMU lists no memory. */
bool board_memory_survey(Board *board);
/* Call this when the firmware may have changed how memory is protected or translated. */
void board_memory_reconsider(Board *board);
/* Notes that QEMU has made an access that the interpreter refused. Returns true if it may have been
 * a store to a device. */
bool board_memory_note_access(Board *board, const RefusedAccess *access, bool writes);
