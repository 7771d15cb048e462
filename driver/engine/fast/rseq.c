#include "driver/engine/fast/rseq.h"

#include <linux/rseq.h>

#include "driver/engine/fast/emit.h"
#include "driver/engine/fast/shared.h"
#include "driver/engine/fast/translate.h"
#include "driver/engine/fast/writer.h"
#include "driver/program/image/idioms.h"

static void for_each_register(Writer *writer, uint32_t which, void (*act)(Writer *, uint8_t))
{
    for (; which; which &= which - 1)
        act(writer, (uint8_t)__builtin_ctz(which));
}

static void note_arming(Writer *writer, const Site *site)
{
    writer_load_address(writer, memory_of_operand(site, &site->instruction.operands[0]));
    emit_store(&writer->out, FIELD(rseq_cs_address), writer->spare, 8);
    writer_give_back(writer, writer->spare);
}

void restart_write_opening(Writer *writer)
{
    const Recipe *recipe = writer->recipe;
    const Site *site = recipe->block->sites[0];
    Emitter *out = &writer->out;
    if (recipe->address == recipe->section.arming)
        note_arming(writer, site);
    if (!section_contains(&recipe->section, recipe->address))
        return;
    /* The kernel does not tell where it struck, so all that may be borrowed is saved first. */
    const uint32_t bases = site->instruction.relative_at ? (BIT(X86_R8) - 1) & ~BIT(X86_RSP) : 0;
    writer->restart.saved =
        (uint16_t)(BIT(X86_RCX) | BIT(writer->cursor) | BIT(writer->spare) | bases);
    for_each_register(writer, writer->restart.saved, writer_borrow);
    emit_load(out, writer->spare, FIELD(rseq_cs_address), 8);
    writer->restart.to_descriptor = emit_own_address(out, X86_RCX);
    emit_exchange(out, memory_at(writer->spare, 0), X86_RCX);
    writer->restart.start = out->address;
    const Jump was_cleared = emit_branch(out, X86_JRCXZ, 0);
    const Jump goes_on = emit_jump(out, 0);
    jump_aim(was_cleared, out->address);
    writer->restart.to_abort = emit_jump(out, 0);
    jump_aim(goes_on, out->address);
    writer->restart.end = out->address;
    for_each_register(writer, writer->restart.saved, writer_give_back);
}

void restart_write_closing(Writer *writer)
{
    const Recipe *recipe = writer->recipe;
    Emitter *out = &writer->out;
    if (!section_contains(&recipe->section, recipe->address))
        return;
    while (out->address % _Alignof(struct rseq_cs) != 0)
        emit_nop(out);
    const struct rseq_cs descriptor = {
        .start_ip = writer->restart.start,
        .post_commit_offset = writer->restart.end - writer->restart.start,
        .abort_ip = out->address + sizeof descriptor + sizeof recipe->section.signature,
    };
    jump_aim(writer->restart.to_descriptor, out->address);
    emit_copy(out, (const uint8_t *)&descriptor, sizeof descriptor);
    emit_copy(out, (const uint8_t *)&recipe->section.signature, sizeof recipe->section.signature);

    jump_aim(writer->restart.to_abort, out->address);
    writer->point = (Point){recipe->section.abort, .spilled = writer->restart.saved};
    if (recipe->logging == LOG_RECORD) {
        emit_load(out, X86_RCX, FIELD(cursor), 8);
        emit_store_constant(out, memory_at(X86_RCX, offsetof(Header, stamp)), 0);
    }
    for_each_register(writer, writer->restart.saved, writer_give_back);
    writer_exit(writer);
}

uint64_t restart_resumption(const Recipe *recipe, uint64_t address)
{
    return section_contains(&recipe->section, address) ? recipe->section.abort : address;
}
