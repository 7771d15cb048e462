/* Answers each question once. A function is read in three passes: steps.c decodes it, frame.c finds
 * the shape of its frame, and pointers.c follows its pointers. trail.c follows a new block. */
#include "driver/typeinfer/type_inference.h"

#include "driver/symbols/dwarf/debug_info.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/typeinfer/allocation_name.h"
#include "driver/typeinfer/forward_slice.h"

typedef struct {
    const Module *module; /* another may be loaded at the same address later */
    const GArray *slots;
} KnownSlots;

struct TypeInference {
    GHashTable *decoders;    /* the name of an architecture → Decoder, or NULL */
    GHashTable *grounds;     /* Module → Ground */
    GHashTable *slots;       /* address → KnownSlots */
    GHashTable *uses;        /* a site's operand → Use, or NULL */
    GHashTable *receipts[2]; /* by `is_stored`: Origin → AllocationName */
    GStringChunk *names;
    GArray *no_slots;
};

static GHashTable *new_table(void *free_value)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_value);
}

static void free_ground(Ground *ground)
{
    g_hash_table_unref(ground->endings);
    g_hash_table_unref(ground->readings);
    g_hash_table_unref(ground->trails);
    g_free(ground);
}

TypeInference *inference_new(void)
{
    TypeInference *inference = g_new(TypeInference, 1);
    *inference = (TypeInference){
        .decoders =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)decoder_free),
        .grounds = new_table(free_ground),
        .slots = new_table(g_free),
        .uses = new_table(g_free),
        .receipts = {new_table(allocation_name_free), new_table(allocation_name_free)},
        .names = g_string_chunk_new(4096),
        .no_slots = g_array_new(FALSE, FALSE, sizeof(FrameSlot)),
    };
    return inference;
}

void inference_free(TypeInference *inference)
{
    g_hash_table_unref(inference->receipts[false]);
    g_hash_table_unref(inference->receipts[true]);
    g_hash_table_unref(inference->uses);
    g_hash_table_unref(inference->slots);
    g_hash_table_unref(inference->grounds);
    g_hash_table_unref(inference->decoders);
    g_string_chunk_free(inference->names);
    g_array_unref(inference->no_slots);
    g_free(inference);
}

/* NULL if the module's code cannot be read. */
static Ground *ground_of(TypeInference *inference, const Module *module)
{
    Ground *ground = g_hash_table_lookup(inference->grounds, module);
    if (ground || !module->binary)
        return ground;
    const char *arch = binary_arch(module->binary);
    if (!g_hash_table_contains(inference->decoders, arch))
        g_hash_table_insert(inference->decoders, (void *)arch, decoder_new(arch, NULL));
    Decoder *decoder = g_hash_table_lookup(inference->decoders, arch);
    if (!decoder)
        return NULL;
    ground = g_new(Ground, 1);
    *ground = (Ground){
        .module = module,
        .binary = module->binary,
        .has_dwarf =
            (!module->is_system || module->has_chosen) && binary_has_debug_info(module->binary),
        .decoder = decoder,
        .convention = decoder_convention(decoder),
        .global_pointer = binary_global_pointer(module->binary),
        .names = inference->names,
        .endings = new_table(NULL),
        .readings = new_table(reading_free),
        .trails = new_table(trail_free),
    };
    g_hash_table_insert(inference->grounds, (void *)module, ground);
    return ground;
}

/* NULL unless the function there has debug information. */
static Reading *described_at(TypeInference *inference, const Module *module, uint64_t address)
{
    Ground *ground = ground_of(inference, module);
    if (!ground || !ground->has_dwarf || !binary_locals_at(ground->binary, address - module->bias))
        return NULL;
    return reading_at(ground, address - module->bias);
}

const GArray *inference_slots(TypeInference *inference, const Module *module, uint64_t address)
{
    KnownSlots *known = g_hash_table_lookup(inference->slots, GSIZE_TO_POINTER(address));
    if (known && known->module == module)
        return known->slots;
    const Reading *reading = described_at(inference, module, address);
    known = g_new(KnownSlots, 1);
    *known =
        (KnownSlots){module, reading ? variables_slots(reading->variables, address - module->bias)
                                     : inference->no_slots};
    g_hash_table_insert(inference->slots, GSIZE_TO_POINTER(address), known);
    return known->slots;
}

static PointerUse *find_use(TypeInference *inference, const Site *site, uint32_t operand)
{
    const Reading *reading = described_at(inference, site->module, site->address);
    const uint64_t address = site->address - site->module->bias;
    const Value value = reading ? reading_note(reading, address, NOTE_OPERAND + operand) : NOTHING;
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
    AllocationName *receipt =
        g_hash_table_lookup(inference->receipts[is_stored], frames->return_addresses);
    if (receipt)
        return receipt;
    g_autofree Ground **grounds = g_new(Ground *, frames->count);
    for (uint32_t i = 0; i < frames->count; i++)
        grounds[i] = ground_of(inference, frames->modules[i]);
    receipt = allocation_name_new(frames, grounds, is_stored);
    g_hash_table_insert(inference->receipts[is_stored], (void *)frames->return_addresses, receipt);
    return receipt;
}
