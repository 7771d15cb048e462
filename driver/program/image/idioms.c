#include "driver/program/image/idioms.h"

#include <linux/rseq.h>

#include "driver/program/image/image.h"
#include "driver/program/image/image_private.h"

enum { MAX_SECTION_SIZE = 4096, MAX_DISTANCE = 1 << 16, MAX_ARMING_DISTANCE = 256 };

typedef struct {
    /* Its `arming` is 0, unless the arming store has to lie inside the sequence. */
    RseqSection section;
    uint64_t address;
    uint8_t holder; /* The code has put `address` in this register, or in memory. */
} RseqDescriptor;

static bool is_stack_register(const Image *image, uint8_t which)
{
    return which == image_convention(image)->sp || which == image_convention(image)->fp;
}

/* `copies` is what StackUse.copies was before the instruction, with the stack pointer itself. */
static void follow_move(const Image *image, const Instruction *instruction, const Move *move,
                        RegisterSet copies, StackUse *use)
{
    const bool is_copy =
        move->kind == MOVE_COPY && move->from < REGISTER_COUNT && copies >> move->from & 1;
    if (move->to == image_convention(image)->sp && move->from != move->to) {
        use->has_loaded =
            move->kind == MOVE_COPY && !is_copy && !is_stack_register(image, move->from);
        use->has_offset = move->constant != 0;
    } else if (move->to == REGISTER_MEMORY && is_copy) {
        use->has_saved |= !is_stack_register(image, instruction->operands[0].base);
    } else if (move->to < REGISTER_COUNT && is_copy) {
        use->copies |= REGISTER_BIT(move->to);
    }
}

StackUse idioms_begin_block(const Image *image, uint64_t address)
{
    return (StackUse){.has_loaded =
                          g_hash_table_contains(image->after_loads, GSIZE_TO_POINTER(address))};
}

void idioms_follow_stack(const Image *image, const Site *site, StackUse *use)
{
    const Instruction *instruction = &site->instruction;
    const RegisterSet copies = use->copies | REGISTER_BIT(image_convention(image)->sp);
    use->copies &= ~instruction->writes;
    for (uint32_t i = 0;
         image_convention(image)->link == REGISTER_NONE && i < instruction->move_count; i++)
        follow_move(image, instruction, &instruction->moves[i], copies, use);
}

static void mark(Image *image, uint64_t address, Idiom idiom)
{
    g_hash_table_insert(image->idioms, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(idiom));
    image_add_boundary(image, address);
}

bool idioms_find_stack_call(Image *image, const Site *site, const StackUse *use)
{
    const bool is_found = use->has_loaded && site->instruction.flow == FLOW_CALL;
    if (is_found)
        mark(image, site->address, IDIOM_STACK_CALL);
    return is_found;
}

void idioms_end_block(Image *image, const Site *const *sites, uint32_t length, const StackUse *use)
{
    const Site *first = sites[0];
    const Instruction *last = &sites[length - 1]->instruction;
    /* One test may come between the load and the call. */
    if (use->has_loaded && last->flow == FLOW_BRANCH &&
        !idioms_begin_block(image, first->address).has_loaded)
        g_hash_table_add(image->after_loads, GSIZE_TO_POINTER(site_next(sites[length - 1])));
    const bool is_whole_function =
        !first->function || first->module->bias + first->function->address == first->address;
    if (!use->has_loaded ||
        (last->flow != FLOW_RETURN && (last->flow != FLOW_JUMP || !last->indirect)))
        return;
    if (use->has_saved && is_whole_function) {
        mark(image, first->address, IDIOM_SWITCH);
        ((Site *)sites[length - 1])->roles |= ROLE_SWITCH;
    } else if (!use->has_offset) {
        mark(image, first->address, IDIOM_STACK_JUMP);
    }
}

/* Code loads the address of a sequence's descriptor shortly before it stores that to arm it. */
static void find_descriptor(Image *image, const Site *site)
{
    const uint64_t address = site_constant(site);
    const bool is_near = site->module->binary ? module_contains(site->module, address)
                                              : site->instruction.relative_at != 0;
    struct rseq_cs found;
    if (!address || address % _Alignof(struct rseq_cs) != 0 || !is_near ||
        image_read(image, address, &found, sizeof found) != sizeof found || found.version != 0 ||
        found.post_commit_offset - 1 >= MAX_SECTION_SIZE ||
        found.start_ip - site->address + MAX_SECTION_SIZE >= MAX_DISTANCE ||
        found.abort_ip - found.start_ip < found.post_commit_offset)
        return;
    RseqSection section = {.start = found.start_ip,
                           .end = found.start_ip + found.post_commit_offset,
                           .abort = found.abort_ip};
    /* The store may be the sequence's first instruction, or come just after it. */
    if (site_next(site) >= section.start && site_next(site) < section.end)
        section.arming = site_next(site);
    if (image_read(image, section.abort - sizeof section.signature, &section.signature,
                   sizeof section.signature) == sizeof section.signature)
        g_hash_table_insert(
            image->descriptors, GSIZE_TO_POINTER(section.start),
            g_memdup2(&(RseqDescriptor){section, address, site->instruction.moves[0].to},
                      sizeof(RseqDescriptor)));
}

static gboolean is_armed_by(void *start, void *value, void *data)
{
    const RseqDescriptor *descriptor = value;
    const Site *store = data;
    if (descriptor->section.arming)
        return descriptor->section.arming == store->address;
    const uint64_t gap = descriptor->section.start - site_next(store);
    const bool stores_it = descriptor->holder == REGISTER_MEMORY
                               ? site_constant(store) == descriptor->address
                               : store->instruction.moves[0].from == descriptor->holder;
    return gap == 0 || (gap < MAX_ARMING_DISTANCE && stores_it);
}

void idioms_find_section(Image *image, const Site *site)
{
    const Instruction *instruction = &site->instruction;
    if (!image->source.finds_rseq || image_convention(image)->link != REGISTER_NONE)
        return;
    find_descriptor(image, site);
    if (g_hash_table_size(image->descriptors) == 0 || image_section_at(image, site->address))
        return;
    const bool stores = instruction->move_count == 1 && instruction->moves[0].to == REGISTER_MEMORY;
    const RseqDescriptor *armed =
        stores ? g_hash_table_find(image->descriptors, is_armed_by, (void *)site) : NULL;
    const RseqDescriptor *found =
        armed ? armed : g_hash_table_lookup(image->descriptors, GSIZE_TO_POINTER(site->address));
    if (!found || (!armed && found->section.arming))
        return;
    RseqSection section = found->section;
    if (section.arming)
        section.start = site_next(site);
    section.arming = site->address;
    g_array_append_val(image->sections, section);
}

const RseqSection *image_section_at(const Image *image, uint64_t address)
{
    for (uint32_t i = 0; i < image->sections->len; i++) {
        const RseqSection *section = &g_array_index(image->sections, RseqSection, i);
        if (address >= section->arming && address < section->end)
            return section;
    }
    return NULL;
}

uint64_t site_constant(const Site *site)
{
    const Move *move = site->instruction.moves;
    if (site->instruction.move_count == 0 || move->kind != MOVE_COPY)
        return 0;
    if (move->from == REGISTER_PC)
        return site_next(site) + (uint64_t)move->constant;
    return move->from == REGISTER_NONE ? (uint64_t)move->constant : 0;
}
