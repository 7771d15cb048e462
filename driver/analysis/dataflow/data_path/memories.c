#include "driver/analysis/dataflow/data_path/memories.h"

#include <inttypes.h>

#include "driver/objects/object_names.h"
#include "driver/objects/stack_spans.h"
#include "driver/record/memory/heap_tracker.h"

/* One operand of a regular basic block. A list of them ends with a NULL site. */
typedef struct {
    const Site *site;
    uint32_t id, value, size;
} BlockOperand;

typedef struct {
    Memory *memory;
    uint64_t size;
} HeapBlock;

struct Memories {
    AnalysisSetup *setup;
    TypeInference *inference;
    GPtrArray *all;
    GHashTable *by_key;      /* This maps a text that tells memories apart to their numbers. */
    GHashTable *by_identity; /* This does the same for an Origin, Variable or Declaration. */
    GHashTable *heap_blocks; /* This maps an address to its HeapBlock. */
    GArray *operands;        /* WatchedOperand, by operand_id() */
    GArray *blocks;          /* Each basic block has its list of BlockOperands, by its id. */
    /* These change when a range that operands remember may have got a new owner: off the stack, and
     * on it. */
    uint64_t generations[2];
    uint64_t lowest_frame; /* Of the frames in which such a range lies, this is the lowest CFA. */
};

static void free_memory(void *data)
{
    Memory *memory = data;
    if (memory->touched.lines)
        byte_set_clear(&memory->touched);
    g_free(memory);
}

static void clear_operand(void *operand)
{
    g_clear_pointer(&((WatchedOperand *)operand)->shares, g_array_unref);
}

Memories *memories_new(AnalysisSetup *setup)
{
    Memories *memories = g_new(Memories, 1);
    *memories = (Memories){setup,
                           inference_new(),
                           g_ptr_array_new_with_free_func(free_memory),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_array_new(FALSE, TRUE, sizeof(WatchedOperand)),
                           g_array_new(FALSE, TRUE, sizeof(BlockOperand *)),
                           .lowest_frame = UINT64_MAX};
    g_array_set_clear_func(memories->operands, clear_operand);
    g_array_set_clear_func(memories->blocks, array_slot_free);
    g_ptr_array_add(memories->all, g_new0(Memory, 1));
    return memories;
}

void memories_free(Memories *memories)
{
    inference_free(memories->inference);
    g_ptr_array_unref(memories->all);
    g_hash_table_unref(memories->by_key);
    g_hash_table_unref(memories->by_identity);
    g_hash_table_unref(memories->heap_blocks);
    g_array_unref(memories->operands);
    g_array_unref(memories->blocks);
    g_free(memories);
}

const Module *memories_module_at(const Memories *memories, uint64_t address)
{
    return non_heap_map_module(memories->setup->address_map->non_heap, address);
}

uint32_t memories_count(const Memories *memories)
{
    return memories->all->len;
}

Memory *memories_at(const Memories *memories, uint32_t number)
{
    return memories->all->pdata[number];
}

const WatchedOperand *memories_operand(const Memories *memories, const Site *site, uint32_t operand)
{
    return &g_array_index(memories->operands, WatchedOperand, operand_id(site, operand));
}

void memories_prepare(Memories *memories, const BasicBlock *block)
{
    BlockOperand *next = *ARRAY_SLOT(memories->blocks, BlockOperand *, block->id) =
        g_new0(BlockOperand, block->value_count + 1U);
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        const Instruction *instruction = &site->instruction;
        const bool is_linkage =
            instruction->flow == FLOW_RETURN || instruction->class == CLASS_STACK;
        ARRAY_SLOT(memories->operands, WatchedOperand, operand_id(site, 1));
        for (uint32_t k = 0; k < instruction->operand_count; k++, value++)
            if (!is_linkage || instruction->operands[k].base !=
                                   decoder_convention(code_decoder(memories->setup->code))->sp)
                *next++ =
                    (BlockOperand){site, operand_id(site, k), value, instruction->operands[k].size};
    }
}

void memories_event(Memories *memories, const Event *event)
{
    const bool is_of_region = event->kind >= EVENT_REGION_ENTER && event->kind <= EVENT_REGION_MOVE;
    memories->generations[is_of_region]++;
    if (event->kind != EVENT_FREE && event->kind != EVENT_RESIZE)
        return;
    const HeapBlock *block =
        g_hash_table_lookup(memories->heap_blocks, GSIZE_TO_POINTER(event->address));
    if (block) {
        block->memory->live_bytes -= block->size;
        g_hash_table_remove(memories->heap_blocks, GSIZE_TO_POINTER(event->address));
    }
}

static uint32_t element_size(const Type *type)
{
    type = type_innermost(type);
    if (!type_has_members(type))
        return type->size <= 8 && !g_str_has_prefix(type->name, "complex") ? (uint32_t)type->size
                                                                           : 0;
    uint32_t size = 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const uint32_t each = element_size(type->members[i].type);
        if (!each || (size && each != size))
            return 0;
        size = each;
    }
    return size;
}

/* Memories with the same name and place share one number. `type` may be NULL. */
static uint32_t add_memory(Memories *memories, const void *identity, Memory memory,
                           const Type *type)
{
    const ProfileFrame *frame = &memory.row.frame;
    g_autofree char *key =
        g_strdup_printf("%d %u %u %u %" PRIu64 " %s", memory.area, frame->module, frame->file,
                        frame->line, memory.area == AREA_HEAP && frame->line ? 0 : frame->offset,
                        memory.row.name ? memory.row.name : "");
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(memories->by_key, key));
    if (!number) {
        number = memories->all->len;
        memory.row.area = area_names[memory.area];
        memory.row.name =
            profile_string(builder_profile(memories->setup->builder), memory.row.name);
        memory.element_size = type ? element_size(type) : 0;
        memory.has_numbers = type && type_innermost(type)->kind == KIND_SCALAR;
        memory.has_floats = type && type_innermost(type)->is_floating;
        if (memory.row.size == 0 && memory.area != AREA_HEAP)
            memory.touched = byte_set_make();
        g_ptr_array_add(memories->all, g_memdup2(&memory, sizeof memory));
        g_hash_table_insert(memories->by_key, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    g_hash_table_insert(memories->by_identity, (void *)identity, GUINT_TO_POINTER(number));
    return number;
}

static uint32_t known_memory(const Memories *memories, const void *identity)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(memories->by_identity, identity));
}

/* Each module has its own rest of the globals. */
static uint32_t find_rest(Memories *memories, Area area, const Module *module)
{
    const void *identity = module ? (const void *)module : &area_names[area];
    const uint32_t number = known_memory(memories, identity);
    if (number)
        return number;
    const uint32_t row = module ? builder_module(memories->setup->builder, module) : PROFILE_NONE;
    return add_memory(memories, identity,
                      (Memory){{.frame = {.module = row, PROFILE_NONE}}, area, module}, NULL);
}

static uint32_t find_global(Memories *memories, const Extent *extent)
{
    const Module *module = NULL;
    const Variable *variable = non_heap_map_variable(extent, &module);
    if (!variable)
        return find_rest(memories, AREA_GLOBALS, module);
    const uint32_t number = known_memory(memories, variable);
    if (number)
        return number;
    const GlobalName found = global_name_find(module, variable);
    const ProfileFrame frame =
        variable_frame(memories->setup->builder, module, found.declaration, variable->address);
    return add_memory(memories, variable,
                      (Memory){{NULL, found.name, frame, variable->size}, AREA_GLOBALS, module},
                      found.declaration ? found.declaration->type : NULL);
}

static uint32_t find_origin(Memories *memories, const Extent *extent)
{
    const char *allocator = NULL;
    Origin *origin = heap_block_origin(extent, &allocator);
    const uint32_t number = known_memory(memories, origin);
    if (number)
        return number;
    const Profile *profile = builder_profile(memories->setup->builder);
    Origins *origins = memories->setup->address_map->origins;
    g_auto(HeapName) found =
        heap_name_find(profile, origins, memories->inference, origin, allocator);
    /* A pointer to bytes says nothing of what the block holds. */
    const Type *type = NULL;
    for (uint32_t i = 0; !type && i < found.naming->pointers->len; i++) {
        type = g_array_index(found.naming->pointers, TypedPointer, i).target;
        type = type_innermost(type)->size > 1 ? type : NULL;
    }
    return add_memory(
        memories, origin,
        (Memory){{NULL, found.name, heap_name_frame(&found, profile, origins, origin)}, AREA_HEAP},
        type);
}

static uint32_t find_heap_block(Memories *memories, const Extent *extent)
{
    const uint32_t number = find_origin(memories, extent);
    Memory *memory = memories_at(memories, number);
    if (!g_hash_table_contains(memories->heap_blocks, GSIZE_TO_POINTER(extent->start))) {
        g_hash_table_insert(memories->heap_blocks, GSIZE_TO_POINTER(extent->start),
                            g_memdup2(&(HeapBlock){memory, extent->size}, sizeof(HeapBlock)));
        memory->live_bytes += extent->size;
        memory->row.size = MAX(memory->row.size, memory->live_bytes);
    }
    return number;
}

static uint32_t find_local(Memories *memories, const FrameQuery *query, const Extent *stack,
                           uint64_t address, WatchedOperand *operand)
{
    const StackSpan span =
        stack_span_find(memories->setup, memories->inference, query, stack, address, UINT64_MAX);
    Activation frames[2];
    const bool has_frame = replay_find(query->replay, query->run, query->site, address, frames) > 0;
    memories->lowest_frame = MIN(memories->lowest_frame, has_frame ? frames[0].cfa : UINT64_MAX);
    /* Where a gap begins is unknown, as it may reach into the frames below. */
    operand->start = span.variable || span.start > stack->start ? span.start : address;
    operand->size = span.end - operand->start;
    const Declaration *variable = span.variable;
    if (!variable)
        return find_rest(memories, AREA_STACK, NULL);
    const uint32_t number = known_memory(memories, variable);
    if (number)
        return number;
    const ProfileFrame frame = variable_frame(memories->setup->builder, span.module, variable, 0);
    return add_memory(memories, variable,
                      (Memory){{NULL, variable->name, frame, variable->type->size},
                               AREA_STACK,
                               .is_scalar = variable->type->kind <= KIND_POINTER},
                      variable->type);
}

static void flush_hits(WatchedOperand *operand)
{
    if (operand->hits == 0)
        return;
    if (!operand->shares)
        operand->shares = g_array_new(FALSE, TRUE, sizeof(MemoryShare));
    uint32_t i = 0;
    while (i < operand->shares->len &&
           g_array_index(operand->shares, MemoryShare, i).memory != operand->memory)
        i++;
    MemoryShare *share = ARRAY_SLOT(operand->shares, MemoryShare, i);
    *share = (MemoryShare){operand->memory, share->count + operand->hits};
    operand->hits = 0;
}

static bool is_in_large_array(Memories *memories, const FrameQuery *query, const Extent *stack,
                              uint64_t address)
{
    const Declaration *variable =
        stack_span_find(memories->setup, memories->inference, query, stack, address, UINT64_MAX)
            .variable;
    return variable && variable->type->kind == KIND_ARRAY &&
           variable->type->size >= LARGE_ARRAY_BYTES;
}

static void find_memory(Memories *memories, const FrameQuery *query, WatchedOperand *operand,
                        uint64_t address)
{
    SYMBOL_LOCK_HOLD(memories->setup->lock);
    const AddressOwner owner =
        address_map_owner(memories->setup->address_map, address, address + 1);
    const uint64_t sp = replay_sp(query->replay, query->run);
    if (operand->state == OPERAND_UNSEEN) {
        operand->first_address = address;
        operand->offset = address - sp;
        /* An argument on the stack lies above the frame, but is reached from within it. */
        const MemoryOperand *form =
            &query->site->instruction
                 .operands[(operand - (WatchedOperand *)(void *)memories->operands->data) %
                           INSTRUCTION_MAX_OPERANDS];
        const bool is_in_frame = address < sp || (form->index == REGISTER_NONE &&
                                                  address - (uint64_t)form->displacement <= sp);
        operand->state = owner.area == AREA_STACK && is_in_frame && !query->run->block->irregular
                             ? OPERAND_SLOT
                             : OPERAND_OTHER;
        if (operand->state == OPERAND_SLOT &&
            !is_in_large_array(memories, query, owner.extent, address))
            return;
        operand->state = OPERAND_OTHER;
    }
    operand->start = owner.extent->start;
    operand->size = owner.is_arena ? 0 : owner.extent->size;
    operand->is_on_stack = owner.area == AREA_STACK;
    const uint32_t memory = owner.area == AREA_STACK
                                ? find_local(memories, query, owner.extent, address, operand)
                            : owner.area == AREA_HEAP    ? find_heap_block(memories, owner.extent)
                            : owner.area == AREA_GLOBALS ? find_global(memories, owner.extent)
                                                         : find_rest(memories, owner.area, NULL);
    if (memory != operand->memory)
        flush_hits(operand);
    operand->memory = memory;
    operand->is_unsized = memories_at(memories, memory)->touched.lines != NULL;
    operand->generation = memories->generations[operand->is_on_stack];
}

/* The operand's first access belonged to the same array as the one that shows it to move. */
static G_GNUC_NO_INLINE void find_anew(Memories *memories, const FrameQuery *query,
                                       const BlockOperand *place, uint64_t address)
{
    WatchedOperand *operand = &g_array_index(memories->operands, WatchedOperand, place->id);
    const bool was_slot = operand->state == OPERAND_SLOT;
    if (was_slot)
        operand->state = OPERAND_OTHER;
    find_memory(memories, query, operand, address);
    operand->hits += was_slot;
    if (was_slot && operand->is_unsized)
        byte_set_add(&memories_at(memories, operand->memory)->touched,
                     replay_sp(query->replay, query->run) + operand->offset, place->size);
}

static inline void watch(Memories *memories, const EventContext *context, const Run *run,
                         const BlockOperand *place, uint64_t address, uint64_t sp,
                         RunLog *const logs[LOGS])
{
    WatchedOperand *operand = &g_array_index(memories->operands, WatchedOperand, place->id);
    if (operand->state == OPERAND_SLOT && address - sp == operand->offset)
        return;
    if (address - operand->start >= operand->size ||
        operand->generation != memories->generations[operand->is_on_stack]) {
        find_anew(memories, &(FrameQuery){context->replay, run, place->site}, place, address);
        if (operand->state == OPERAND_SLOT)
            return;
    }
    operand->hits++;
    if (operand->is_unsized)
        byte_set_add(&memories_at(memories, operand->memory)->touched, address, place->size);
    for (uint32_t i = 0; i < LOGS; i++)
        if (logs[i] && operand->logged[i] != operand->memory)
            run_log_add(logs[i], LOG_MEMORY, operand->logged[i] = operand->memory, place->id);
}

/* A gather counts for the memory of its first element. */
static void watch_irregular(Memories *memories, const EventContext *context, const Run *run,
                            uint64_t sp, RunLog *const logs[LOGS])
{
    const Site *site = run->block->sites[0];
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(&site->instruction, run->values, true, accesses);
    for (uint32_t i = 0; i < MIN(count, site->instruction.operand_count); i++) {
        const Access *access = &accesses[i];
        const uint32_t skipped =
            access->byte_mask ? (uint32_t)__builtin_ctzll(access->byte_mask) : 0;
        watch(memories, context, run,
              &(BlockOperand){site, operand_id(site, i),
                              .size = (uint32_t)MIN(access_bytes(access), UINT32_MAX)},
              access->address + skipped, sp, logs);
    }
}

void memories_take_run(Memories *memories, const EventContext *context, const Run *run,
                       RunLog *const logs[LOGS])
{
    const uint64_t sp = replay_sp(context->replay, run);
    if (sp >= memories->lowest_frame) {
        memories->generations[true]++;
        memories->lowest_frame = UINT64_MAX;
    }
    if (run->block->irregular) {
        watch_irregular(memories, context, run, sp, logs);
        return;
    }
    for (const BlockOperand *place =
             g_array_index(memories->blocks, BlockOperand *, run_block_id(run));
         place->site; place++)
        watch(memories, context, run, place, run->values[place->value], sp, logs);
}

void memories_finish(Memories *memories)
{
    for (uint32_t i = 0; i < memories->operands->len; i++)
        flush_hits(&g_array_index(memories->operands, WatchedOperand, i));
    for (uint32_t i = 0; i < memories->all->len; i++) {
        Memory *memory = memories_at(memories, i);
        memory->row.size = memory->touched.lines ? memory->touched.bytes : memory->row.size;
    }
}
