#include "driver/program/code.h"

#include <string.h>

#include "driver/program/inlining/call_boundaries.h"
#include "driver/program/inlining/copy_owners.h"
#include "driver/program/inlining/flow_graph_builder.h"
#include "driver/util/compare.h"
#include "driver/util/slabs.h"

struct Code {
    Decoder *decoder;
    bool addresses;
    CaptureLevel capture_level;
    LoadFilter *wants_load;
    void *filter_context;
    GPtrArray *binaries, *modules, *copies;
    /* Basic blocks are kept apart from the much larger sites, as they are read far more often. */
    Slabs sites, blocks;
    uint32_t site_count, block_count;
    /* This maps a basic block's id, `first` and `length`, packed together, to the slice. */
    GHashTable *slices;
};

/* Consecutive instructions that belong to the same inlined copy. */
typedef struct {
    Span span; /* The addresses are those of the file. */
    const MarkedCopy *copy;
} CopyRange;

static void free_module(void *module)
{
    g_clear_pointer(&((Module *)module)->pieces, g_array_unref);
    g_clear_pointer(&((Module *)module)->marks, g_array_unref);
    g_free(module);
}

static void free_copy(void *copy)
{
    g_array_unref(((MarkedCopy *)copy)->unfinished);
    g_free(copy);
}

Code *code_new(Decoder *decoder, bool addresses)
{
    Code *code = g_new(Code, 1);
    *code = (Code){
        .decoder = decoder,
        .addresses = addresses,
        .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
        .modules = g_ptr_array_new_with_free_func(free_module),
        .copies = g_ptr_array_new_with_free_func(free_copy),
        .slices = g_hash_table_new(NULL, NULL),
    };
    return code;
}

void code_free(Code *code)
{
    g_hash_table_unref(code->slices);
    slabs_clear(&code->blocks);
    slabs_clear(&code->sites);
    g_ptr_array_unref(code->copies);
    g_ptr_array_unref(code->modules);
    g_ptr_array_unref(code->binaries);
    decoder_free(code->decoder);
    g_free(code);
}

void code_capture(Code *code, CaptureLevel level)
{
    g_assert(code->site_count == 0 && (code->addresses || level == CAPTURE_NOTHING));
    code->capture_level = level;
}

CaptureLevel code_capture_level(const Code *code)
{
    return code->capture_level;
}

void code_capture_loads(Code *code, LoadFilter *wants, void *context)
{
    g_assert(!wants || (code->addresses && code->capture_level <= CAPTURE_STACK));
    code->wants_load = wants;
    code->filter_context = context;
}

bool code_captures_any(const Code *code)
{
    return code->capture_level != CAPTURE_NOTHING || code->wants_load;
}

Decoder *code_decoder(const Code *code)
{
    return code->decoder;
}

const char *code_arch(const Code *code)
{
    return decoder_arch(code->decoder);
}

bool code_has_addresses(const Code *code)
{
    return code->addresses;
}

uint32_t code_block_count(const Code *code)
{
    return code->block_count;
}

void code_keep_binary(Code *code, Binary *binary)
{
    g_ptr_array_add(code->binaries, binary);
}

Module *code_add_module(Code *code, const Module *module)
{
    Module *copy = g_memdup2(module, sizeof *module);
    g_ptr_array_add(code->modules, copy);
    return copy;
}

/* Returns the MarkedCopy of the innermost copy that has a role, from `inlined` outwards. */
static const MarkedCopy *make_copy(Code *code, const Module *module, const InlinedCopy *inlined,
                                   GHashTable *roles, GHashTable *made)
{
    while (inlined && !g_hash_table_contains(roles, inlined))
        inlined = inlined->outer;
    MarkedCopy *copy = g_hash_table_lookup(made, inlined);
    if (copy || !inlined)
        return copy;
    const MarkedCopy *outer = make_copy(code, module, inlined->outer, roles, made);
    copy = g_new(MarkedCopy, 1);
    *copy = (MarkedCopy){code->copies->len,
                         GPOINTER_TO_UINT(g_hash_table_lookup(roles, inlined)),
                         outer ? outer->depth + 1 : 0,
                         outer,
                         inlined,
                         module,
                         g_array_new(FALSE, FALSE, sizeof(Span))};
    g_ptr_array_add(code->copies, copy);
    g_hash_table_insert(made, (void *)inlined, copy);
    return copy;
}

static void add_pieces(GArray *pieces, const FlowGraph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        const FlowNode *node = &graph->nodes[i];
        if (!node->copy)
            continue;
        CopyRange *last = pieces->len ? &g_array_index(pieces, CopyRange, pieces->len - 1) : NULL;
        if (last && last->copy == node->copy && last->span.high == node->address)
            last->span.high += node->length;
        else
            g_array_append_vals(
                pieces, &(CopyRange){{node->address, node->address + node->length}, node->copy}, 1);
    }
}

static void add_host(const Code *code, Module *module, const Function *function,
                     const GPtrArray *copies)
{
    g_autoptr(InlinedHost) host = inlined_host_read(module->binary, function);
    g_autoptr(FlowGraph) graph =
        flow_graph_new(module->binary, code->decoder, host, function->address);
    if (graph->count == 0)
        return;
    copy_owners_assign(graph, copies);
    add_pieces(module->pieces, graph);
    for (uint32_t i = 0; i < copies->len; i++)
        copy_marks_add(graph, host, copies->pdata[i], module->marks);
}

static int compare_marks(const void *a, const void *b)
{
    const CallMark *left = a, *right = b;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    if (left->copy->depth != right->copy->depth)
        return COMPARE(left->copy->depth, right->copy->depth);
    return COMPARE(left->kind, right->kind);
}

void code_add_copies(Code *code, Module *module, GHashTable *roles)
{
    if (g_hash_table_size(roles) == 0)
        return;
    const uint32_t first = code->copies->len;
    g_autoptr(GHashTable) made = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = g_hash_table_get_keys(roles);
    for (const GList *item = all; item; item = item->next)
        make_copy(code, module, item->data, roles, made);

    g_autoptr(GHashTable) hosts =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (uint32_t i = first; i < code->copies->len; i++) {
        MarkedCopy *copy = code->copies->pdata[i];
        if (!g_hash_table_contains(hosts, copy->inlined->host))
            g_hash_table_insert(hosts, (void *)copy->inlined->host, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(hosts, copy->inlined->host), copy);
    }
    module->pieces = g_array_new(FALSE, FALSE, sizeof(CopyRange));
    module->marks = g_array_new(FALSE, FALSE, sizeof(CallMark));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, hosts);
    for (void *function, *copies; g_hash_table_iter_next(&iterator, &function, &copies);)
        add_host(code, module, function, copies);
    spans_sort(module->pieces);
    g_array_sort(module->marks, compare_marks);
    g_array_append_vals(module->marks, &(CallMark){.address = UINT64_MAX}, 1);
}

const MarkedCopy *module_copy_at(const Module *module, uint64_t address)
{
    const CopyRange *piece =
        module->pieces ? spans_find(module->pieces, address - module->bias) : NULL;
    return piece ? piece->copy : NULL;
}

static const CallMark *marks_at(const Site *site)
{
    const Module *module = site->module;
    if (!module || !module->marks)
        return NULL;
    const uint64_t address = site->address - module->bias;
    const CallMark *mark = &g_array_index(
        module->marks, CallMark, address ? addresses_up_to(module->marks, address - 1) : 0);
    return mark->address == address ? mark : NULL;
}

bool site_enters_any(const Site *site)
{
    return marks_at(site) != NULL;
}

Site *code_add_site(Code *code)
{
    Site *site = slabs_take(&code->sites, sizeof *site);
    site->id = code->site_count++;
    return site;
}

void code_plan_captures(Code *code, Site *site)
{
    CapturePlan plan;
    if (capture_plan_make(code->decoder, &site->instruction, code->capture_level, &plan) ||
        (code->wants_load && capture_plan_load(&site->instruction, &plan) &&
         code->wants_load(code->filter_context, site)))
        site->captures = memcpy(slabs_take(&code->sites, sizeof plan), &plan, sizeof plan);
}

const BasicBlock *code_add_block(Code *code, const Site *const *sites, uint32_t length)
{
    BasicBlock *block = slabs_take(&code->blocks, sizeof *block + length * sizeof *sites);
    block->id = code->block_count++;
    block->length = (uint16_t)length;
    memcpy(block->sites, sites, length * sizeof *sites);

    const Instruction *last = &block_last(block)->instruction;
    block->irregular = last->shape != SHAPE_REGULAR;
    block->has_sp = last->flow == FLOW_CALL || last->flow == FLOW_RETURN ||
                    (last->flow == FLOW_JUMP && last->indirect);
    block->flow = (uint8_t)last->flow;
    block->has_unknown_target = last->indirect || last->flow == FLOW_RETURN;
    block->roles = (uint8_t)sites[0]->roles;
    block->kind = (uint8_t)(sites[0]->function ? sites[0]->function->kind : FUNCTION_PLAIN);
    block->is_in_copy = sites[0]->copy != NULL;
    block->marks = marks_at(sites[0]);
    block->value_count = block->has_sp;
    for (uint32_t i = 0; i < length; i++) {
        block->value_count += instruction_value_count(&sites[i]->instruction, code->addresses);
        block->captured_count += sites[i]->captures ? sites[i]->captures->word_count : 0;
    }
    return block;
}

const BasicBlock *code_slice(Code *code, const BasicBlock *block, uint32_t first, uint32_t length)
{
    if (length == block->length)
        return block;
    void *key = GSIZE_TO_POINTER((uint64_t)block->id << 16 | first << 8 | length);
    const BasicBlock *slice = g_hash_table_lookup(code->slices, key);
    if (!slice) {
        slice = code_add_block(code, block->sites + first, length);
        g_hash_table_insert(code->slices, key, (void *)slice);
    }
    return slice;
}
