#include "driver/analysis/dataflow/data_path/replay/lifted_code.h"

#include <string.h>

#include "driver/program/operand_values.h"
#include "reports/profile/software_operations.h"

LiftedCode *lifted_code_new(ProfileBuilder *builder, Decoder *decoder, Memories *memories,
                            const LoopNest *nest, const GPtrArray *sites, const GArray *roles)
{
    Profile *profile = builder_profile(builder);

    LiftedCode *code = g_new(LiftedCode, 1);
    *code = (LiftedCode){builder,
                         profile,
                         decoder,
                         decoder_convention(decoder),
                         memories,
                         nest->graph,
                         nest,
                         sites,
                         roles,
                         g_new0(LiftedSite *, sites->len + 1),
                         g_new0(const Site *, profile->instructions->len + 1),
                         g_new0(uint64_t, profile->instructions->len + 1)};
    for (uint32_t i = 0; i < sites->len; i++) {
        const Site *site = sites->pdata[i];
        const uint32_t row = site ? builder_instruction(builder, site) : PROFILE_NONE;
        if (row != PROFILE_NONE && (!code->by_row[row] || !site->instruction.is_skipped))
            code->by_row[row] = site;
    }
    return code;
}

void lifted_code_free(LiftedCode *code)
{

    g_free(code->by_id);
    g_free(code->by_row);
    g_free(code->followed);
    slabs_clear(&code->slabs);
    g_free(code);
}

static void describe_operand(LiftedCode *code, LiftedSite *lifted, uint32_t index)
{
    const WatchedOperand *watched = memories_operand(code->memories, lifted->site, index);
    const uint32_t size = MIN(lifted->site->instruction.operands[index].size, MEMORY_MAX_BYTES);
    /* The log names no memory for an access that came before the operand was seen to move. */
    lifted->operands[index] = (LiftedOperand){
        watched->shares ? g_array_index(watched->shares, MemoryShare, 0).memory : MEMORY_NONE,
        watched->state == OPERAND_SLOT, .tags = slabs_take(&code->slabs, size * sizeof(Tag))};
}

LiftedSite *lifted_code_lift(LiftedCode *code, const Site *site)
{
    g_autoptr(GArray) steps = decoder_lift(code->decoder, &site->instruction, NULL);
    MicroOperation *kept = slabs_take(&code->slabs, (steps->len + 1) * sizeof *kept);
    LiftedSite *lifted = slabs_take(&code->slabs, sizeof *lifted);
    *lifted = (LiftedSite){site,
                           kept,
                           steps->len,
                           instruction_value_count(&site->instruction, true),
                           site_captured_count(site),
                           PROFILE_NONE,
                           PROFILE_NONE};
    for (uint32_t i = 0; i < steps->len; i++) {
        kept[i] = g_array_index(steps, MicroOperation, i);
        lifted->has_lanes |= kept[i].is_lane;
        for (uint32_t k = 0; k < G_N_ELEMENTS(kept[i].from); k++)
            lifted->reads_memory |=
                kept[i].from[k].start >= FILE_MEMORY && kept[i].from[k].start < FILE_TEMPORARIES;
    }
    return lifted;
}

LiftedSite *lifted_code_add(LiftedCode *code, const Site *site)
{
    LiftedSite *lifted = code->by_id[site->id] = lifted_code_lift(code, site);
    const uint32_t row = lifted->row = builder_instruction(code->builder, site);
    const SourceRole role = lifted->role = g_array_index(code->roles, SourceRole, site->id);
    lifted->loop = row == PROFILE_NONE ? PROFILE_NONE : code->nest->innermost[row];
    lifted->is_data = role.role == FOR_DATA &&
                      (role.varies || !site->module->is_system || site->module->has_chosen);
    lifted->is_header =
        lifted->loop != PROFILE_NONE && loop_nest_at(code->nest, lifted->loop)->header == row;
    lifted->is_helper = software_is_in_helper(code->profile, row);

    for (uint32_t i = 0; i < site->instruction.operand_count; i++)
        describe_operand(code, lifted, i);
    return lifted;
}
