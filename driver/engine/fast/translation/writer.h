/* The instrumentation in a copy: borrowing registers, and logging what has run. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/translate.h"

#define BIT(number) (1U << (number))
#define FIELD(name) memory_in_context(offsetof(ThreadContext, name))

typedef struct {
    Emitter out;
    const TranslationSpec *spec;
    TranslationLayout layout;
    RecoveryPoint point, found;
    bool has_found;
    uint8_t cursor, scratch; /* borrowed */
    uint32_t words;          /* of the record, so far */
    struct {
        uint16_t saved; /* These registers are in the context from `start` on. */
        uint64_t start, end;
        Jump to_descriptor, to_abort;
    } rseq; /* for a block in a restartable sequence */
} TranslationWriter;

/* Each does nothing if it has been done. */
void writer_spill(TranslationWriter *writer, uint8_t which);
void writer_restore(TranslationWriter *writer, uint8_t which);

void writer_open_record(TranslationWriter *writer, bool accesses_memory);
void writer_log_register(TranslationWriter *writer, uint8_t which);
void writer_log_registers(TranslationWriter *writer, uint32_t which);
/* Leaves the address in the spare register. */
void writer_load_address(TranslationWriter *writer, MemoryRef memory);
void writer_log_address(TranslationWriter *writer, MemoryRef memory);
/* Its last instruction makes the run count, in the ring or in a counter. */
void writer_commit(TranslationWriter *writer);

/* Gives the borrowed registers back, and jumps to the copy of the code at the point's pc. */
void writer_exit(TranslationWriter *writer);

MemoryRef memory_of_operand(const Site *site, const MemoryOperand *operand);
