#include "driver/decode/lift/neon_moves.h"

#include "driver/decode/lift/arithmetic.h"

void neon_duplicate(Lifter *lifter, Slice to, Slice element)
{
    /* If the element is a lane of `to`, that lane keeps its value. */
    for (uint32_t lane = 0; lane < to.size / element.size; lane++)
        lift_copy(lifter, slice_lane(to, lane, element.size), element);
}

Slice neon_permuted(Lifter *lifter, const char *name, uint32_t half, Slice first, Slice second,
                    uint32_t size)
{
    const uint32_t lanes = first.size / size;
    const Slice result = lift_temporary(lifter, first.size);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        /* The second source's lanes are numbered on from the first's. */
        const uint32_t side = lane % 2 * lanes;
        const uint32_t from = name[0] == 'z'   ? side + (half * lanes + lane) / 2
                              : name[0] == 'u' ? 2 * lane + half
                                               : side + lane / 2 * 2 + half;
        lift_copy(lifter, slice_lane(result, lane, size),
                  slice_lane(from < lanes ? first : second, from % lanes, size));
    }
    return result;
}

void neon_look_up(Lifter *lifter, Slice to, const Slice *table, uint32_t count, Slice indexes,
                  bool keeps)
{
    Slice whole = table[0];
    for (uint32_t i = 1; i < count; i++)
        whole = lift_joined(lifter, whole, table[i]);
    const Slice result = keeps ? lift_saved(lifter, to) : lift_temporary(lifter, to.size);
    lifter->has_lanes = true;
    for (uint32_t lane = 0; lane < to.size; lane++)
        lift_add(lifter, (MicroOperation){MICRO_LOOKUP, keeps ? VARIANT_UNCHANGED : VARIANT_ZERO,
                                          .to = slice_lane(result, lane, 1),
                                          .from = {whole, slice_lane(indexes, lane, 1)}});
    lift_copy(lifter, to, result);
}

static void transfer(Lifter *lifter, Slice bytes, uint32_t offset, bool stores)
{
    if (stores)
        lift_store(lifter, 0, offset, bytes);
    else
        lift_copy(lifter, bytes, slice_part(slice_memory(0, 0), offset, bytes.size));
}

void neon_transfer(Lifter *lifter, const NeonStructures *structures, bool stores)
{
    const Slice *registers = structures->registers;
    const uint32_t members = structures->members, each = structures->count / members;
    lifter->has_lanes = true;
    if (structures->replicates) {
        for (uint32_t i = 0; i < structures->count; i++)
            neon_duplicate(lifter, registers[i],
                           slice_lane(slice_memory(0, 0), i / each, structures->member_size));
        return;
    }
    const uint32_t size = members == 1 ? registers[0].size : structures->member_size;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < each; i++)
        for (uint32_t lane = 0; lane < registers[0].size / size; lane++)
            for (uint32_t member = 0; member < members; member++, offset += size)
                transfer(lifter, slice_lane(registers[member * each + i], lane, size), offset,
                         stores);
}
