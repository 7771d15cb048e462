/* A translation is laid out as
 *
 *   pad     where indirect jumps land; it checks that the jump was meant for this address
 *   entry   where direct jumps land; it calls the runtime if there is a hook
 *   body    makes room in the ring, checks the original code if that can change, runs the
 *           instructions, logs them, and leaves
 *
 * Recovery points are not stored. To find one, the translation is written again, and the writer's
 * `point` is taken as it reaches the address in question. So `point` must be brought up to date
 * after every instruction that changes what it says. */
#include "driver/engine/fast/translation/translate.h"

#include <string.h>

#include "driver/engine/fast/memory/record.h"
#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/emit.h"
#include "driver/engine/fast/translation/instrumentation.h"
#include "driver/engine/fast/translation/rseq.h"
#include "driver/program/operand_values.h"

/* Jumps, calls and returns need rax and rcx for themselves, once the record is committed. */
#define SCRATCH_REGISTERS (0xffffU & ~(BIT(X86_RAX) | BIT(X86_RCX) | BIT(X86_RSP)))

static uint32_t registers_of(const Instruction *instruction)
{
    return instruction->flow == FLOW_SYSCALL
               ? 0
               : (uint16_t)(instruction->reads | instruction->writes | instruction->needs);
}

static bool uses_gs(const Instruction *instruction)
{
    return instruction->reads & REGISTER_BIT(X86_GS_BASE);
}

bool translate_declines(const Site *site)
{
    const Instruction *instruction = &site->instruction;
    const Flow flow = instruction->flow;
    if (flow == FLOW_SYSCALL)
        return false;
    const RegisterSet bases = REGISTER_BIT(X86_FS_BASE) | REGISTER_BIT(X86_GS_BASE);
    return flow == FLOW_TRAP || instruction->writes & bases ||
           (uses_gs(instruction) && (flow != FLOW_NEXT || record_is_raw(instruction, true))) ||
           (flow != FLOW_NEXT && record_is_raw(instruction, true)) ||
           (site->roles & ROLE_SWITCH &&
            (flow == FLOW_RETURN || (flow == FLOW_JUMP && instruction->indirect)));
}

static bool can_capture_raw(const Site *site)
{
    return !site->captures ||
           (!site->captures->has_memory &&
            record_raw_layout(&site->instruction).end + site->captures->word_count <=
                RECORD_MAX_WORDS);
}

uint32_t translate_length(const BasicBlock *block, bool records, bool addresses)
{
    uint32_t used = 0;
    uint32_t words = 2; /* The header and the stack pointer take one each. */
    for (uint32_t i = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        if (translate_declines(block->sites[i]))
            return i;
        if (!records)
            continue;
        if (record_is_raw(instruction, addresses))
            return MAX(i, can_capture_raw(block->sites[i]));
        used |= registers_of(instruction);
        words +=
            instruction_value_count(instruction, addresses) + site_captured_count(block->sites[i]);
        if (words > RECORD_MAX_WORDS || __builtin_popcount(SCRATCH_REGISTERS & ~used) < 2)
            return i;
    }
    return block->length;
}

static void call_runtime(TranslationWriter *writer, uint32_t reason)
{
    writer_spill(writer, X86_RAX);
    writer_spill(writer, X86_RCX);
    if (!writer->point.pc_in_rax)
        emit_constant(&writer->out, X86_RAX, writer->point.pc);
    emit_constant(&writer->out, X86_RCX, reason);
    emit_jump(&writer->out, runtime_address(runtime_enter));
}

static void write_pad(TranslationWriter *writer)
{
    Emitter *out = &writer->out;
    const uint64_t address = writer->spec->address;
    writer->layout.pad = out->address;
    writer->point = (RecoveryPoint){address, true, BIT(X86_RAX) | BIT(X86_RCX)};
    emit_constant(out, X86_RCX, -address);
    emit_address(out, X86_RCX, (MemoryRef){X86_RCX, X86_RAX, 1, REGISTER_NONE}, 8);
    const Jump matches = emit_branch(out, X86_JRCXZ, 0);
    emit_jump(out, runtime_address(runtime_miss));
    jump_aim(matches, out->address);
    writer->point.pc_in_rax = false;
    writer_restore(writer, X86_RAX);
    writer_restore(writer, X86_RCX);
    writer->layout.entry = out->address;
}

/* Writes what comes before the basic block's own code. The stub for a full segment has to be within
 * a short branch of the body. */
static void write_prologue(TranslationWriter *writer)
{
    static const uint32_t reasons[] = {[PROLOGUE_HOOK] = REASON_HOOK,
                                       [PROLOGUE_SYSTEM_CALL] = REASON_SYSTEM_CALL,
                                       [PROLOGUE_SECTION] = REASON_SECTION};
    const TranslationSpec *spec = writer->spec;
    Emitter *out = &writer->out;
    if (spec->prologue != PROLOGUE_NONE)
        write_pad(writer);
    if (spec->prologue == PROLOGUE_TRAP)
        emit_trap(out);
    else if (spec->prologue != PROLOGUE_NONE)
        call_runtime(writer, reasons[spec->prologue]);
    const uint64_t full = out->address;
    writer->point =
        (RecoveryPoint){rseq_resume_address(spec, spec->address), .spilled = BIT(X86_RCX)};
    if (spec->logging == LOG_RECORD)
        call_runtime(writer, REASON_FULL);
    if (spec->prologue == PROLOGUE_NONE)
        write_pad(writer);

    writer->layout.body = out->address;
    writer->point = (RecoveryPoint){spec->address};
    if (spec->logging == LOG_RECORD) {
        writer_spill(writer, X86_RCX);
        emit_load(out, X86_RCX, memory_in_context(offsetof(ThreadContext, cursor) + 1), 1);
        emit_branch(out, X86_JRCXZ, full);
        if (writer->cursor != X86_RCX)
            writer_restore(writer, X86_RCX);
    }
}

static void trap_unless_zero(TranslationWriter *writer, uint32_t kind)
{
    const Jump is_zero = emit_branch(&writer->out, X86_JRCXZ, 0);
    writer->point.kind = kind;
    emit_trap(&writer->out);
    writer->point.kind = POINT_PLAIN;
    jump_aim(is_zero, writer->out.address);
}

static void guard_site(TranslationWriter *writer, const Site *site, uint32_t first)
{
    const Instruction *instruction = &site->instruction;
    const int64_t offset = (int64_t)(site->address - writer->spec->address);
    for (uint32_t at = first, size = 0; at < instruction->length; at += size) {
        uint32_t expected = 0;
        /* Loads are aligned, since the program may have turned alignment checks on. */
        const bool is_aligned = (site->address + at) % sizeof expected == 0;
        size = is_aligned && at + sizeof expected <= instruction->length ? sizeof expected : 1;
        memcpy(&expected, instruction->bytes + at, size);
        emit_load(&writer->out, X86_RCX, memory_at(X86_RAX, offset + at), size);
        emit_address(&writer->out, X86_RCX, memory_at(X86_RCX, (int32_t)-expected), 4);
        trap_unless_zero(writer, POINT_STALE);
    }
}

static void write_guard(TranslationWriter *writer)
{
    const TranslationSpec *spec = writer->spec;
    writer_spill(writer, X86_RAX);
    writer_spill(writer, X86_RCX);
    emit_constant(&writer->out, X86_RAX, spec->address);
    for (uint32_t i = 0; i < spec->block->length; i++)
        guard_site(writer, spec->block->sites[i], spec->breakpoints >> i & 1);
    writer_restore(writer, X86_RAX);
    writer_restore(writer, X86_RCX);
}

static void complete(TranslationWriter *writer, uint64_t pc, bool taken)
{
    writer->point.done++;
    writer->point.pc = pc;
    writer->point.taken = taken;
}

/* Spills and returns the highest register below `limit` that is not in use. */
static uint8_t spill_unused(TranslationWriter *writer, const Instruction *instruction,
                            uint8_t limit)
{
    const uint32_t taken = registers_of(instruction) | writer->point.spilled | BIT(X86_RSP);
    const uint8_t unused = (uint8_t)(31 - __builtin_clz(~taken & (BIT(limit) - 1)));
    writer_spill(writer, unused);
    return unused;
}

/* Gives gs the program's own base. Returns the register that holds the context's address
 * meanwhile. */
static uint8_t load_program_gs(TranslationWriter *writer, const Instruction *instruction)
{
    const uint8_t context = spill_unused(writer, instruction, X86_R15 + 1);
    const uint8_t base = spill_unused(writer, instruction, X86_R15 + 1);
    emit_load(&writer->out, context, FIELD(self), 8);
    emit_load(&writer->out, base, FIELD(program_gs), 8);
    emit_set_gs(&writer->out, base);
    emit_load(&writer->out, base, memory_at(context, 8 * (int64_t)base), 8);
    writer->point.spilled &= ~BIT(base);
    return context;
}

static void write_plain(TranslationWriter *writer, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    /* A relative operand may be over 2 GB from the translation, so it gets a base register. */
    const uint8_t base =
        instruction->relative_at ? spill_unused(writer, instruction, X86_R8) : REGISTER_NONE;
    const uint8_t context =
        uses_gs(instruction) ? load_program_gs(writer, instruction) : REGISTER_NONE;
    if (base == REGISTER_NONE) {
        emit_copy(&writer->out, instruction->bytes, instruction->length);
    } else {
        emit_constant(&writer->out, base, relative_operand(instruction, site->address));
        emit_rebased(&writer->out, instruction, base);
    }
    writer->rseq.end = writer->out.address;
    complete(writer, site_next(site), false);
    if (context != REGISTER_NONE) {
        emit_set_gs(&writer->out, context);
        writer_restore(writer, context);
    }
    if (base != REGISTER_NONE)
        writer_restore(writer, base);
}

static void write_raw(TranslationWriter *writer, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    const RawLayout layout = record_raw_layout(instruction);
    writer_log_registers(writer, layout.registers);
    if (instruction->mask.kind != WIDE_NONE)
        emit_wide_store(&writer->out, &instruction->mask, writer->cursor, 8 * (int32_t)layout.mask);
    if (instruction->gather_index.kind != WIDE_NONE)
        emit_wide_store(&writer->out, &instruction->gather_index, writer->cursor,
                        8 * (int32_t)layout.gather_index);
    if (instruction->shape == SHAPE_REPEATED || instruction->shape == SHAPE_GATHER)
        writer->point.kind = POINT_MIDWAY;
    write_plain(writer, site);
    writer->point.kind = POINT_PLAIN;
    writer->words = layout.after;
    if (instruction->shape == SHAPE_REPEATED)
        writer_log_registers(writer, layout.registers);
}

static void write_system_call(TranslationWriter *writer, const Site *site)
{
    Emitter *out = &writer->out;
    emit_store(out, FIELD(system_call), X86_RAX, 8);
    emit_copy(out, site->instruction.bytes, site->instruction.length);
    writer->point.pc = site_next(site);
    writer->point.kind = POINT_SYSTEM_CALL;
    emit_constant(out, X86_RCX, site_next(site));
    if (writer->spec->logging == LOG_RECORD) {
        writer_open_record(writer, false);
        writer_spill(writer, writer->scratch);
        emit_load(out, writer->scratch, FIELD(system_call), 8);
        writer_log_register(writer, writer->scratch);
    }
}

static void write_branch_exit(TranslationWriter *writer, const Site *site,
                              const RecoveryPoint *before, bool taken)
{
    writer->point = *before;
    complete(writer, taken ? site_target(site) : site_next(site), taken);
    writer_commit(writer);
    writer_exit(writer);
}

/* The likelier exit comes first: taken for a backward branch, and not taken for a forward one. */
static void write_branch(TranslationWriter *writer, const Site *site)
{
    Emitter *out = &writer->out;
    const uint8_t opcode = x86_branch_opcode(&site->instruction);
    const bool inverts = opcode < X86_LOOPNE && site->instruction.target <= 0;
    const RecoveryPoint before = writer->point;
    const Jump other = opcode < X86_LOOPNE ? emit_branch(out, opcode ^ inverts, 0)
                                           : emit_short_copy(out, &site->instruction);
    write_branch_exit(writer, site, &before, inverts);
    jump_aim(other, out->address);
    write_branch_exit(writer, site, &before, !inverts);
}

static void load_target(TranslationWriter *writer, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    const MemoryOperand *operand = instruction->operands;
    const MemoryOperand *end = operand + instruction->operand_count;
    while (operand < end && !operand->reads)
        operand++;
    writer_spill(writer, X86_RAX);
    if (operand == end) {
        emit_move(&writer->out, X86_RAX, indirect_register(instruction));
        return;
    }
    MemoryRef memory = memory_of_operand(site, operand);
    if (memory.base == REGISTER_PC) {
        emit_constant(&writer->out, X86_RAX, (uint64_t)memory.displacement);
        memory = memory_at(X86_RAX, 0);
    }
    emit_load(&writer->out, X86_RAX, memory, 8);
}

/* Writes a branch that is taken if rsp plus a field of the context is not negative, or with
 * `inverts` if it is negative. */
static Jump test_stack_pointer(Emitter *out, MemoryRef field, bool inverts)
{
    emit_load(out, X86_RCX, field, 8);
    emit_address(out, X86_RCX, (MemoryRef){X86_RSP, X86_RCX, 1, REGISTER_NONE}, 8);
    if (inverts)
        emit_invert(out, X86_RCX);
    emit_top_byte(out, X86_RCX);
    return emit_branch(out, X86_JRCXZ, 0);
}

static void write_look_up(TranslationWriter *writer)
{
    Emitter *out = &writer->out;
    if (writer->cursor != X86_RCX)
        writer_restore(writer, writer->cursor);
    writer_restore(writer, writer->scratch);
    writer_spill(writer, X86_RCX);
    Jump leaves[2] = {0};
    if (writer->point.may_leave) {
        leaves[0] = test_stack_pointer(out, FIELD(not_sp), false);
        leaves[1] = test_stack_pointer(out, FIELD(minus_low), true);
    }
    const uint64_t table = ARENA_SHARED + offsetof(SharedState, jump_tables) +
                           writer->spec->mode * sizeof(uint64_t[JUMP_TABLE_SIZE]);
    emit_constant(out, X86_RCX, table / 8);
    emit_move_low_word(out, X86_RCX, X86_RAX);
    emit_jump_through(out, (MemoryRef){REGISTER_NONE, X86_RCX, 8, REGISTER_NONE});
    if (writer->point.may_leave) {
        jump_aim(leaves[0], out->address);
        jump_aim(leaves[1], out->address);
        emit_jump(out, runtime_address(runtime_leave));
    }
}

/* Translates a jump, call or return. Whatever can fault comes first, while nothing has changed. */
static void write_transfer(TranslationWriter *writer, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    Emitter *out = &writer->out;
    const bool is_call = instruction->flow == FLOW_CALL;
    const bool is_return = instruction->flow == FLOW_RETURN;
    const bool is_indirect = instruction->indirect || is_return;
    const int32_t shift = is_call ? -8 : is_return ? (int32_t)return_pops(instruction) : 0;
    if (writer->spec->logging == LOG_RECORD && writer->spec->block->has_sp)
        writer_log_address(writer, memory_at(X86_RSP, shift));
    if (is_indirect)
        load_target(writer, site);
    const bool pushes = is_call && site_next(site) <= INT32_MAX;
    if (pushes) {
        emit_push_constant(out, (int32_t)site_next(site));
    } else if (is_call) {
        writer_spill(writer, writer->scratch);
        emit_constant(out, writer->scratch, site_next(site));
        emit_store(out, memory_at(X86_RSP, shift), writer->scratch, 8);
    }
    complete(writer, site_target(site), false);
    writer->point.pc_in_rax = is_indirect;
    writer->point.may_leave = is_indirect && !is_call;
    writer->point.sp_shift = pushes ? 0 : shift;
    if (writer->point.sp_shift)
        emit_address(out, X86_RSP, memory_at(X86_RSP, shift), 8);
    writer->point.sp_shift = 0;
    writer_commit(writer);
    if (is_indirect)
        write_look_up(writer);
    else
        writer_exit(writer);
}

static void write_site(TranslationWriter *writer, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    const bool records = writer->spec->logging == LOG_RECORD;
    const bool is_raw = records && record_is_raw(instruction, writer->spec->addresses);
    if (records && !is_raw && writer->spec->addresses)
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            writer_log_address(writer, memory_of_operand(site, &instruction->operands[i]));
    if (records && site->captures)
        writer_log_captures(writer, site);
    if (is_raw)
        write_raw(writer, site);
    else if (instruction->flow == FLOW_NEXT)
        write_plain(writer, site);
    else if (instruction->flow == FLOW_SYSCALL)
        write_system_call(writer, site);
    else if (instruction->flow == FLOW_BRANCH)
        write_branch(writer, site);
    else
        write_transfer(writer, site);
}

/* Chooses the cursor and scratch registers. A record needs them all through the basic block.
 * Other logging needs them only for a moment, but is quicker with ones that the basic block
 * leaves alone. */
static void choose_registers(TranslationWriter *writer)
{
    const BasicBlock *block = writer->spec->block;
    uint32_t used = 0;
    for (uint32_t i = 0; i < block->length; i++)
        used |= registers_of(&block->sites[i]->instruction);
    uint32_t free = SCRATCH_REGISTERS & ~used;
    if (__builtin_popcount(free) < 2)
        free = SCRATCH_REGISTERS;
    /* The test for room in the ring has spilled rcx already. */
    const bool keeps_rcx = writer->spec->logging == LOG_RECORD && !(used & BIT(X86_RCX)) &&
                           !writer->spec->section.arming &&
                           block_last(block)->instruction.flow != FLOW_SYSCALL;
    /* The search for an unknown target spills rcx anyway, just after a counter has needed it. */
    const bool lends_rcx = writer->spec->logging == LOG_COUNTER && block->has_unknown_target &&
                           !writer->spec->section.arming;
    writer->cursor = keeps_rcx || lends_rcx ? X86_RCX : (uint8_t)(31 - __builtin_clz(free));
    writer->scratch = (uint8_t)(31 - __builtin_clz(free & ~BIT(writer->cursor)));
}

static void write_block(TranslationWriter *writer)
{
    const TranslationSpec *spec = writer->spec;
    const BasicBlock *block = spec->block;
    const Flow flow = block_last(block)->instruction.flow;
    if (spec->is_guarded)
        write_guard(writer);
    rseq_write_prologue(writer);
    if (spec->logging == LOG_RECORD && flow != FLOW_SYSCALL)
        writer_open_record(writer, block->value_count > 0);
    for (uint32_t i = 0; i < block->length; i++)
        write_site(writer, block->sites[i]);
    if (flow == FLOW_NEXT || flow == FLOW_SYSCALL) {
        writer_commit(writer);
        writer_exit(writer);
    }
    rseq_write_epilogue(writer);
    for (uint32_t i = 0; i < writer->layout.exit_count; i++) {
        TranslationExit *exit = &writer->layout.exits[i];
        exit->stub = writer->out.address;
        jump_aim(exit->jump, exit->stub);
        writer->point = (RecoveryPoint){rseq_resume_address(spec, exit->target)};
        call_runtime(writer, REASON_MISS);
    }
}

static void note_point(Emitter *out)
{
    TranslationWriter *writer = (TranslationWriter *)out;
    writer->found = writer->point;
    writer->has_found = true;
}

static TranslationWriter write_translation(const TranslationSpec *spec, uint8_t *bytes,
                                           uint64_t watched)
{
    TranslationWriter writer = {{spec->start, .watched = watched, note_point}, spec};
    writer.out.bytes = bytes;
    if (spec->block)
        choose_registers(&writer);
    write_prologue(&writer);
    if (spec->block)
        write_block(&writer);
    else
        emit_trap(&writer.out);
    writer.layout.end = writer.out.address;
    return writer;
}

TranslationLayout translate(const TranslationSpec *spec, uint8_t *bytes)
{
    return write_translation(spec, bytes, 0).layout;
}

bool translate_find_point(const TranslationSpec *spec, uint64_t address, RecoveryPoint *point)
{
    uint8_t bytes[TRANSLATION_MAX_BYTES];
    const TranslationWriter writer = write_translation(spec, bytes, address);
    *point = writer.found;
    return writer.has_found;
}
