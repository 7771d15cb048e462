/* Runs random instructions on random registers, in the interpreter and in QEMU. Whatever the
 * interpreter does not decline must leave the same registers and memory.
 *
 * STEPCOUNT_INSTRUCTIONS and STEPCOUNT_SEED make for a longer run, or another one. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "driver/cpu/ops/control.h"
#include "driver/cpu/ops/integer.h"
#include "driver/cpu/ops/memory.h"
#include "driver/qemu/core_registers.h"
#include "tests/unit/cpu/reference.h"

enum { DEFAULT_INSTRUCTIONS = 15000, MAX_PAGES = 8, MAX_SHOWN = 25 };

typedef struct {
    GRand *random;
    Reference *reference;
    CpuModel model;
    bool is_thumb;
    GArray *corpus;     /* Words that were translated, to be varied. */
    GHashTable *shapes; /* A digest of an instruction's Ops → how often such were tried */
    GuestMemory *memory;
    /* The pages that the interpreter has used, as it has left them. */
    struct {
        uint64_t address;
        uint8_t bytes[GUEST_PAGE];
    } pages[MAX_PAGES];
    uint32_t page_count;
    uint32_t compared, failures;
} Trial;

static uint64_t setting(const char *name, uint64_t otherwise)
{
    return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : otherwise;
}

static uint32_t below(Trial *trial, uint32_t limit)
{
    return g_rand_int(trial->random) % limit;
}

static uint64_t random_bits(Trial *trial)
{
    return (uint64_t)g_rand_int(trial->random) << 32 | g_rand_int(trial->random);
}

/* Returns a lane that is often at an edge, as an integer or as a floating-point number. */
static uint64_t random_lane(Trial *trial, uint32_t bits)
{
    const uint32_t fraction = bits == 64 ? 52 : bits == 32 ? 23 : bits - 3;
    const uint64_t sign = (uint64_t)below(trial, 2) << (bits - 1),
                   top = bits_low(bits - 1 - fraction);
    const uint64_t exponents[] = {
        0, 1, top, top - 1, top / 4, top / 2 + 31, top / 2 + 63, top / 2 - 126};
    const uint64_t fractions[] = {0, 1, UINT64_MAX, random_bits(trial),
                                  random_bits(trial) << (fraction - 3)};
    const uint64_t exponent = below(trial, 3) ? top / 2 + below(trial, 12) - 4
                                              : exponents[below(trial, G_N_ELEMENTS(exponents))];
    switch (below(trial, 8)) {
    case 0:
        return random_bits(trial) & bits_low(bits);
    case 1:
        return (sign + below(trial, 5) - 2) & bits_low(bits);
    case 2:
        return (uint64_t)((int64_t)below(trial, 140) - 70) & bits_low(bits);
    default:
        return sign | (exponent & top) << fraction |
               (fractions[below(trial, G_N_ELEMENTS(fractions))] & bits_low(fraction));
    }
}

static void fill_lanes(Trial *trial, uint8_t *bytes, size_t count, uint32_t size)
{
    for (size_t at = 0; at < count; at += size)
        memcpy(bytes + at, &(uint64_t){random_lane(trial, 8 * size)}, size);
}

static uint64_t random_general(Trial *trial, bool accesses)
{
    if (accesses && below(trial, 4))
        return below(trial, 4)
                   ? DATA_ADDRESS + DATA_SIZE / 2 + below(trial, 64) * (below(trial, 4) ? 32 : 1)
                   : 8 * below(trial, 40);
    uint64_t value = 0;
    fill_lanes(trial, (uint8_t *)&value, sizeof value, 1U << below(trial, 4));
    return value;
}

static void randomise(Trial *trial, Cpu *cpu, bool accesses, uint32_t lane_size)
{
    const Isa isa = trial->model.isa;
    for (uint32_t i = cpu_is_riscv(cpu); i < core_register_count(cpu); i++)
        cpu->x[i] = (i && !below(trial, 8) ? cpu->x[i - 1] : random_general(trial, accesses)) &
                    cpu->address_mask;
    fill_lanes(trial, cpu->v, isa == ISA_AARCH64 ? V_REGISTER_BYTES : V_REGISTER_BYTES / 2,
               lane_size);
    for (uint32_t i = 0; cpu_is_riscv(cpu) && lane_size == 4 && i < 32; i++)
        if (below(trial, 16))
            memset(cpu->v + 8 * i + 4, 0xff, 4);
    const uint32_t flags = below(trial, 2) ? FP_INEXACT : 0, bits = g_rand_int(trial->random);
    if (cpu_is_riscv(cpu)) {
        cpu_set_fcsr(cpu, (below(trial, 3) ? 0 : bits & 0xe0) | !!flags);
        return;
    }
    cpu->fpscr = flags | (below(trial, 3) ? 0 : bits & (FP_ROUNDING | FP_FLUSHES | FP_DEFAULT_NAN));
    cpu->nzcv = below(trial, 16);
    cpu->status |= isa == ISA_ARM ? bits & 15 << STATUS_GE_SHIFT : 0;
}

/* Fields are often all zeros or all ones, and a word is often a known one with a few bits changed.
 */
static uint32_t random_word(Trial *trial)
{
    uint32_t word = g_rand_int(trial->random);
    if (trial->corpus->len && below(trial, 2)) {
        word = g_array_index(trial->corpus, uint32_t, below(trial, trial->corpus->len));
        for (uint32_t i = below(trial, 5); i-- > 0;)
            word ^= 1U << below(trial, 32);
        return word;
    }
    for (uint32_t i = below(trial, 5); i-- > 0;) {
        const uint32_t run = (uint32_t)bits_low(3 + below(trial, 6)) << below(trial, 28);
        word = below(trial, 2) ? word | run : word & ~run;
    }
    return word;
}

static Encoded encode(Trial *trial, const uint32_t *word)
{
    const uint32_t half = *word & UINT16_MAX;
    const bool is_short =
        trial->is_thumb ? half < 0xe800 : trial->model.isa >= ISA_RISCV32 && half % 4 != 3;
    const DecodeMode mode = trial->is_thumb ? DECODE_THUMB : 0;
    const bool is_it = trial->is_thumb && half >> 8 == 0xbf && half % 16;
    const uint32_t in_it_block =
        trial->is_thumb && !below(trial, 4) ? below(trial, 15) << 12 | 0x800 : 0;
    /* The instruction after an IT must not be skipped, as it is there to stop QEMU. */
    return (Encoded){(const uint8_t *)word,
                     is_it      ? 0
                     : is_short ? 2
                                : 4,
                     0, (DecodeMode)(mode | in_it_block), mode};
}

static uint32_t translate(const Trial *trial, const Encoded *instruction, Op *ops)
{
    const uint32_t count =
        translate_instruction(trial->model, instruction, &(uint32_t){UINT32_MAX}, ops);
    ops[count] = (Op){op_fall_through, cpu_location(instruction->address + instruction->length,
                                                    instruction->next_mode)};
    return count;
}

/* Returns whether the instruction is to be tried, which is likelier if few like it have been. */
static bool is_worth_trying(Trial *trial, uint32_t word, const Op *ops, uint32_t count)
{
    uint64_t digest = 0;
    for (const Op *op = ops; op < ops + MIN(count, 5); op++) {
        /* QEMU's exclusive monitor outlasts an instruction. And before 8.1 its ctzw looks at all 64
         * bits. */
        if (op->run == op_decline || op->run == op_store_exclusive ||
            (op->run == op_trailing_zeros && op->up && trial->model.isa == ISA_RISCV64))
            return false;
        const uint64_t facts[] = {(uintptr_t)op->run - (uintptr_t)op_decline,
                                  op->kind,
                                  op->size,
                                  op->d_size,
                                  op->kind ? op->flags : 0,
                                  op->rounding};
        for (size_t i = 0; op->run != op_skip_unless && i < G_N_ELEMENTS(facts); i++)
            digest = digest * 1000003 + facts[i];
    }
    const uint32_t tries =
        GPOINTER_TO_UINT(g_hash_table_lookup(trial->shapes, GSIZE_TO_POINTER(digest)));
    if (tries < 3)
        g_array_append_val(trial->corpus, word);
    const uint32_t fair = 2 + trial->compared / (g_hash_table_size(trial->shapes) + 1);
    if (tries > fair && below(trial, 50))
        return false;
    g_hash_table_insert(trial->shapes, GSIZE_TO_POINTER(digest), GUINT_TO_POINTER(tries + 1));
    return true;
}

static uint32_t find_rights(void *context, uint64_t page)
{
    return PAGE_READ | PAGE_CACHED | (page - DATA_ADDRESS < DATA_SIZE ? PAGE_WRITE : 0);
}

static bool read_page(void *context, uint64_t address, void *buffer, size_t size)
{
    Trial *trial = context;
    if (!reference_read(trial->reference, address, buffer, size))
        return false;
    trial->pages[trial->page_count].address = address;
    memcpy(trial->pages[trial->page_count++].bytes, buffer, size);
    return true;
}

static bool keep_write(void *context, uint64_t address, const void *buffer, size_t size)
{
    Trial *trial = context;
    for (uint32_t i = 0; i < trial->page_count; i++)
        if (trial->pages[i].address == guest_page_of(address))
            memcpy(trial->pages[i].bytes + address % GUEST_PAGE, buffer, size);
    return true;
}

static void note(GString *text, const char *name, uint32_t index, uint64_t before, uint64_t ours,
                 uint64_t theirs)
{
    if (ours != theirs)
        g_string_append_printf(text, " %s%u: %" PRIx64 " became %" PRIx64 ", not %" PRIx64 ";",
                               name, index, before, ours, theirs);
}

static uint64_t vector_part(const Cpu *cpu, uint32_t index)
{
    uint64_t part = 0;
    memcpy(&part, cpu->v + index * sizeof part, sizeof part);
    return part;
}

static void compare(Trial *trial, GString *text, const Cpu *before, const Cpu *ours,
                    const Cpu *theirs)
{
    enum { BRANCH_TYPE = 3 << 10 }; /* AArch64 notes this in PSTATE, for the target to check. */
    const uint32_t ignored = trial->model.isa == ISA_AARCH64 ? BRANCH_TYPE : 0;
    for (uint32_t i = 0; i < core_register_count(ours); i++)
        note(text, "x", i, before->x[i], ours->x[i], theirs->x[i]);
    for (uint32_t i = 0; i < V_REGISTER_BYTES / sizeof(uint64_t); i++)
        note(text, "d", i, vector_part(before, i), vector_part(ours, i), vector_part(theirs, i));
    note(text, "pc", 0, before->location, ours->location, theirs->location);
    note(text, "status", 0, cpu_status(before), cpu_status(ours) & ~ignored,
         cpu_status(theirs) & ~ignored);
    note(text, "fpscr", 0, before->fpscr, ours->fpscr, theirs->fpscr);
    for (uint32_t i = 0; i < trial->page_count; i++) {
        uint8_t bytes[GUEST_PAGE];
        assert_true(reference_read(trial->reference, trial->pages[i].address, bytes, sizeof bytes));
        if (memcmp(bytes, trial->pages[i].bytes, sizeof bytes) != 0)
            g_string_append(text, " the memory differs;");
    }
}

static bool interpret(Trial *trial, const Op *ops, Cpu *cpu)
{
    trial->page_count = 0;
    const bool has_run = !ops->run(cpu, ops);
    guest_memory_sync(trial->memory);
    return has_run;
}

/* A jump has to end at an undefined instruction, or where there is no code. */
static bool lands_well(const Encoded *instruction, const Cpu *after)
{
    const uint64_t pc = cpu_pc(after);
    const bool is_near = pc - instruction->address + 3 < instruction->length + 3;
    const bool is_amid_code = pc / 4096 == instruction->address / 4096;
    const bool is_unmapped =
        pc >> 28 == 1 || pc >> 28 == 2 || (pc >> 52 && !(pc >> 56) && !(pc >> 55 & 1));
    return !is_near && (is_amid_code || is_unmapped) &&
           (after->exit == EXIT_JUMPED || cpu_mode(after) == instruction->next_mode);
}

static void try_instruction(Trial *trial, uint32_t word, Encoded instruction, Op *ops,
                            uint32_t count)
{
    const Op *last = &ops[count ? count - 1 : 0];
    const bool may_jump = count && last->d == X_SINK && !last->size &&
                          last->run != op_skip_unless && last->flags != 3;
    instruction.address = reference_next_address(trial->reference, may_jump) +
                          (instruction.mode && below(trial, 2) ? 2 : 0);
    translate(trial, &instruction, ops);
    Cpu before = reference_initial_state(trial->reference);
    before.memory = trial->memory;
    before.location = cpu_location(instruction.address, instruction.mode);
    uint32_t lane_size = 1U << below(trial, 4);
    bool accesses = may_jump;
    for (const Op *op = ops; op < ops + count; op++) {
        accesses |= op->size && !op->kind && !op->count;
        lane_size = op->kind && op->size && op->size <= 8 && below(trial, 8) ? op->size : lane_size;
    }
    randomise(trial, &before, accesses, lane_size);
    Cpu ours = before, theirs = before;
    reference_place(trial->reference, &instruction, instruction.next_mode);
    if (!interpret(trial, ops, &ours) || !lands_well(&instruction, &ours) ||
        (ours.exit == EXIT_JUMPED && !may_jump))
        return;
    if (cpu_mode(&ours) != instruction.next_mode) {
        reference_place(trial->reference, &instruction, cpu_mode(&ours));
        ours = before;
        if (!interpret(trial, ops, &ours) || !lands_well(&instruction, &ours) ||
            cpu_mode(&ours) == instruction.next_mode)
            return;
    }
    const int signal_number = reference_run(trial->reference, &theirs);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!signal_number)
        fail_msg("QEMU has not come back from %08x", word);
    if (theirs.location == before.location)
        g_string_printf(text, " QEMU raises SIG%s", sigabbrev_np(signal_number));
    else
        compare(trial, text, &before, &ours, &theirs);
    trial->compared++;
    if (text->len && trial->failures++ < MAX_SHOWN)
        print_error("%08x in mode %x:%s\n", trial->is_thumb ? word << 16 | word >> 16 : word,
                    instruction.mode, text->str);
}

static void run_trial(const char *arch, bool is_thumb)
{
    Trial trial = {g_rand_new_with_seed((uint32_t)setting("STEPCOUNT_SEED", 1)),
                   .is_thumb = is_thumb};
    g_autofree uint8_t *data = g_malloc(DATA_SIZE);
    for (size_t at = 0; at < DATA_SIZE; at += sizeof(uint64_t))
        memcpy(data + at, &(uint64_t){random_general(&trial, !below(&trial, 3))}, sizeof(uint64_t));
    if (!(trial.reference = reference_new(arch, data))) {
        g_rand_free(trial.random);
        skip();
    }
    trial.model = reference_initial_state(trial.reference).model;
    trial.corpus = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    trial.shapes = g_hash_table_new(NULL, NULL);
    trial.memory = guest_memory_new(&(MemorySource){&trial, find_rights, read_page, keep_write});
    const uint64_t wanted = setting("STEPCOUNT_INSTRUCTIONS", DEFAULT_INSTRUCTIONS);
    for (uint64_t tries = 0; trial.compared < wanted && tries < 1000 * wanted; tries++) {
        const uint32_t word = random_word(&trial);
        const Encoded instruction = encode(&trial, &word);
        Op ops[INSTRUCTION_MAX_OPS + 1];
        const uint32_t count = instruction.length ? translate(&trial, &instruction, ops) : 0;
        if (instruction.length && is_worth_trying(&trial, word, ops, count))
            try_instruction(&trial, word, instruction, ops, count);
    }
    print_message("# %u instructions of %u shapes\n", trial.compared,
                  g_hash_table_size(trial.shapes));
    guest_memory_free(trial.memory);
    g_hash_table_unref(trial.shapes);
    g_array_unref(trial.corpus);
    reference_free(trial.reference);
    g_rand_free(trial.random);
    assert_int_equal(trial.failures, 0);
    assert_int_equal(trial.compared, wanted);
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
