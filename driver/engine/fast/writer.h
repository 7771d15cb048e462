/* The instrumentation in a copy: borrowing registers, and logging what has run. */
#pragma once

#include "driver/engine/fast/emit.h"
#include "driver/engine/fast/shared.h"
#include "driver/engine/fast/translate.h"

#define BIT(number) (1U << (number))
#define FIELD(name) memory_in_context(offsetof(FastContext, name))

typedef struct {
    Emitter out;
    const Recipe *recipe;
    Copy copy;
    Point point, found;
    bool has_found;
    uint8_t cursor, spare; /* borrowed */
    uint32_t words;        /* of the record, so far */
    struct {
        uint16_t saved; /* These registers are in the context from `start` on. */
        uint64_t start, end;
        Jump to_descriptor, to_abort;
    } restart; /* for a block in a restartable sequence */
} Writer;

/* Each does nothing if it has been done. */
void writer_borrow(Writer *writer, uint8_t which);
void writer_give_back(Writer *writer, uint8_t which);

void writer_open_record(Writer *writer, bool accesses_memory);
void writer_log_register(Writer *writer, uint8_t which);
void writer_log_registers(Writer *writer, uint32_t which);
/* Leaves the address in the spare register. */
void writer_load_address(Writer *writer, Memory memory);
void writer_log_address(Writer *writer, Memory memory);
/* Its last instruction makes the run count, in the ring or in a counter. */
void writer_commit(Writer *writer);

/* Gives the borrowed registers back, and jumps to the copy of the code at the point's pc. */
void writer_exit(Writer *writer);

Memory memory_of_operand(const Site *site, const MemoryOperand *operand);
