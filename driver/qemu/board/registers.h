/* Moves registers between a Board's Cpu and QEMU. */
#pragma once

#include "driver/qemu/board/state.h"

VectorFile board_find_vectors(const GdbServer *server, Isa isa);
/* Sends the registers that the interpreter has changed. */
void board_send_registers(Board *board);
/* These return false if QEMU has gone. */
bool board_fetch_core(Board *board);
bool board_fetch_vectors(Board *board);
