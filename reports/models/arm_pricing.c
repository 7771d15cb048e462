/* To price every operation and every word separately suits code that was compiled for another ISA,
 * but overprices Arm's own. There a multiply-accumulate, a shifted operand or the lanes of a DSP
 * instruction share one cycle, and only the first word of a register list costs a whole load. */
#include "reports/models/arm_pricing.h"

#include "reports/util/display.h"

enum { WORD_BYTES = 4 };

typedef struct {
    GArray *rows, *left_out;
} Itemization;

static bool is_among(const char *word, const char *const *words)
{
    return word && g_strv_contains(words, word);
}
#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

/* Adds `count` to a row of the estimate. `type` is NULL for a step. */
static void charge(Itemization *items, const char *op, const char *type, uint64_t count)
{
    for (uint32_t i = 0; i < items->rows->len; i++) {
        EstimateRow *row = &g_array_index(items->rows, EstimateRow, i);
        if (g_str_equal(row->op, op) && g_strcmp0(row->type, type) == 0) {
            row->count += count;
            return;
        }
    }
    const EstimateRow row = {type ? ESTIMATE_OPERATION : ESTIMATE_STEP, op, type, count};
    g_array_append_val(items->rows, row);
}

static void leave_out(Itemization *items, const char *op, const char *type, uint64_t count)
{
    for (uint32_t i = 0; i < items->left_out->len; i++) {
        EstimateOmission *row = &g_array_index(items->left_out, EstimateOmission, i);
        if (g_str_equal(row->op, op) && g_strcmp0(row->type, type) == 0) {
            row->count += count;
            return;
        }
    }
    if (count)
        g_array_append_vals(items->left_out, &(EstimateOmission){op, type, "shared", count}, 1);
}

static void charge_accesses(Itemization *items, const char *step, uint64_t accesses, uint64_t bytes)
{
    charge(items, step, NULL, accesses);
    charge(items, "word", NULL, MAX(bytes / WORD_BYTES, accesses) - accesses);
}

/* An integer instruction is priced as its first operation, which is the one that it is named
 * for. */
static void charge_integer(Itemization *items, const GArray *operations, uint64_t times)
{
    const ProfileOperation *parts = (const ProfileOperation *)(void *)operations->data;
    /* A model's figures for these operations are for a sequence of simpler instructions, so the
     * real instruction is priced as "alu". */
    if (IS_AMONG(parts->op, "select", "convert", "bitcount"))
        charge(items, "alu", NULL, times);
    else
        charge(items, parts->op, parts->type, times);
    for (uint32_t i = 0; i < operations->len; i++)
        leave_out(items, parts[i].op, parts[i].type,
                  parts[i].count - (i ? 0 : MIN(times, parts->count)));
}

static void charge_floating(Itemization *items, const GArray *operations)
{
    const ProfileOperation *parts = (const ProfileOperation *)(void *)operations->data;
    /* vmla takes as long as the fused vfma. */
    if (operations->len == 2 && g_str_equal(parts->op, "mul") && *parts->type == 'f') {
        charge(items, "fma", parts->type, parts->count);
        return;
    }
    for (uint32_t i = 0; i < operations->len; i++)
        charge(items, parts[i].op, parts[i].type, parts[i].count);
}

static bool uses_fpu(const ProfileInstruction *row)
{
    return row->opcode && *row->opcode == 'v';
}

static void charge_instruction(Itemization *items, const ProfileInstruction *row)
{
    const Traffic *traffic = &row->cost.traffic;
    const char *class = row->class ? row->class : "unclassified";
    const uint64_t times = row->cost.instructions - MIN(row->skipped, row->cost.instructions);
    charge(items, "skipped", NULL, row->cost.instructions - times);
    charge_accesses(items, "load", traffic->loads, traffic->bytes_read);
    charge_accesses(items, "store", traffic->stores, traffic->bytes_written);

    if (IS_AMONG(class, "jump", "call", "return")) {
        /* An instruction that loads the pc has already paid for its first cycle as a load. */
        charge(items, traffic->loads ? "taken" : class, NULL, times);
    } else if (g_str_equal(class, "branch")) {
        charge(items, "branch", NULL, times);
        charge(items, "taken", NULL, row->cost.branches_taken);
    } else if (row->operations && row->operations->len) {
        if (uses_fpu(row))
            charge_floating(items, row->operations);
        else
            charge_integer(items, row->operations, times);
    } else if (IS_AMONG(row->opcode, "vmrs")) {
        leave_out(items, "vmrs", NULL,
                  times); /* The price of the comparison includes this cycle. */
    } else if (traffic_accesses(traffic) == 0) {
        const bool has_step =
            IS_AMONG(class, "nop", "system", "atomic", "unclassified", "undecoded") &&
            !IS_AMONG(row->opcode, "vmsr", "mrs", "msr");
        charge(items, has_step ? class : "move", NULL, times);
    }
}

void arm_itemize(const Profile *profile, GArray *rows, GArray *left_out, GPtrArray *warnings)
{
    const GArray *instructions = profile->instructions;
    Itemization items = {rows, left_out};
    uint64_t neon = 0;
    for (uint32_t i = 0; i < instructions->len; i++) {
        const ProfileInstruction *row = &g_array_index(instructions, ProfileInstruction, i);
        charge_instruction(&items, row);
        if (uses_fpu(row) && IS_AMONG(row->class, "vector float", "vector integer"))
            neon += row->cost.instructions;
    }
    g_autofree char *quantity = display_quantity(neon, "NEON instruction");
    if (neon)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s ran, whose lanes are priced one by one.", quantity));
}
