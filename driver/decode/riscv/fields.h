/* The short names with which rules.c and mnemonics.c write the encodings in their tables. */
#pragma once

#include "driver/decode/riscv/encoding.h"

/* The masks of fields. */
#define MAJOR 0x7fU
#define RD (31U << 7)
#define FUNCT3 (7U << 12)
#define RS1 (31U << 15)
#define RS2 (31U << 20)
#define FUNCT5 (31U << 27)
#define FUNCT7 (127U << 25)
#define CONSTANT (0xfffU << 20)

/* Each of these is a mask and a match. */
#define ANY(major) MAJOR, RISCV_##major
#define BY_3(major, funct3) ZEROED(major, funct3, 0)
#define ZEROED(major, funct3, zeros) MAJOR | FUNCT3 | (zeros), RISCV_##major | (funct3) << 12
