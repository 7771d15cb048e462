/* Reads and writes a stopped thread's registers. GDB takes a tenth of a step's time for each one,
 * so only those asked for are read, and only once in a stop. */
#pragma once

#include "driver/decode/x86/x86.h"
#include "driver/gdb/target.h"

/* These registers are numbered after those that instructions name. */
enum {
    TARGET_PC = REGISTER_COUNT - 2,
    TARGET_HOST_REGISTER, /* See linux/host.h. */
    TARGET_ORIG_RAX = TARGET_HOST_REGISTER,
};
#define GENERAL_REGISTERS (REGISTER_BIT(TARGET_PC + 1) - 1)

/* Asks GDB for its numbers of the registers. `host_register` is the name of TARGET_HOST_REGISTER,
 * or NULL if there is none. */
bool target_learn_registers(Target *target, const char *host_register);

uint64_t target_pc(Target *target, uint32_t thread);
/* Returns the thread's registers, with at least `wanted` filled in, or NULL on failure. They are
 * valid until the thread moves. */
const Registers *target_registers(Target *target, uint32_t thread, RegisterSet wanted);
/* Asks GDB for the first `wide->bytes` of a register, numbered as in the register file of
 * micro_operation.h. Those that the processor lacks are left as they are. */
bool target_wide_register(Target *target, uint32_t thread, const WideRegister *wide,
                          uint8_t *bytes);
/* Asks GDB for a register of up to 32 bits. It is 0 if the target has none of that name. */
bool target_named_register(Target *target, uint32_t thread, const char *name, uint64_t *value);
bool target_set_registers(Target *target, uint32_t thread, RegisterSet which,
                          const Registers *values);
bool target_set_register(Target *target, uint32_t thread, uint32_t number, uint64_t value);
