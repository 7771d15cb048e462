#include "driver/program/image/blocks.h"

#include <string.h>

#include "driver/decode/flag_liveness.h"
#include "driver/program/image/idioms.h"
#include "driver/program/image/image.h"
#include "driver/program/image/image_private.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"

/* Stepping cannot stop between an exclusive load and its store, so no engine captures operands
 * there. `bytes` are those of the load. */
static void note_exclusive_sequence(Image *image, const Site *load, const uint8_t *bytes,
                                    size_t size)
{
    Instruction next = load->instruction;
    uint64_t offsets[EXCLUSIVE_MAX_LENGTH] = {0};
    uint32_t count = 1;
    for (; next.exclusive != EXCLUSIVE_STORE; count++) {
        if (count == EXCLUSIVE_MAX_LENGTH || (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH))
            return;
        const uint64_t at = offsets[count] = offsets[count - 1] + next.length;
        decoder_decode_in(code_decoder(image->code), next.next_mode, bytes + at, size - at, 0,
                          &next);
    }
    for (uint32_t i = 0; i < count; i++)
        g_hash_table_add(image->in_exclusive, GSIZE_TO_POINTER(load->address + offsets[i]));
}

static void plan_captures(Image *image, Site *site, const uint8_t *bytes, size_t size)
{
    if (site->instruction.exclusive == EXCLUSIVE_LOAD)
        note_exclusive_sequence(image, site, bytes, size);
    if (!g_hash_table_contains(image->in_exclusive, GSIZE_TO_POINTER(site->address)))
        code_plan_captures(image->code, site);
}

static const Site *site_at(Image *image, uint64_t address, DecodeMode mode, const uint8_t *bytes,
                           size_t size)
{
    const Site *known = address_table_get(image->sites, address);
    if (known && known->instruction.mode == mode && known->instruction.length <= size &&
        memcmp(known->instruction.bytes, bytes, known->instruction.length) == 0)
        return known;

    Site *site = code_add_site(image->code);
    site->address = address;
    site->module = image_module_at(image, address);
    const uint64_t offset = address - site->module->bias;
    if (site->module->binary)
        site->function = binary_function_at(site->module->binary, offset);
    site->roles = GPOINTER_TO_UINT(g_hash_table_lookup(image->roles, site->function));
    site->copy = module_copy_at(site->module, address);
    decoder_decode_in(code_decoder(image->code), mode, bytes, size, offset, &site->instruction);
    if (code_captures_any(image->code))
        plan_captures(image, site, bytes, size);
    address_table_set(image->sites, address, site);
    return site;
}

/* The engines treat these instructions specially, which is simplest in a basic block of their
 * own. */
static bool stands_alone(const Instruction *instruction)
{
    return instruction->shape != SHAPE_REGULAR || instruction->flow == FLOW_SYSCALL ||
           instruction->flow == FLOW_TRAP || instruction->loads_flags ||
           instruction->is_predicated || instruction->exclusive != EXCLUSIVE_NONE;
}

static bool starts_block(const Site *site, const Site *before)
{
    return site->function != before->function || site->copy != before->copy ||
           site_enters_any(site) || stands_alone(&site->instruction);
}

static bool ends_block(const Image *image, const Site *site, bool is_fixed)
{
    const Instruction *instruction = &site->instruction;
    const uint8_t sp = image_convention(image)->sp;
    if (image->source.splits_at_stack_moves && instruction->writes & REGISTER_BIT(sp) &&
        !(instruction->shifts.by && instruction->shifts.which == sp))
        return true;
    /* Writable code may be about to rewrite its own next instruction. */
    for (uint32_t i = 0; !is_fixed && i < instruction->operand_count; i++)
        if (instruction->operands[i].writes)
            return true;
    /* What follows an atomic instruction may depend on another thread's allocations. */
    return instruction->flow != FLOW_NEXT || stands_alone(instruction) ||
           instruction->stores_flags || instruction->class == CLASS_ATOMIC;
}

void image_batch_reads(Image *image, bool on)
{
    image->is_in_batch = on;
}

void image_forget_reads(Image *image)
{
    page_cache_clear(image->pages);
}

/* Returns the code at `address`, which may have been put in `buffer`. `size` is the number of bytes
 * that are wanted, and becomes the number that could be read. */
static const uint8_t *read_code(Image *image, uint64_t address, bool is_fixed, uint8_t *buffer,
                                size_t *size)
{
    if (image->is_in_batch && is_fixed)
        return page_cache_read(image->pages, &image->source, address, size);
    if (!image->source.verify || !is_fixed) {
        *size = image_read(image, address, buffer, *size);
        return buffer;
    }
    const Module *module = image_module_at(image, address);
    size_t left = 0;
    const uint8_t *file = binary_bytes_at(module->binary, address - module->bias, &left);
    *size = file && image->source.verify(image->source.context, address) ? MIN(*size, left) : 0;
    return file;
}

bool image_block_is_stale(Image *image, const BasicBlock *block)
{
    const uint64_t start = block->sites[0]->address;
    size_t size = PAGE_CACHE_REACH;
    const uint8_t *bytes = page_cache_read(image->pages, &image->source, start, &size);
    for (uint32_t i = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        const uint64_t at = block->sites[i]->address - start;
        if (at + instruction->length <= size &&
            memcmp(bytes + at, instruction->bytes, instruction->length) != 0)
            return true;
    }
    return false;
}

/* The sites that this makes are seldom wasted, as it is asked about code that is likely to run. */
bool image_flags_are_dead(Image *image, uint64_t address)
{
    enum { LOOKAHEAD = 64 };
    if (!image_is_fixed(image, address))
        return false;
    uint8_t buffer[LOOKAHEAD + INSTRUCTION_MAX_BYTES];
    size_t size = sizeof buffer;
    const uint8_t *bytes = read_code(image, address, true, buffer, &size);
    FlagLiveness liveness = FLAGS_UNDECIDED;
    for (size_t at = 0; liveness == FLAGS_UNDECIDED && at + INSTRUCTION_MAX_BYTES <= size;) {
        const Site *site = site_at(image, address + at, 0, bytes + at, size - at);
        liveness = flag_liveness(&site->instruction, image_convention(image));
        at += site->instruction.length;
    }
    return liveness == FLAGS_DEAD;
}

bool image_recalls_mode(const Image *image, uint64_t address, DecodeMode *mode)
{
    const Site *known = address_table_get(image->sites, address);
    if (!known || !image_is_fixed(image, address))
        return false;
    *mode = known->instruction.mode;
    return true;
}

const BasicBlock *image_skipped(Image *image, const BasicBlock *block)
{
    const BasicBlock *skipped = g_hash_table_lookup(image->skipped, block);
    if (!skipped) {
        Site *site = code_add_site(image->code);
        const uint32_t id = site->id;
        *site = *block->sites[0];
        site->id = id;
        site->captures = NULL;
        site->instruction = instruction_skipped(&site->instruction);
        skipped = code_add_block(image->code, (const Site *[]){site}, 1);
        g_hash_table_insert(image->skipped, (void *)block, (void *)skipped);
    }
    return skipped;
}

const BasicBlock *image_block_in(Image *image, uint64_t address, DecodeMode mode)
{
    const bool is_fixed = image_is_fixed(image, address);
    uint8_t buffer[BLOCK_MAX_LENGTH * INSTRUCTION_MAX_BYTES];
    G_STATIC_ASSERT(sizeof buffer <= PAGE_CACHE_REACH);
    size_t size = sizeof buffer;
    const uint8_t *bytes = read_code(image, address, is_fixed, buffer, &size);
    const Site *sites[BLOCK_MAX_LENGTH];
    uint32_t length = 0;
    StackUse use = idioms_begin_block(image, address);
    for (size_t at = 0; at < size && length < BLOCK_MAX_LENGTH;) {
        if (at > 0 && address_table_get(image->boundaries, address + at))
            break;
        const Site *site = site_at(image, address + at, mode, bytes + at, size - at);
        idioms_find_section(image, site);
        const bool is_in_rseq = image_section_at(image, site->address);
        const bool calls_elsewhere = idioms_find_stack_call(image, site, &use);
        if (at > 0 && (starts_block(site, sites[0]) || is_in_rseq || calls_elsewhere))
            break;
        idioms_follow_stack(image, site, &use);
        sites[length++] = site;
        at += site->instruction.length;
        mode = site->instruction.next_mode;
        if (is_in_rseq || ends_block(image, site, is_fixed))
            break;
    }
    if (length == 0)
        return NULL;
    idioms_end_block(image, sites, length, &use);

    const BasicBlock *block = address_table_get(image->blocks, address);
    if (!block || block->length != length ||
        memcmp(block->sites, sites, length * sizeof *sites) != 0) {
        block = code_add_block(image->code, sites, length);
        address_table_set(image->blocks, address, block);
    }
    return block;
}

Idiom image_idiom_at(Image *image, uint64_t address)
{
    if (image_convention(image)->link == REGISTER_NONE &&
        !address_table_get(image->blocks, address))
        image_block(image, address);
    return GPOINTER_TO_UINT(g_hash_table_lookup(image->idioms, GSIZE_TO_POINTER(address)));
}
