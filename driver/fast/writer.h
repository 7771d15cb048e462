/* The instrumentation in a copy: borrowing registers, and logging what has run. */
#pragma once

#include "driver/fast/translate.h"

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
} Writer;

/* Each does nothing if it has been done. */
void writer_borrow(Writer *writer, uint8_t which);
void writer_give_back(Writer *writer, uint8_t which);

void writer_open_record(Writer *writer, bool accesses_memory);
void writer_log_register(Writer *writer, uint8_t which);
void writer_log_registers(Writer *writer, uint32_t which);
void writer_log_address(Writer *writer, Memory memory);
/* Its last instruction makes the run count, in the ring or in a counter. */
void writer_commit(Writer *writer);

Memory memory_of_operand(const Site *site, const MemoryOperand *operand);
