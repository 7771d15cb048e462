#include "driver/engine/fast/translation/instrumentation.h"

#include "driver/engine/fast/memory/record.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/spec.h"

enum { PREFETCHED_BYTES = 1024 };

void writer_spill(TranslationWriter *writer, uint8_t which)
{
    if (!(writer->point.spilled & BIT(which)))
        emit_store(&writer->out, memory_in_context(which * sizeof(uint64_t)), which, 8);
    writer->point.spilled |= BIT(which);
}

void writer_restore(TranslationWriter *writer, uint8_t which)
{
    if (writer->point.spilled & BIT(which))
        emit_load(&writer->out, which, memory_in_context(which * sizeof(uint64_t)), 8);
    writer->point.spilled &= ~BIT(which);
}

void writer_open_record(TranslationWriter *writer, bool accesses_memory)
{
    writer_spill(writer, writer->cursor);
    emit_load(&writer->out, writer->cursor, FIELD(cursor), 8);
    writer->words = 1;
    writer->captured = record_first_captured(writer->spec->block, writer->spec->addresses);
    if (accesses_memory) /* The ring's cache lines are in the reading core's cache. */
        emit_prefetch_to_write(&writer->out, memory_at(writer->cursor, PREFETCHED_BYTES));
    if (!accesses_memory || !writer->spec->is_stamped)
        return;
    writer_spill(writer, writer->scratch);
    emit_load(&writer->out, writer->scratch,
              memory_at(REGISTER_PC, ARENA_SHARED + offsetof(SharedState, epoch)), 4);
    emit_store(&writer->out, memory_at(writer->cursor, offsetof(RecordHeader, stamp)),
               writer->scratch, 4);
}

void writer_log_register(TranslationWriter *writer, uint8_t which)
{
    emit_store(&writer->out, memory_at(writer->cursor, 8 * (int64_t)writer->words++), which, 8);
}

MemoryRef memory_of_operand(const Site *site, const MemoryOperand *operand)
{
    const uint64_t origin = operand->base == REGISTER_PC ? site_next(site) : 0;
    return (MemoryRef){operand->base, operand->index, operand->scale, operand->segment,
                       (int64_t)(origin + (uint64_t)operand->displacement)};
}

void writer_load_address(TranslationWriter *writer, MemoryRef memory)
{
    Emitter *out = &writer->out;
    const uint8_t scratch = writer->scratch;
    const bool is_plain = memory.index == REGISTER_NONE && memory.segment == REGISTER_NONE;
    writer_spill(writer, scratch);
    if (is_plain && memory.base > X86_R15) {
        emit_constant(out, scratch, (uint64_t)memory.displacement);
    } else if (memory.segment == REGISTER_NONE) {
        emit_address(out, scratch, memory, 8);
    } else {
        emit_load(out, scratch, memory.segment == X86_FS_BASE ? FIELD(fs_base) : FIELD(program_gs),
                  8);
        if (memory.base != REGISTER_NONE)
            emit_address(out, scratch, (MemoryRef){memory.base, scratch, 1, REGISTER_NONE}, 8);
        memory.base = scratch;
        memory.segment = REGISTER_NONE;
        emit_address(out, scratch, memory, 8);
    }
}

void writer_log_address(TranslationWriter *writer, MemoryRef memory)
{
    const bool is_register = memory.base <= X86_R15 && memory.index == REGISTER_NONE &&
                             memory.segment == REGISTER_NONE && memory.displacement == 0;
    if (!is_register)
        writer_load_address(writer, memory);
    writer_log_register(writer, is_register ? memory.base : writer->scratch);
}

void writer_log_registers(TranslationWriter *writer, uint32_t which)
{
    for (; which; which &= which - 1)
        writer_log_register(writer, (uint8_t)__builtin_ctz(which));
}

static MemoryRef captured_word(const TranslationWriter *writer, uint32_t word)
{
    return memory_at(writer->cursor, 8 * (int64_t)(writer->captured + word));
}

static void log_memory(TranslationWriter *writer, const Site *site, const CapturedPart *part)
{
    const MemoryRef memory = memory_of_operand(site, &site->instruction.operands[part->number]);
    for (uint32_t at = 0; at < part->slice.size; at += sizeof(uint64_t)) {
        writer_load_address(writer, memory);
        writer->point.kind = POINT_CAPTURE;
        emit_load(&writer->out, writer->scratch, memory_at(writer->scratch, at),
                  MIN(part->slice.size, sizeof(uint64_t)));
        writer->point.kind = POINT_PLAIN;
        emit_store(&writer->out, captured_word(writer, part->word + at / 8), writer->scratch, 8);
    }
}

static void log_wide(TranslationWriter *writer, const CapturedPart *part)
{
    const MemoryRef to = captured_word(writer, part->word);
    emit_wide_store(&writer->out, &part->wide, to.base, (int32_t)to.displacement);
}

void writer_log_captures(TranslationWriter *writer, const Site *site)
{
    const CapturePlan *plan = site->captures;
    for (const CapturedPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        if (part->source == SOURCE_GENERAL)
            emit_store(&writer->out, captured_word(writer, part->word), part->number, 8);
        else if (part->source == SOURCE_WIDE)
            log_wide(writer, part);
        else if (part->source == SOURCE_FLOAT_CONTROL)
            emit_store_mxcsr(&writer->out, captured_word(writer, part->word));
        else
            log_memory(writer, site, part);
    }
    if (plan->has_condition)
        emit_store_condition(&writer->out, captured_word(writer, plan->word_count - 1U),
                             x86_move_condition(&site->instruction));
    writer->captured += plan->word_count;
}

void writer_commit(TranslationWriter *writer)
{
    const TranslationSpec *spec = writer->spec;
    Emitter *out = &writer->out;
    const uint8_t cursor = writer->cursor;
    const bool taken = writer->point.taken;
    const MemoryRef counter =
        memory_in_context(CONTEXT_COUNTERS + (spec->counter + taken) * sizeof(uint64_t));
    if (spec->logging == LOG_RECORD) {
        const uint32_t tag = record_tag(spec->block, spec->addresses, taken);
        const int64_t size = (int64_t)((tag & RECORD_WORDS) * sizeof(uint64_t));
        emit_store_constant(out, memory_at(cursor, offsetof(RecordHeader, tag)), tag);
        emit_store_constant(out, memory_at(cursor, size + (int64_t)offsetof(RecordHeader, stamp)),
                            0);
        emit_address(out, cursor, memory_at(cursor, size), 8);
        emit_store(out, FIELD(cursor), cursor, 8);
    } else if (spec->logging == LOG_COUNTER && spec->dead_flags >> taken & 1) {
        emit_increment(out, counter);
    } else if (spec->logging == LOG_COUNTER) {
        writer_spill(writer, cursor);
        emit_load(out, cursor, counter, 8);
        emit_address(out, cursor, memory_at(cursor, 1), 8);
        emit_store(out, counter, cursor, 8);
    }
    writer->point.done = 0;
    writer->point.kind = POINT_PLAIN;
}

void writer_exit(TranslationWriter *writer)
{
    Emitter *out = &writer->out;
    writer_restore(writer, writer->cursor);
    writer_restore(writer, writer->scratch);
    while ((out->address + 1) / CACHE_LINE != (out->address + JUMP_SIZE - 1) / CACHE_LINE)
        emit_nop(out);
    writer->layout.exits[writer->layout.exit_count++] =
        (TranslationExit){writer->point.pc, emit_jump(out, 0)};
}
