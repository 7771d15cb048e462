#include "driver/engine/interpreter/translations.h"

#include <string.h>

#include "driver/cpu/ops/control.h"
#include "driver/cpu/translate/translate.h"
#include "driver/engine/interpreter/capture_ops.h"
#include "driver/gdb/breakpoints.h"
#include "driver/program/image/blocks.h"
#include "driver/program/operand_values.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/remote/stacks.h"
#include "driver/tracer/state.h"

enum { RECENT = 4096, MAX_OPS = BLOCK_MAX_LENGTH * (INSTRUCTION_MAX_OPS + CAPTURE_MAX_OPS) + 1 };

struct Translations {
    Trace *trace;
    Emulator *emulator;
    MayExecute *may_execute;
    GHashTable *current; /* location → Translation */
    GPtrArray *all;      /* This also has those that were replaced, as others may lead to them. */
    Translation *recent[RECENT];
    Op ops[MAX_OPS];
};

Translations *translations_new(Trace *trace, Emulator *emulator, MayExecute *may_execute)
{
    Translations *translations = g_new0(Translations, 1);
    translations->trace = trace;
    translations->emulator = emulator;
    translations->may_execute = may_execute;
    translations->current = g_hash_table_new(NULL, NULL);
    translations->all = g_ptr_array_new_with_free_func(g_free);
    return translations;
}

void translations_free(Translations *translations)
{
    g_hash_table_unref(translations->current);
    g_ptr_array_unref(translations->all);
    g_free(translations);
}

void translations_clear(Translations *translations)
{
    g_hash_table_remove_all(translations->current);
    g_ptr_array_set_size(translations->all, 0);
    memset(translations->recent, 0, sizeof translations->recent);
}

static uint32_t write_ops(Translations *translations, const BasicBlock *block)
{
    const bool addresses = code_has_addresses(translations->trace->code);
    Op *ops = translations->ops;
    uint32_t count = 0, value = 0, captured = block->value_count, checked = 0;
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        const Instruction *instruction = &site->instruction;
        const uint32_t first = count;
        if (addresses && instruction->operand_count)
            ops[count++] = capture_addresses(site, value);
        if (site->captures)
            count += capture_operands(translations->trace->code, translations->emulator->model.isa,
                                      site, captured, ops + count);
        captured += site_captured_count(site);
        value += instruction_value_count(instruction, addresses);
        const Encoded encoded = {instruction->bytes, instruction->length, site->address,
                                 instruction->mode, instruction->next_mode};
        count +=
            translate_instruction(translations->emulator->model, &encoded, &checked, ops + count);
        for (uint32_t o = first; o < count; o++)
            ops[o].instruction = (uint8_t)i;
    }
    const Site *last = block_last(block);
    ops[count] = (Op){op_fall_through, cpu_location(site_next(last), last->instruction.next_mode),
                      .instruction = (uint8_t)block->length};
    return count + 1;
}

static void set_exit(Translation *translation, BlockExit exit, const BasicBlock *block,
                     bool is_taken)
{
    translation->exits[exit].block = block;
    translation->exits[exit].outcome = run_make(block, NULL, is_taken).outcome;
    translation->exits[exit].word_count = (uint16_t)block_word_count(block);
    translation->exits[exit].sp_index = block->value_count - block->has_sp;
    translation->exits[exit].has_sp = block->has_sp;
}

bool translations_need_watch(const Translations *translations, uint64_t address)
{
    const Trace *trace = translations->trace;
    return hooks_find(trace, address) || target_has_breakpoint(trace->target, address) ||
           image_module_at(trace->image, address)->is_vdso;
}

static Translation *translate(Translations *translations, const BasicBlock *block,
                              uint64_t location)
{
    Trace *trace = translations->trace;
    const uint32_t count = write_ops(translations, block);
    Translation *translation = g_malloc0(sizeof *translation + count * sizeof(Op));
    memcpy(translation->ops, translations->ops, count * sizeof(Op));
    translation->location = location;
    translation->reach = stacks_reach(trace, block, 0, block->length).lowest;
    translation->is_watched = translations_need_watch(translations, block->sites[0]->address);
    const Instruction *last = &block_last(block)->instruction;
    set_exit(translation, EXIT_NEXT, block, false);
    set_exit(translation, EXIT_JUMPED, block, instruction_branches(last));
    set_exit(translation, EXIT_SKIPPED,
             last->is_predicated ? image_skipped(trace->image, block) : block, false);
    g_ptr_array_add(translations->all, translation);
    g_hash_table_insert(translations->current, GSIZE_TO_POINTER(location), translation);
    return translation;
}

static bool is_in_memory(GuestMemory *memory, const BasicBlock *block)
{
    uint8_t bytes[BLOCK_MAX_LENGTH * INSTRUCTION_MAX_BYTES];
    const uint64_t start = block->sites[0]->address, size = site_next(block_last(block)) - start;
    if (guest_memory_peek(memory, start, bytes, size) != size)
        return false;
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        if (memcmp(bytes + (site->address - start), site->instruction.bytes,
                   site->instruction.length) != 0)
            return false;
    }
    return true;
}

/* Fixed code is decoded from its file, which the memory may no longer equal. */
static const BasicBlock *decode(const Translations *translations, uint64_t pc, DecodeMode mode)
{
    Image *image = translations->trace->image;
    const BasicBlock *block = image_block_in(image, pc, mode);
    if (!block || is_in_memory(translations->emulator->memory, block))
        return block;
    image_unfix(image, pc, site_next(block_last(block)));
    return image_block_in(image, pc, mode);
}

static bool is_fixed(const Translations *translations, uint64_t pc)
{
    const Trace *trace = translations->trace;
    if (!target_is_bare(trace->target) &&
        guest_memory_rights(translations->emulator->memory, pc, 1) & PAGE_WRITE)
        image_unfix(trace->image, pc, pc + 1);
    return image_is_fixed(trace->image, pc);
}

static Translation *refresh(Translations *translations, Translation *known, uint64_t location)
{
    Emulator *emulator = translations->emulator;
    const uint64_t epoch = emulator->memory->code_epoch;
    const bool is_arm = emulator->model.isa == ISA_ARM;
    const uint64_t pc = is_arm ? (uint32_t)location : location;
    const DecodeMode mode = is_arm ? (DecodeMode)(location >> 32) : 0;
    if (known && !is_in_memory(emulator->memory, known->exits[EXIT_NEXT].block)) {
        g_hash_table_remove(translations->current, GSIZE_TO_POINTER(location));
        known->location = ~location;
        known = NULL;
    }
    if (known && known->checked_at == epoch)
        return known;
    const bool has_halfwords = mode || emulator->model.isa >= ISA_RISCV32;
    if (pc % (has_halfwords ? 2 : 4) ||
        !translations->may_execute(emulator, pc, is_fixed(translations, pc)))
        return NULL;
    const BasicBlock *block = known ? NULL : decode(translations, pc, mode);
    Translation *translation = block ? translate(translations, block, location) : known;
    if (translation) {
        translation->checked_at = epoch;
        translation->epoch = image_is_fixed(translations->trace->image, pc) ? epoch : 0;
    }
    return translation;
}

Translation *translations_find(Translations *translations, uint64_t location)
{
    Translation **recent = &translations->recent[location / 2 % RECENT];
    if (!*recent || (*recent)->location != location)
        *recent = g_hash_table_lookup(translations->current, GSIZE_TO_POINTER(location));
    if (!*recent || (*recent)->epoch != translations->emulator->memory->code_epoch)
        *recent = refresh(translations, *recent, location);
    return *recent;
}

void translations_watch(Translations *translations, uint64_t address)
{
    const DecodeMode modes = translations->emulator->model.isa == ISA_ARM ? DECODE_THUMB : 0;
    for (DecodeMode mode = 0; mode <= modes; mode++) {
        Translation *translation = g_hash_table_lookup(
            translations->current, GSIZE_TO_POINTER(cpu_location(address, mode)));
        if (translation)
            translation->is_watched = true;
    }
}
