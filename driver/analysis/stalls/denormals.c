#include "driver/analysis/stalls/denormals.h"

#include "driver/decode/lifter.h"

void denormals_find_inputs(const Site *site, Decoder *decoder, GArray *inputs)
{
    if (!site->captures)
        return;
    g_autoptr(GArray) steps = decoder_lift(decoder, &site->instruction, NULL);
    g_autoptr(GArray) lanes = lanes_find(site, steps, decoder);
    for (uint32_t i = 0; lanes && i < lanes->len; i++) {
        const Lane *lane = &g_array_index(lanes, Lane, i);
        for (uint32_t k = 0; micro_minds_denormals(&lane->step) && k < lane->input_count; k++) {
            const LaneInput *input = &lane->inputs[k];
            if (input->kind == INPUT_CAPTURED && input->size == operand_type_size(lane->step.type))
                g_array_append_vals(inputs,
                                    &(RealInput){input->offset, input->size, lane->mask_bit}, 1);
        }
    }
}
