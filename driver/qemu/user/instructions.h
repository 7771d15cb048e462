/* Has QEMU execute what the interpreter has declined. Where these return false, the thread has not
 * moved: it has a signal, or the program has ended or failed. */
#pragma once

#include "driver/qemu/user/state.h"

/* Returns whether the instruction does the same at any address, and leads to the one after it. */
bool user_is_movable(const Instruction *instruction);
/* Executes the instruction that the thread stands at, and leaves its location alone. One that is
 * not movable can only be made to raise its fault. */
bool user_execute(UserProcess *process, GuestThread *thread, const Instruction *instruction);
/* Lets the thread go to its location, which has no code of the program's. It faults there, or
 * returns from one of the helpers that Arm's kernel provides. */
bool user_execute_elsewhere(UserProcess *process, GuestThread *thread);
