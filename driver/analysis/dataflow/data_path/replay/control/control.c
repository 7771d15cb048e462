#include "driver/analysis/dataflow/data_path/replay/control/control.h"

#include "driver/analysis/dataflow/data_path/replay/accesses.h"
#include "driver/analysis/dataflow/data_path/replay/control/branch_regions.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"

typedef struct {
    uint32_t loop;
    uint64_t frame;
} OpenLoop;

typedef struct {
    const BranchRegion *region;
    uint64_t frame;

    uint32_t decision; /* This has all its tests, and those of the branches around it. */
    uint32_t barrier;  /* All work waits for this test, which is its own or one around it, or 0. */
} OpenBranch;

void control_init(Machine *machine)
{
    machine->loops = g_array_new(FALSE, FALSE, sizeof(OpenLoop));
    machine->branches = g_array_new(FALSE, FALSE, sizeof(OpenBranch));
    machine->open_entries = g_new0(uint32_t, machine->code->nest->loops->len + 1);
}

void control_clear(Machine *machine)
{
    g_array_unref(machine->loops);
    g_array_unref(machine->branches);
    g_free(machine->open_entries);
}

static OpenBranch *branch_at(const Machine *machine, uint32_t index)
{
    return &g_array_index(machine->branches, OpenBranch, index);
}

static OpenBranch *last_branch(const Machine *machine)
{
    return machine->branches->len ? branch_at(machine, machine->branches->len - 1) : NULL;
}

static const OpenLoop *last_loop(const Machine *machine)
{
    return machine->loops->len ? &g_array_index(machine->loops, OpenLoop, machine->loops->len - 1)
                               : NULL;
}

/* A variable that this call has not stored to yet is where the run first had it. */
static uint64_t address_of(const Machine *machine, const ChosenValue *value, uint64_t frame)
{
    const WatchedOperand *watched =
        memories_operand(machine->code->memories, value->site->site, value->operand);
    const LiftedOperand *operand = &value->site->operands[value->operand];
    if (operand->is_slot)
        return frame + watched->offset;
    return operand->stored_at > machine->call_start ? operand->stored_to : watched->first_address;
}

static void choose_values(Machine *machine, const ChosenValues *values, uint64_t frame)
{
    for (const ChosenValue *value = values->all; value < values->all + values->count; value++) {
        if (value->site)
            access_choose(machine, address_of(machine, value, frame), value->bytes.size,
                          machine->decision);
        else
            operand_choose(machine, machine_tags(machine, value->bytes), value->bytes.size,
                           machine->decision);
    }
}

typedef enum { END_AT_JOIN, END_OF_LOOP, END_OF_FUNCTION } BranchEnd;

/* Branches that end together all take the last one's decision, which has the tests of the others. A
 * later branch may outlast them, if it has a way that they did not know of. */
static void close_branches(Machine *machine, BranchEnd end, uint32_t number, uint64_t frame)
{
    for (uint32_t i = machine->branches->len; i > 0 && branch_at(machine, i - 1)->frame <= frame;
         i--) {
        const OpenBranch *branch = branch_at(machine, i - 1);
        const uint32_t own = end == END_AT_JOIN ? branch->region->join : branch->region->loop;
        if (branch->frame < frame || (end != END_OF_FUNCTION && own == number)) {
            choose_values(machine, &branch->region->chosen, branch->frame);
            g_array_remove_index(machine->branches, i - 1);
        }
    }
    machine->decision = last_branch(machine) ? last_branch(machine)->decision : 0;
}

/* In a recursion, only the outermost entry of a loop has markers. */
static void add_marker(Machine *machine, NodeForm form, uint32_t loop)
{
    LiftedCode *code = machine->code;
    LiftedSite *header = lifted_row(code, loop_nest_at(code->nest, loop)->header);
    machine->turn_start = machine->nodes->count - 1;
    if (header && machine->open_entries[loop] == 1)
        machine->turn_start = nodes_add(
            machine->nodes, nodes_find_kind(machine->nodes, header, &(KindKey){form}), 0, NULL, 0);
}

static void leave_loop(Machine *machine)
{
    const OpenLoop open = *last_loop(machine);
    close_branches(machine, END_OF_LOOP, open.loop, open.frame);
    add_marker(machine, FORM_EXIT, open.loop);
    machine->open_entries[open.loop]--;
    machine->loops->len--;
}

/* Enters a loop, and before it those around it, up to `outer`. */
static void enter_loop(Machine *machine, uint32_t loop, uint32_t outer)
{
    if (loop == outer)
        return;
    enter_loop(machine, loop_nest_at(machine->code->nest, loop)->parent, outer);
    g_array_append_vals(machine->loops, &(OpenLoop){loop, machine->frame}, 1);
    machine->open_entries[loop]++;
    add_marker(machine, FORM_TURN, loop);
}

static uint32_t current_loop(const Machine *machine)
{
    const OpenLoop *open = last_loop(machine);
    return open && open->frame == machine->frame ? open->loop : PROFILE_NONE;
}

static void follow_loops(Machine *machine)
{
    const LiftedSite *site = machine->site;
    while (current_loop(machine) != PROFILE_NONE &&
           !loop_nest_contains(machine->code->nest, current_loop(machine), site->row))
        leave_loop(machine);
    if (site->loop == current_loop(machine) && site->is_header)
        add_marker(machine, FORM_TURN, site->loop);
    else
        enter_loop(machine, site->loop, current_loop(machine));
}

static void follow_copies(Machine *machine, const BranchRegion *region)
{
    const uint32_t row = machine->site->row;
    if (machine->is_on_own_side && !rows_contain(&region->own, row)) {
        choose_values(machine, &region->own_results, machine->frame);
        machine->is_on_own_side = false;
    }
    if (!machine->is_on_own_side && rows_contain(&region->waiting, row)) {
        machine->wait = machine->last_test;
        machine->barrier = nodes_join(machine->nodes, machine->barrier, machine->wait);
    }
}

void control_arrive(Machine *machine)
{
    const LiftedSite *site = machine->site;
    machine->wait = machine->barrier = machine->load_barrier = 0;
    if (site->row == PROFILE_NONE || !machine->counted)
        return;
    if (site->is_join && machine->branches->len)
        close_branches(machine, END_AT_JOIN, site->row, machine->frame);
    if (site->is_header || site->loop != current_loop(machine))
        follow_loops(machine);
    const OpenBranch *branch = last_branch(machine);
    machine->barrier = machine->load_barrier = branch ? branch->barrier : 0;
    if (branch && branch->region->has_later_tests && site->site->instruction.flow == FLOW_BRANCH)
        machine->barrier = machine->decision;
    if (machine->last_test > machine->call_start && machine->last_frame == machine->frame)
        follow_copies(machine, machine->last_region);
}

void control_branch(Machine *machine, const MicroOperation *step)
{
    LiftedSite *site = machine->site;
    uint32_t test =
        operand_dependence(machine, machine_tags(machine, step->from[0]), step->from[0].size);
    if (!test || site->row == PROFILE_NONE || !machine->counted)
        return;

    if (!site->region)
        site->region = branch_region_find(
            machine->code, site, last_branch(machine) ? last_branch(machine)->region : NULL);
    machine->nodes->uses[test] |=
        site->region->has_loop && !site->role.branches_on_data ? USED_IN_BOUND : 0;
    /* What waits for a test of a counter against a bound does not compute with that bound. */
    if (!nodes_have(machine->nodes, test, NODE_TEST))
        test = nodes_add(machine->nodes, KIND_OF_JOINS, 1, &(NodeInput){test, UINT8_MAX}, 1);
    nodes_mark(machine->nodes, test, NODE_ROOT | NODE_TEST);
    machine->decision = nodes_join(machine->nodes, machine->decision, test);

    machine->last_region = site->region;
    machine->last_test = test;
    machine->last_frame = machine->frame;
    machine->is_on_own_side = site->region->own.count > 0;
    const uint32_t outer = last_branch(machine) ? last_branch(machine)->barrier : 0;
    const uint32_t barrier = site->region->is_long ? machine->decision : outer;
    /* A branch that runs again before its ways have met, as a loop's exit does, has one entry. */
    for (uint32_t i = machine->branches->len; i > 0; i--) {
        const OpenBranch *branch = branch_at(machine, i - 1);
        if (branch->frame != machine->frame || branch->region->join != site->region->join)
            break;
        if (branch->region == site->region) {
            g_array_remove_index(machine->branches, i - 1);
            break;
        }
    }
    g_array_append_vals(machine->branches,
                        &(OpenBranch){site->region, machine->frame, machine->decision, barrier}, 1);
}

void control_return(Machine *machine, uint64_t frame)
{
    while (last_loop(machine) && last_loop(machine)->frame < frame)
        leave_loop(machine);
    close_branches(machine, END_OF_FUNCTION, 0, frame);
}
