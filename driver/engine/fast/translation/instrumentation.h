/* Writes the instrumentation in a translation: spilling registers, and logging what has run. */
#pragma once

#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/spec.h"

#define BIT(number) (1U << (number))
#define FIELD(name) memory_in_context(offsetof(ThreadContext, name))

typedef struct {
    Emitter out;
    const TranslationSpec *spec;
    TranslationLayout layout;
    RecoveryPoint point, found;
    bool has_found;
    uint8_t cursor, scratch; /* The registers that the instrumentation uses. */
    uint32_t words;          /* The length of the record so far. */
    uint32_t captured;       /* The captured operands that are written next begin at this word. */
    struct {
        uint16_t saved; /* These registers are in the context from `start` on. */
        uint64_t start, end;
        Jump to_descriptor, to_abort;
    } rseq; /* This is only used in a restartable sequence. */
} TranslationWriter;

/* These two save a register in the context, and load it again. Each does nothing if it is done
 * already. */
void writer_spill(TranslationWriter *writer, uint8_t which);
void writer_restore(TranslationWriter *writer, uint8_t which);

void writer_open_record(TranslationWriter *writer, bool accesses_memory);
void writer_log_register(TranslationWriter *writer, uint8_t which);
void writer_log_registers(TranslationWriter *writer, uint32_t which);
/* Leaves the address in the scratch register. */
void writer_load_address(TranslationWriter *writer, MemoryRef memory);
void writer_log_address(TranslationWriter *writer, MemoryRef memory);
void writer_log_captures(TranslationWriter *writer, const Site *site);
/* Commits the record, or adds to the counter. Only the last instruction makes that visible. */
void writer_commit(TranslationWriter *writer);

/* Restores the spilled registers, and jumps to the translation of the current point's pc. */
void writer_exit(TranslationWriter *writer);

MemoryRef memory_of_operand(const Site *site, const MemoryOperand *operand);
