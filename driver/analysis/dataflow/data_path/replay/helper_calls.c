#include "driver/analysis/dataflow/data_path/replay/helper_calls.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/accesses.h"
#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/analysis/dataflow/data_path/replay/operations/flags.h"
#include "driver/symbols/elf/contents.h"
#include "reports/profile/software_operations.h"

enum { X87_BYTES = 10, X87_SLOT = 16 };

typedef struct {
    Machine *machine;
    ProfileOperation operation;
    uint32_t size; /* This is the size of the operation's type. */
    bool is_float, is_in_vectors;
} Signature;

static Signature signature_of(Machine *machine, ProfileOperation operation, const char *name)
{
    const Binary *binary = machine->site->site->module->binary;
    const bool is_float = *operation.type != 'i';
    /* The compiler's helpers of Arm and RISC-V take floats as integers, whatever the hardware has.
     */
    const bool is_soft = software_find_helper(name, &(const char *){0}, &(const char *){0}) &&
                         !g_str_equal(machine->code->profile->arch, "x86-64") &&
                         !g_str_equal(machine->code->profile->arch, "aarch64");
    const uint32_t size =
        (uint32_t)g_ascii_strtoull(strpbrk(operation.type, "123456789"), NULL, 10) / 8;
    const bool is_too_wide =
        size > sizeof(uint64_t) && g_str_has_prefix(machine->code->profile->arch, "riscv");
    return (Signature){machine, operation, size, is_float,
                       is_float && !is_soft && !is_too_wide && binary &&
                           binary_has_hard_floats(binary)};
}

/* On 32-bit Arm, floating-point arguments lie side by side. */
static Tag *vector_argument(const Signature *signature, uint32_t index, uint32_t lane)
{
    const Machine *machine = signature->machine;
    const bool is_packed = g_str_equal(machine->code->profile->arch, "arm");
    const Slice vector =
        slice_vector(machine->code->convention->float_result + (is_packed ? 0 : index), 0);
    return machine_tags(signature->machine,
                        slice_lane(vector, is_packed ? index : lane, signature->size));
}

static void read_argument(const Signature *signature, uint32_t index, uint32_t lane, Tag *tags)
{
    Machine *machine = signature->machine;
    const Convention *convention = machine->code->convention;
    const uint32_t word = convention->pointer_size, words = (signature->size + word - 1) / word;
    if (signature->size == X87_BYTES) {
        uint32_t accesses[X87_BYTES];
        tagged_memory_read(&machine->memory, machine->frame + word + (uint64_t)index * X87_SLOT,
                           X87_BYTES, tags, accesses);
        if (accesses[0] <= (ACCESS_REGISTER | machine->call_start))
            tags_derive(tags, X87_BYTES, 0);
    } else if (signature->is_in_vectors) {
        memcpy(tags, vector_argument(signature, index, lane), signature->size * sizeof *tags);
    } else {
        for (uint32_t i = 0; i < signature->size; i++)
            tags[i] = machine_tags(
                machine,
                slice_general(
                    convention->arguments[(index * words + i / word) % convention->argument_count],
                    word))[i % word];
    }
}

/* A division leaves its remainder in the registers after the quotient. */
static void write_result(const Signature *signature, uint32_t lane, uint32_t node)
{
    Machine *machine = signature->machine;
    const Convention *convention = machine->code->convention;
    const uint32_t word = convention->pointer_size, words = (signature->size + word - 1) / word;
    Tag tags[MAX_SCALAR_BYTES] = {0};
    tags_number(tags, signature->size, node);
    if (nodes_have(machine->nodes, node, NODE_TEST)) {
        tags_outcome(machine_tags(machine, slice_general(convention->result, word)), word, node,
                     true);
        flags_reset(machine, node);
    } else if (signature->size == X87_BYTES) {
        memcpy(&machine->file[FILE_X87], tags, sizeof tags);
    } else if (signature->is_in_vectors) {
        memcpy(vector_argument(signature, 0, lane), tags, signature->size * sizeof *tags);
    } else {
        for (uint32_t i = 0; i < 2 * words; i++) {
            const uint32_t number = i == 1 ? convention->second_result : convention->result + i;
            Tag *to = machine_tags(machine, slice_general(number, word));
            if (i < words)
                memcpy(to, tags + (size_t)i * word, word * sizeof *tags);
            else if (!signature->is_float && convention->link != REGISTER_NONE)
                tags_derive(to, word, node);
        }
    }
}

static uint32_t add_lane(const Signature *signature, LiftedSite *caller, uint32_t function,
                         uint32_t lane)
{
    static const char *const binary[] = {"add", "sub",   "mul",   "div",  "compare", "shift",
                                         "pow", "atan2", "hypot", "fmod", NULL};
    Machine *machine = signature->machine;
    const char *op = signature->operation.op;
    NodeInput inputs[GRAPH_MAX_INPUTS] = {0};
    for (uint32_t i = 0; i <= (uint32_t)g_strv_contains(binary, op); i++) {
        Tag tags[MAX_SCALAR_BYTES];
        read_argument(signature, i, lane, tags);
        /* A conversion's argument, and a shift's count, may be narrower than the type. */
        const bool is_word = !signature->is_in_vectors &&
                             (g_str_equal(op, "convert") || (i && g_str_equal(op, "shift")));
        inputs[i] = whole_input(operand_read(machine, tags,
                                             is_word ? MIN(signature->size, 4) : signature->size,
                                             READ_FLOAT)
                                    .input.node);
    }
    const uint32_t node =
        operation_add(machine, caller, &(KindKey){FORM_HELPER, .memory = function}, signature->size,
                      UINT8_MAX, inputs);
    NodeKind *kind = nodes_kind(machine->nodes, node);
    kind->op = op;
    kind->type = signature->operation.type;

    nodes_mark(machine->nodes, node,
               (g_str_equal(op, "compare") ? NODE_TEST : 0) |
                   (signature->operation.count > 1 ? NODE_LANE : 0));
    write_result(signature, lane, node);
    return node;
}

HelperCall helper_call_begin(Machine *machine, LiftedSite *caller)
{
    const Profile *profile = machine->code->profile;

    LiftedSite *entry = machine->site;
    const uint32_t function =
        g_array_index(profile->instructions, ProfileInstruction, entry->row).function;
    if (!entry->operation.op && !software_find_operation(profile, function, &entry->operation))
        return (HelperCall){0};
    const Signature signature =
        signature_of(machine, entry->operation,
                     g_array_index(profile->functions, ProfileFunction, function).name);
    uint32_t node = 0;
    for (uint32_t lane = 0; lane < entry->operation.count; lane++)
        node = add_lane(&signature, caller, function, lane);
    return (HelperCall){true, machine->frame, g_str_equal(entry->operation.op, "sincos") ? node : 0,
                        signature.size};
}

void helper_call_step(Machine *machine, const HelperCall *call)
{
    const LiftedSite *site = machine->site;
    const Instruction *instruction = &site->site->instruction;
    if (!call->stored || instruction->operand_count != 1 || instruction->shape != SHAPE_REGULAR ||
        !instruction->operands[0].writes || instruction->operands[0].size != call->size)
        return;
    /* The helper's own frames, and the dynamic linker's tables, hold no results. */
    const Memory *memory = memories_at(machine->code->memories, site->operands[0].memory);
    const uint64_t address = machine->values[0];
    if (site->operands[0].memory == MEMORY_NONE ||
        (memory->area == AREA_STACK && address < call->frame) || !site->is_helper ||
        (memory->module && memory->module->is_system))
        return;
    Tag tags[MAX_SCALAR_BYTES];
    tags_number(tags, call->size, call->stored);
    access_store(machine, &(ReplayedAccess){0, address, call->size}, tags, 0);
}
