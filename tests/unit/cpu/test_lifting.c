/* Lifts random instructions. Their micro-operations must be well formed, and must leave the same
 * registers and memory as the interpreter, in every byte that they determine.
 *
 * STEPCOUNT_INSTRUCTIONS makes for a longer run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "driver/cpu/ops/control.h"
#include "driver/cpu/translate/translate.h"
#include "driver/decode/decoder.h"
#include "driver/decode/lifter.h"
#include "driver/qemu/core_registers.h"
#include "tests/unit/cpu/micro_evaluator.h"

enum { DEFAULT_WORDS = 60000, CODE_ADDRESS = 0x10000, MAX_SHOWN = 40 };
/* A byte up to this makes no lane overflow in a sum of two, whatever the lane's size. */
enum { SMALL_BYTE = 0x3f };

/* The micro-operations of these leave out a carry, or the saturation of one value. */
static const char NEEDS_SMALL_LANES[] =
    "^(v|[su]?)(q?rshru?n?|rsra|ab[ad]|qabs|qr?dmulh|qrdml[as]h)2?(\\.|$)";
/* These leave out more: the signs of one factor, or a final halving. */
static const char IS_INEXACT[] = "^(usdot|sudot|mulhsu|[vf]rsqrts)";

typedef struct {
    GRand *random;
    Decoder *decoder;
    Cpu before, after;
    GRegex *needs_small_lanes, *is_inexact;
    GHashTable *tries;        /* An opcode → how often it was tried */
    GArray *corpus;           /* Words with a rare opcode, to be varied. */
    uint8_t page[GUEST_PAGE]; /* Every page of memory starts out with these bytes. */
    uint8_t stored[GUEST_PAGE];
    uint32_t compared, determined, failures;
} Trial;

static uint32_t below(Trial *trial, uint32_t limit)
{
    return g_rand_int(trial->random) % limit;
}

static void complain(Trial *trial, const Instruction *instruction, const char *what, uint32_t at)
{
    if (trial->failures++ < MAX_SHOWN)
        print_error("'%s': %s (%u)\n", instruction->text, what, at);
}

static bool has_all(const bool *set, Slice slice)
{
    return !memchr(set + slice.start, false, slice.size);
}

static bool is_well_sized(const MicroOperation *step)
{
    const uint32_t to = step->to.size, first = step->from[0].size, second = step->from[1].size;
    if (step->kind == MICRO_COPY || step->kind == MICRO_SELECT)
        return to && to == first && (step->kind == MICRO_COPY || to == second);
    if (step->kind == MICRO_SET_FLAGS)
        return first == operand_type_size(step->type) && (!second || second == first);
    if (step->kind != MICRO_OPERATION)
        return true;
    return to && first && step->operation != OPERATION_FMA && step->operation != OPERATION_SELECT &&
           (!second || second == first || step->operation == OPERATION_SHIFT);
}

static void check_form(Trial *trial, const Instruction *instruction, const GArray *steps)
{
    const MemoryOperand *memory = &instruction->operands[0];
    const RegisterSet flags = trial->before.model.isa >= ISA_RISCV32
                                  ? 0
                                  : REGISTER_BIT(decoder_convention(trial->decoder)->status);
    bool is_defined[FILE_SIZE] = {false}, is_stored[MEMORY_MAX_BYTES] = {false};
    RegisterSet written = 0;
    memset(is_defined + FILE_VECTORS, true, FILE_PREDICATES - FILE_VECTORS);
    memset(is_defined + FILE_MEMORY, true, memory->size);
    for (uint32_t n = 0; n < REGISTER_COUNT; n++)
        memset(is_defined + slice_general(n, 0).start, (instruction->reads >> n & 1) != 0,
               cpu_word_size(&trial->before));
    for (uint32_t i = 0; i < steps->len; i++) {
        const MicroOperation *step = &g_array_index(steps, MicroOperation, i);
        for (size_t k = 0; k < G_N_ELEMENTS(step->from); k++)
            if (!has_all(is_defined, step->from[k]) &&
                !(instruction->is_predicated && step->kind == MICRO_SELECT))
                complain(trial, instruction, "reads undefined bytes", i);
        if (!is_well_sized(step))
            complain(trial, instruction, "has slices of the wrong sizes", i);
        memset(is_defined + step->to.start, true, step->to.size);
        if (step->to.size && step->to.start < FILE_VECTORS)
            written |= REGISTER_BIT(step->to.start / 8);
        if (step->kind == MICRO_STORE && step->constant + step->from[0].size > memory->size)
            complain(trial, instruction, "stores outside its operand", i);
        else if (step->kind == MICRO_STORE)
            memset(is_stored + step->constant, true, step->from[0].size);
    }
    if (memory->writes && !has_all(is_stored, (Slice){0, memory->size}))
        complain(trial, instruction, "leaves out a part of its store", 0);
    /* A register may be moved to itself, and a system instruction is only assumed to write any. */
    const RegisterSet unsure =
        instruction->class == CLASS_SYSTEM ? instruction->writes : instruction->reads;
    if ((written & ~instruction->writes) || (instruction->writes & ~written & ~flags & ~unsure))
        complain(trial, instruction, "writes other registers", 0);
}

static uint32_t find_rights(void *context, uint64_t page)
{
    return PAGE_READ | PAGE_WRITE | PAGE_CACHED;
}

static bool read_page(void *context, uint64_t address, void *buffer, size_t size)
{
    memcpy(buffer, ((Trial *)context)->page + address % GUEST_PAGE, size);
    return true;
}

static bool write_page(void *context, uint64_t address, const void *buffer, size_t size)
{
    memcpy(((Trial *)context)->stored + address % GUEST_PAGE, buffer, size);
    return true;
}

static void randomise(Trial *trial, const Instruction *instruction)
{
    Cpu *cpu = &trial->before;
    const bool is_small = g_regex_match(trial->needs_small_lanes, instruction->opcode, 0, NULL);
    const OperandType type = instruction->operation_count ? instruction->operations[0].type : 0;
    for (uint32_t i = cpu_is_riscv(cpu); i < core_register_count(cpu); i++) {
        const uint64_t bits = (uint64_t)g_rand_int(trial->random) << 32 | g_rand_int(trial->random);
        cpu->x[i] = instruction->needs >> i & 1 ? 32 * below(trial, 1024)
                    : below(trial, 4)           ? bits & cpu->address_mask
                                                : below(trial, 32);
    }
    for (uint32_t at = 0; at < V_REGISTER_BYTES; at += sizeof(uint32_t)) {
        const uint32_t bits =
            g_rand_int(trial->random) & (is_small ? SMALL_BYTE * 0x01010101U : ~0U);
        const float whole = (float)(int8_t)bits;
        const bool is_boxing = cpu_is_riscv(cpu) && type != TYPE_F64 && at % 8;
        memcpy(cpu->v + at,
               is_boxing          ? &(uint32_t){~0U}
               : type == TYPE_F32 ? (const void *)&whole
                                  : &bits,
               sizeof bits);
        if (type == TYPE_F64 && at % 8)
            memcpy(cpu->v + at - 4, &(double){whole}, sizeof(double));
    }
    cpu->nzcv = below(trial, 16);
    cpu->location = cpu_location(CODE_ADDRESS, instruction->mode);
}

static bool interpret(Trial *trial, const Instruction *instruction)
{
    const Encoded encoded = {instruction->bytes, instruction->length, CODE_ADDRESS,
                             instruction->mode, instruction->next_mode};
    Op ops[INSTRUCTION_MAX_OPS + 1];
    const uint32_t count =
        translate_instruction(trial->before.model, &encoded, &(uint32_t){UINT32_MAX}, ops);
    ops[count] = (Op){op_fall_through};
    trial->after = trial->before;
    memcpy(trial->stored, trial->page, GUEST_PAGE);
    const bool has_run = !ops->run(&trial->after, ops);
    guest_memory_sync(trial->after.memory);
    return has_run;
}

static void fill_registers(const Cpu *cpu, RegisterFile *file)
{
    const uint32_t size = cpu_is_riscv(cpu) ? 8 : 16;
    memcpy(file->bytes, cpu->x, core_register_count(cpu) * sizeof *cpu->x);
    for (uint32_t n = 0; n < 32; n++)
        memcpy(file->bytes + slice_vector(n, 0).start, cpu->v + n * size, size);
}

static void compare(Trial *trial, const Instruction *instruction)
{
    Registers registers = trial->before.registers;
    const uint8_t status = decoder_convention(trial->decoder)->status;
    RegisterFile ours = {0}, theirs = {0};
    if (status != REGISTER_NONE) {
        registers.general[status] = cpu_status(&trial->before);
        memset(ours.is_unknown + slice_general(status, 0).start, true, sizeof(uint64_t));
    }
    ours.condition = decoder_condition_holds(trial->decoder, instruction, &registers);
    uint64_t values[INSTRUCTION_MAX_VALUES] = {0};
    instruction_capture(instruction, CODE_ADDRESS, &registers, values);
    const uint32_t offset = values[0] % GUEST_PAGE, size = instruction->operands[0].size;
    if (offset + size > GUEST_PAGE || !interpret(trial, instruction))
        return;
    fill_registers(&trial->before, &ours);
    fill_registers(&trial->after, &theirs);
    for (uint32_t i = 0; i < INSTRUCTION_MAX_OPERANDS; i++) {
        const uint32_t start = slice_memory(i, 0).start;
        memcpy(ours.bytes + start, trial->page + offset, size);
        memcpy(theirs.bytes + start, (i ? trial->stored : trial->page) + offset, size);
    }

    const Instruction run = instruction->is_predicated && !ours.condition
                                ? instruction_skipped(instruction)
                                : *instruction;
    g_autoptr(GArray) steps = decoder_lift(trial->decoder, &run, NULL);
    for (uint32_t i = 0; i < steps->len; i++)
        evaluate_micro_operation(&ours, &g_array_index(steps, MicroOperation, i));
    trial->compared++;
    trial->determined +=
        !memchr(ours.is_unknown + FILE_VECTORS, true, FILE_TEMPORARIES - FILE_VECTORS) &&
        !memchr(ours.is_unknown, true, 8 * core_register_count(&trial->before));
    for (uint32_t at = 0; at < FILE_TEMPORARIES; at++) {
        if (!ours.is_unknown[at] && ours.bytes[at] != theirs.bytes[at]) {
            complain(trial, instruction, "differs from the interpreter", at);
            return;
        }
    }
}

/* Fields are often all zeros or all ones, and a word is often a rare one with a few bits changed.
 */
static uint32_t random_word(Trial *trial)
{
    const bool varies = trial->corpus->len && below(trial, 3);
    uint32_t word = varies
                        ? g_array_index(trial->corpus, uint32_t, below(trial, trial->corpus->len))
                        : g_rand_int(trial->random);
    for (uint32_t i = below(trial, 4); i-- > 0;) {
        const uint32_t run = (below(trial, 4) ? 1U : 15U) << below(trial, 32);
        word = below(trial, 2) ? word | run : word & ~run;
    }
    return word;
}

static void try_word(Trial *trial, DecodeMode mode)
{
    const uint32_t word = random_word(trial);
    Instruction instruction;
    decoder_decode_in(trial->decoder, mode, (const uint8_t *)&word, sizeof word, CODE_ADDRESS,
                      &instruction);
    g_autoptr(GArray) steps = decoder_lift(trial->decoder, &instruction, NULL);
    if (instruction.class <= CLASS_UNCLASSIFIED)
        return;
    const uint32_t tries = GPOINTER_TO_UINT(g_hash_table_lookup(trial->tries, instruction.opcode));
    g_hash_table_insert(trial->tries, (void *)instruction.opcode, GUINT_TO_POINTER(tries + 1));
    if (tries < 4)
        g_array_append_val(trial->corpus, word);
    check_form(trial, &instruction, steps);
    const bool is_unpredictable =
        instruction.is_predicated && g_str_has_prefix(instruction.opcode, "vsel");
    if (instruction.exclusive == EXCLUSIVE_STORE || is_unpredictable ||
        g_regex_match(trial->is_inexact, instruction.opcode, 0, NULL))
        return;
    randomise(trial, &instruction);
    compare(trial, &instruction);
}

static void run_trial(const char *arch, bool is_thumb)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Decoder) decoder = decoder_new(arch, NULL);
    g_autoptr(GRegex) needs_small_lanes = g_regex_new(NEEDS_SMALL_LANES, 0, 0, NULL);
    g_autoptr(GRegex) is_inexact = g_regex_new(IS_INEXACT, 0, 0, NULL);
    g_autoptr(GHashTable) tries = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) corpus = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Trial trial = {random,     decoder, .needs_small_lanes = needs_small_lanes,
                   is_inexact, tries,   corpus};
    for (uint32_t i = 0; i < GUEST_PAGE; i++)
        trial.page[i] = (uint8_t)g_rand_int(random);
    CpuModel model = {0};
    assert_true(cpu_find_isa(arch, &model.isa));
    GuestMemory *memory =
        guest_memory_new(&(MemorySource){&trial, find_rights, read_page, write_page});
    cpu_init(&trial.before, model, memory);
    const char *wanted = g_getenv("STEPCOUNT_INSTRUCTIONS");
    for (uint64_t i = wanted ? g_ascii_strtoull(wanted, NULL, 10) : DEFAULT_WORDS; i > 0; i--) {
        const uint32_t it_state = below(&trial, 4) ? 0 : below(&trial, 14) << 12 | 0x800;
        try_word(&trial, (DecodeMode)(is_thumb ? DECODE_THUMB | it_state : 0));
    }
    guest_memory_free(memory);
    print_message("# %u opcodes, %u instructions compared, %u of them in every byte\n",
                  g_hash_table_size(tries), trial.compared, trial.determined);
    assert_int_equal(trial.failures, 0);
    assert_true(trial.compared > DEFAULT_WORDS / 4 && trial.determined > trial.compared / 2);
}

static void test_aarch64(void **state)
{
    run_trial("aarch64", false);
}

static void test_a32(void **state)
{
    run_trial("arm", false);
}

static void test_thumb(void **state)
{
    run_trial("arm", true);
}

static void test_riscv64(void **state)
{
    run_trial("riscv64", false);
}

static void test_riscv32(void **state)
{
    run_trial("riscv32", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_aarch64), cmocka_unit_test(test_a32),
        cmocka_unit_test(test_thumb),   cmocka_unit_test(test_riscv64),
        cmocka_unit_test(test_riscv32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
