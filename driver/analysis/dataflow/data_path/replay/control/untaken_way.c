#include "driver/analysis/dataflow/data_path/replay/control/untaken_way.h"

#include <string.h>

#include "driver/symbols/elf/contents.h"

enum { NEARBY_ROWS = 256 };

static bool is_same_variable(const Site *a, const MemoryOperand *x, const Site *b,
                             const MemoryOperand *y)
{
    if (x->base != y->base || x->index != REGISTER_NONE || y->index != REGISTER_NONE)
        return false;
    return x->base == REGISTER_PC ? site_next(a) + (uint64_t)x->displacement ==
                                        site_next(b) + (uint64_t)y->displacement
                                  : x->displacement == y->displacement;
}

/* The address of a variable is known only from an instruction nearby that accessed it too. */
static void find_twin(LiftedCode *code, const LiftedSite *branch, LiftedSite *untaken,
                      uint32_t operand)
{
    const Site *site = untaken->site;
    const uint32_t end = MIN(branch->row + NEARBY_ROWS, code->profile->instructions->len);
    for (uint32_t row = branch->row - MIN(branch->row, NEARBY_ROWS); row < end; row++) {
        const Site *other = code->by_row[row];
        for (uint32_t i = 0;
             other->function == site->function && i < other->instruction.operand_count; i++) {
            const MemoryOperand *known = &other->instruction.operands[i];
            const bool is_direct =
                known->base == REGISTER_PC ||
                memories_operand(code->memories, other, i)->state == OPERAND_SLOT;
            if (is_direct &&
                is_same_variable(site, &site->instruction.operands[operand], other, known)) {
                untaken->operands[operand] =
                    (LiftedOperand){.twin = lifted_row(code, row), .twin_operand = i};
                return;
            }
        }
    }
}

static void add_site(LiftedCode *code, const LiftedSite *branch, const Site *site, UntakenWay *way)
{
    LiftedSite *lifted =
        lifted_code_lift(code, memcpy(slabs_take(&code->slabs, sizeof *site), site, sizeof *site));
    for (uint32_t i = 0; i < site->instruction.operand_count; i++)
        find_twin(code, branch, lifted, i);
    way->sites[way->count++] = lifted;
}

static uint32_t row_in_loop(const LiftedCode *code, const LiftedSite *branch, uint64_t address)
{
    const uint32_t row = builder_find_instruction(code->builder, branch->site->module, address);
    return row != PROFILE_NONE && code->by_row[row]->function == branch->site->function &&
                   (branch->loop == PROFILE_NONE ||
                    loop_nest_contains(code->nest, branch->loop, row))
               ? row
               : PROFILE_NONE;
}

UntakenEnd untaken_way_find(LiftedCode *code, const LiftedSite *branch, UntakenWay *way)
{
    const Cost *cost =
        &g_array_index(code->profile->instructions, ProfileInstruction, branch->row).cost;
    const Module *module = branch->site->module;
    if (branch->site->instruction.flow != FLOW_BRANCH || !module->binary ||
        (cost->branches_taken > 0 && cost->branches_taken < cost->instructions))
        return UNTAKEN_UNKNOWN;
    Site site = *branch->site;
    site.address = cost->branches_taken ? site_next(&site) : site_target(&site);
    for (way->count = 0; way->count < MAX_UNTAKEN;) {
        if (builder_find_instruction(code->builder, module, site.address) != PROFILE_NONE) {
            way->row = row_in_loop(code, branch, site.address);
            return way->row != PROFILE_NONE ? UNTAKEN_REJOINS : UNTAKEN_LEAVES;
        }
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(module->binary, site.address - module->bias, &size);
        decoder_decode_in(code->decoder, site.instruction.next_mode, bytes, size, site.address,
                          &site.instruction);
        const Flow flow = site.instruction.flow;
        if (flow > FLOW_JUMP || site.instruction.indirect)
            return flow == FLOW_RETURN ? UNTAKEN_LEAVES : UNTAKEN_UNKNOWN;
        add_site(code, branch, &site, way);
        const bool jumps =
            flow == FLOW_JUMP ||
            (flow == FLOW_BRANCH && row_in_loop(code, branch, site_target(&site)) != PROFILE_NONE);
        site.address = jumps ? site_target(&site) : site_next(&site);
    }
    return UNTAKEN_UNKNOWN;
}
