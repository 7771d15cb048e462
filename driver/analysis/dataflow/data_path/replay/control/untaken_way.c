#include "driver/analysis/dataflow/data_path/replay/control/untaken_way.h"

#include "driver/symbols/elf/contents.h"

enum { MAX_INSTRUCTIONS = 48, NEARBY_ROWS = 256 };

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
static void mark_variable(LiftedCode *code, const LiftedSite *branch, const Site *site,
                          uint32_t operand, Variables *variables, UntakenWay *way)
{
    const uint32_t end = MIN(branch->row + NEARBY_ROWS, code->profile->instructions->len);
    for (uint32_t row = branch->row - MIN(branch->row, NEARBY_ROWS); row < end; row++) {
        const Site *other = code->by_row[row];
        for (uint32_t i = 0;
             other->function == branch->site->function && i < other->instruction.operand_count;
             i++) {
            const MemoryOperand *known = &other->instruction.operands[i];
            const bool is_direct =
                known->base == REGISTER_PC ||
                memories_operand(code->memories, other, i)->state == OPERAND_SLOT;
            if (is_direct &&
                is_same_variable(site, &site->instruction.operands[operand], other, known)) {
                value_numbers_mark_variable(&way->written, variables, lifted_row(code, row), i);
                return;
            }
        }
    }
}

static void mark_written(LiftedCode *code, const LiftedSite *branch, const Site *site,
                         Variables *variables, UntakenWay *way)
{
    g_autoptr(GArray) steps = decoder_lift(code->decoder, &site->instruction, NULL);
    for (uint32_t i = 0; i < steps->len; i++) {
        const MicroOperation *step = &g_array_index(steps, MicroOperation, i);
        if (step->kind == MICRO_STORE)
            mark_variable(code, branch, site, step->operand, variables, way);
        else
            value_numbers_mark_register(&way->written, step->to);
    }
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

bool untaken_way_find(LiftedCode *code, const LiftedSite *branch, Variables *variables,
                      UntakenWay *way)
{
    const Cost *cost =
        &g_array_index(code->profile->instructions, ProfileInstruction, branch->row).cost;
    const Module *module = branch->site->module;
    if (branch->site->instruction.flow != FLOW_BRANCH || !module->binary ||
        (cost->branches_taken > 0 && cost->branches_taken < cost->instructions))
        return false;
    Site site = *branch->site;
    site.address = cost->branches_taken ? site_next(&site) : site_target(&site);
    for (uint32_t i = 0; i < MAX_INSTRUCTIONS; i++) {
        if (builder_find_instruction(code->builder, module, site.address) != PROFILE_NONE) {
            way->row = row_in_loop(code, branch, site.address);
            return way->row != PROFILE_NONE;
        }
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(module->binary, site.address - module->bias, &size);
        decoder_decode_in(code->decoder, site.instruction.next_mode, bytes, size, site.address,
                          &site.instruction);
        const Flow flow = site.instruction.flow;
        if (flow > FLOW_JUMP || site.instruction.indirect)
            return false;
        mark_written(code, branch, &site, variables, way);
        way->has_branch |= flow == FLOW_BRANCH;
        const bool jumps =
            flow == FLOW_JUMP ||
            (flow == FLOW_BRANCH && row_in_loop(code, branch, site_target(&site)) != PROFILE_NONE);
        site.address = jumps ? site_target(&site) : site_next(&site);
    }
    return false;
}
