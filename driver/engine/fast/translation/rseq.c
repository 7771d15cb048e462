#include "driver/engine/fast/translation/rseq.h"

#include <linux/rseq.h>

#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/instrumentation.h"
#include "driver/engine/fast/translation/spec.h"
#include "driver/program/image/rseq_section.h"

static void for_each_register(TranslationWriter *writer, uint32_t which,
                              void (*act)(TranslationWriter *, uint8_t))
{
    for (; which; which &= which - 1)
        act(writer, (uint8_t)__builtin_ctz(which));
}

static void note_arming(TranslationWriter *writer, const Site *site)
{
    writer_load_address(writer, memory_of_operand(site, &site->instruction.operands[0]));
    emit_store(&writer->out, FIELD(rseq_cs_address), writer->scratch, 8);
    writer_restore(writer, writer->scratch);
}

void rseq_write_prologue(TranslationWriter *writer)
{
    const TranslationSpec *spec = writer->spec;
    const Site *site = spec->block->sites[0];
    Emitter *out = &writer->out;
    if (spec->address == spec->section.arming)
        note_arming(writer, site);
    if (!section_contains(&spec->section, spec->address))
        return;
    /* The kernel does not tell at which instruction it aborted, so every register that the
     * translation may spill is saved first. */
    const uint32_t bases = site->instruction.relative_at ? (BIT(X86_R8) - 1) & ~BIT(X86_RSP) : 0;
    writer->rseq.saved =
        (uint16_t)(BIT(X86_RCX) | BIT(writer->cursor) | BIT(writer->scratch) | bases);
    for_each_register(writer, writer->rseq.saved, writer_spill);
    emit_load(out, writer->scratch, FIELD(rseq_cs_address), 8);
    writer->rseq.to_descriptor = emit_own_address(out, X86_RCX);
    emit_exchange(out, memory_at(writer->scratch, 0), X86_RCX);
    writer->rseq.start = out->address;
    const Jump was_cleared = emit_branch(out, X86_JRCXZ, 0);
    const Jump goes_on = emit_jump(out, 0);
    jump_aim(was_cleared, out->address);
    writer->rseq.to_abort = emit_jump(out, 0);
    jump_aim(goes_on, out->address);
    writer->rseq.end = out->address;
    for_each_register(writer, writer->rseq.saved, writer_restore);
}

void rseq_write_epilogue(TranslationWriter *writer)
{
    const TranslationSpec *spec = writer->spec;
    Emitter *out = &writer->out;
    if (!section_contains(&spec->section, spec->address))
        return;
    while (out->address % _Alignof(struct rseq_cs) != 0)
        emit_nop(out);
    const struct rseq_cs descriptor = {
        .start_ip = writer->rseq.start,
        .post_commit_offset = writer->rseq.end - writer->rseq.start,
        .abort_ip = out->address + sizeof descriptor + sizeof spec->section.signature,
    };
    jump_aim(writer->rseq.to_descriptor, out->address);
    emit_copy(out, (const uint8_t *)&descriptor, sizeof descriptor);
    emit_copy(out, (const uint8_t *)&spec->section.signature, sizeof spec->section.signature);

    jump_aim(writer->rseq.to_abort, out->address);
    writer->point = (RecoveryPoint){spec->section.abort, .spilled = writer->rseq.saved};
    if (spec->logging == LOG_RECORD) {
        emit_load(out, X86_RCX, FIELD(cursor), 8);
        emit_store_constant(out, memory_at(X86_RCX, offsetof(RecordHeader, stamp)), 0);
    }
    for_each_register(writer, writer->rseq.saved, writer_restore);
    writer_exit(writer);
}

uint64_t rseq_resume_address(const TranslationSpec *spec, uint64_t address)
{
    return section_contains(&spec->section, address) ? spec->section.abort : address;
}
