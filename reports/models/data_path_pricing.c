#include "reports/models/data_path_pricing.h"

#include "reports/profile/named_sums.h"

static uint64_t count_of(const GArray *operations, const char *op, const char *type)
{
    uint64_t count = 0;
    for (uint32_t i = 0; operations && i < operations->len; i++) {
        const ProfileOperation *row = &g_array_index(operations, ProfileOperation, i);
        count += g_str_equal(row->op, op) && g_str_equal(row->type, type) ? row->count : 0;
    }
    return count;
}

/* Returns how many of an instruction's products on the data path are fused with a sum there. */
static uint64_t count_fused(const ProfileInstruction *row, const Model *model, const char *type)
{
    const GArray *data = row->data_operations;
    if (!count_of(row->operations, "fma", type) || !model_entry(model, "fma", type)->line)
        return 0;
    return MIN(count_of(data, "mul", type),
               count_of(data, "add", type) + count_of(data, "sub", type));
}

static void add_instruction(NamedSums *sums, const ProfileInstruction *row, const Model *model)
{
    const GArray *data = row->data_operations;
    for (uint32_t i = 0; data && i < data->len; i++) {
        ProfileOperation part = g_array_index(data, ProfileOperation, i);
        const uint64_t fused = count_fused(row, model, part.type);
        if (fused && g_str_equal(part.op, "mul"))
            named_sums_add(sums, &(ProfileOperation){"fma", part.type, fused});
        if (g_str_equal(part.op, "mul") || g_str_equal(part.op, "add"))
            part.count -= MIN(part.count, fused);
        else if (g_str_equal(part.op, "sub"))
            part.count -= MIN(part.count, fused - MIN(fused, count_of(data, "add", part.type)));
        named_sums_add(sums, &part);
    }
}

GArray *data_path_operations(const Profile *profile, const Model *model)
{
    g_autoptr(NamedSums) sums = named_sums_new();
    for (uint32_t i = 0; i < profile->instructions->len; i++)
        add_instruction(sums, &g_array_index(profile->instructions, ProfileInstruction, i), model);
    GArray *operations = g_array_new(false, false, sizeof(ProfileOperation));
    named_sums_to_operations(sums, operations);
    return operations;
}

uint64_t data_path_storage(const Profile *profile)
{
    const GArray *memories = profile->data_path.memories;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < memories->len; i++)
        bytes += g_array_index(memories, ProfileMemory, i).size;
    return bytes;
}

uint64_t data_path_price_memories(const Profile *profile, const Model *model, bool by_size,
                                  GArray *memories, ModelEntry *mean)
{
    *mean = *model_entry(model, "d1", NULL);
    const Figure flat = mean->figures[FIGURE_ENERGY];
    Figure sum = {0};
    uint64_t all_bytes = 0;
    for (uint32_t i = 0; i < profile->data_path.memories->len; i++) {
        const ProfileMemory *object = &g_array_index(profile->data_path.memories, ProfileMemory, i);
        const uint64_t bytes = traffic_bytes(&object->traffic);
        const Figure each = by_size ? model_sram_energy(model, object->size) : flat;
        const EstimateMemory memory = {object, each, (double)bytes * each.value};
        g_array_append_val(memories, memory);
        sum = (Figure){sum.value + memory.energy_pj, MAX(sum.basis, each.basis)};
        all_bytes += bytes;
    }
    if (all_bytes && by_size && model_has_srams(model))
        mean->figures[FIGURE_ENERGY] = (Figure){sum.value / (double)all_bytes, sum.basis};
    return all_bytes;
}
