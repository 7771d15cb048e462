/* Translates between the program's addresses and those of its files, and caches every answer. */
#include "driver/typeinfer/type_inference.h"

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/variables/locals.h"
#include "driver/typeinfer/allocation_name.h"
#include "driver/typeinfer/forward_slice.h"
#include "driver/typeinfer/function_analysis.h"
#include "driver/typeinfer/wrappers.h"

typedef struct {
    const Module *module; /* Another module may be loaded at the same address later. */
    const GArray *slots;
} KnownSlots;

struct TypeInference {
    GHashTable *decoders; /* This maps an architecture's name to its Decoder, or to NULL. */
    GHashTable *contexts; /* This maps a Module to its ModuleContext. */
    GHashTable *slots;    /* This maps an address to its KnownSlots. */
    GHashTable *uses;     /* This maps a site's operand to its PointerUse, or to NULL. */
    /* These cache the AllocationNames, and are indexed by `is_stored`. */
    GHashTable *allocation_names[2];
    GStringChunk *names;
    GArray *no_slots;
};

static GHashTable *new_table(void *free_value)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_value);
}

static void free_context(ModuleContext *context)
{
    g_hash_table_unref(context->no_return);
    g_hash_table_unref(context->functions);
    g_hash_table_unref(context->slices);
    g_free(context);
}

TypeInference *inference_new(void)
{
    TypeInference *inference = g_new(TypeInference, 1);
    *inference = (TypeInference){
        .decoders =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)decoder_free),
        .contexts = new_table(free_context),
        .slots = new_table(g_free),
        .uses = new_table(g_free),
        .allocation_names = {new_table(allocation_name_free), new_table(allocation_name_free)},
        .names = g_string_chunk_new(4096),
        .no_slots = g_array_new(FALSE, FALSE, sizeof(FrameSlot)),
    };
    return inference;
}

void inference_free(TypeInference *inference)
{
    g_hash_table_unref(inference->allocation_names[false]);
    g_hash_table_unref(inference->allocation_names[true]);
    g_hash_table_unref(inference->uses);
    g_hash_table_unref(inference->slots);
    g_hash_table_unref(inference->contexts);
    g_hash_table_unref(inference->decoders);
    g_string_chunk_free(inference->names);
    g_array_unref(inference->no_slots);
    g_free(inference);
}

/* Returns NULL if the module's code cannot be read. */
static ModuleContext *context_of(TypeInference *inference, const Module *module)
{
    ModuleContext *context = g_hash_table_lookup(inference->contexts, module);
    if (context || !module->binary)
        return context;
    const char *arch = binary_arch(module->binary);
    if (!g_hash_table_contains(inference->decoders, arch))
        g_hash_table_insert(inference->decoders, (void *)arch, decoder_new(arch, NULL));
    Decoder *decoder = g_hash_table_lookup(inference->decoders, arch);
    if (!decoder)
        return NULL;
    context = g_new(ModuleContext, 1);
    *context = (ModuleContext){
        .module = module,
        .binary = module->binary,
        .has_dwarf =
            (!module->is_system || module->has_chosen) && binary_has_debug_info(module->binary),
        .decoder = decoder,
        .convention = decoder_convention(decoder),
        .global_pointer = binary_global_pointer(module->binary),
        .names = inference->names,
        .no_return = new_table(NULL),
        .functions = new_table(facts_free),
        .slices = new_table(slice_free),
    };
    g_hash_table_insert(inference->contexts, (void *)module, context);
    return context;
}

/* Returns NULL unless the function at `address` has debug information. */
static FunctionFacts *described_at(TypeInference *inference, const Module *module, uint64_t address)
{
    ModuleContext *context = context_of(inference, module);
    if (!context || !context->has_dwarf ||
        !binary_locals_at(context->binary, address - module->bias))
        return NULL;
    return function_analysis_at(context, address - module->bias);
}

const GArray *inference_known_slots(const TypeInference *inference, const Module *module,
                                    uint64_t address)
{
    const KnownSlots *known = g_hash_table_lookup(inference->slots, GSIZE_TO_POINTER(address));
    return known && known->module == module ? known->slots : NULL;
}

const GArray *inference_slots(TypeInference *inference, const Module *module, uint64_t address)
{
    const GArray *slots = inference_known_slots(inference, module, address);
    if (slots)
        return slots;
    const FunctionFacts *facts = described_at(inference, module, address);
    KnownSlots *known = g_new(KnownSlots, 1);
    *known = (KnownSlots){module, facts ? variables_slots(facts->variables, address - module->bias)
                                        : inference->no_slots};
    g_hash_table_insert(inference->slots, GSIZE_TO_POINTER(address), known);
    return known->slots;
}

static PointerUse *find_use(TypeInference *inference, const Site *site, uint32_t operand)
{
    const FunctionFacts *facts = described_at(inference, site->module, site->address);
    const uint64_t address = site->address - site->module->bias;
    const AbstractValue value =
        facts ? facts_value(facts, address, FACT_OPERAND + operand) : UNKNOWN_VALUE;
    if (value.kind != VALUE_TYPED)
        return NULL;
    PointerUse *use = g_new(PointerUse, 1);
    *use = (PointerUse){{value.target, value.name}, value.is_exact, value.offset};
    binary_frames_at(site->module->binary, address, &use->pointer.place, 1);
    return use;
}

const PointerUse *inference_use(TypeInference *inference, const Site *site, uint32_t operand)
{
    void *key = (void *)&site->instruction.operands[operand];
    void *use;
    if (!g_hash_table_lookup_extended(inference->uses, key, NULL, &use)) {
        use = find_use(inference, site, operand);
        g_hash_table_insert(inference->uses, key, use);
    }
    return use;
}

const AllocationName *inference_allocation_name(TypeInference *inference,
                                                const AllocationFrames *frames, bool is_stored)
{
    AllocationName *allocation =
        g_hash_table_lookup(inference->allocation_names[is_stored], frames->return_addresses);
    if (allocation)
        return allocation;
    g_autofree ModuleContext **contexts = g_new(ModuleContext *, frames->count);
    for (uint32_t i = 0; i < frames->count; i++)
        contexts[i] = context_of(inference, frames->modules[i]);
    allocation =
        allocation_name_new(frames, contexts, is_stored ? HANDOVER_STORED : HANDOVER_RESULT);
    g_hash_table_insert(inference->allocation_names[is_stored], (void *)frames->return_addresses,
                        allocation);
    return allocation;
}

CallWrappers *inference_wrappers(TypeInference *inference, const Module *module,
                                 uint64_t return_address, Handover handover)
{
    ModuleContext *context = context_of(inference, module);
    return context ? wrappers_find(context, return_address - module->bias, handover) : NULL;
}

const Type *inference_received_struct(TypeInference *inference, const Module *module,
                                      uint64_t return_address)
{
    ModuleContext *context = context_of(inference, module);
    return context && context->has_dwarf
               ? wrappers_received_struct(context, return_address - module->bias)
               : NULL;
}
