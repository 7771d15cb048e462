/* Starts a board, and has QEMU run its processor. Each function notices if QEMU has ended. */
#pragma once

#include "driver/qemu/board/state.h"

/* This gives the target a Board as its Emulator. A failure is left in the target. */
void board_start(Target *target);

/* Executes the instruction that the Cpu stands at, with interrupts held off. `features` are those
 * that it is to show. Returns whether it may have changed the system's state, and so raised an
 * interrupt. */
bool board_step(Board *board, const Instruction *instruction, uint32_t features);
/* Returns whether the code that the Cpu stands at may run. If not, the Cpu has taken the fault. */
bool board_may_execute(Board *board, bool is_fixed);
/* Lets the board run for a millisecond while the code that the Cpu stands at waits. An interrupt
 * may leave the Cpu elsewhere. */
void board_idle(Board *board);
/* Lets the board run up to one of the target's breakpoints, or to `also` if that is not NULL. */
void board_resume(Board *board, const uint64_t *also);
/* Does the same from an instruction that waits or traps, and that may have a breakpoint itself. */
void board_run_through(Board *board, const Instruction *instruction, const uint64_t *also);
/* Returns whether the board has stopped in that time. The Cpu then has its registers. */
bool board_await(Board *board, int timeout_ms);
