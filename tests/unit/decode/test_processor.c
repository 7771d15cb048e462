/* Uses the processor as the oracle. Each harmless instruction of the sweep runs twice, and the
 * second time everything that it is said not to read is different. The results must agree, and
 * nothing that it is said not to write may change. AVX-512 is left out, since its state is not
 * loaded. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/unit/decode/support.h"

enum {
    SEED = 2,
    MEMORY_BYTES = 1024,
    PAGE_BYTES = 4096,
    RET = 0xc3,
    STATUS_AND_DIRECTION = 0xcd5,
    /* These are offsets in an fxsave area. */
    FX_MXCSR = 24,
    FX_X87 = 32,
    FX_XMM = 160,
    FX_END = 416,
};

typedef struct {
    _Alignas(64) uint8_t fx[512];
    uint64_t general[X86_FLAGS + 1];
    _Alignas(64) uint8_t memory[MEMORY_BYTES];
} Machine;

typedef struct {
    Machine machine; /* Every run uses this machine, so that its memory has one address. */
    GRand *random;
    uint8_t *code;
    uint32_t checked;
} Bench;

/* Calls `code` with the machine's registers, all but rsp, and saves them back. */
void run_on(Machine *machine, const uint8_t *code);
__asm__(".pushsection .text\n"
        ".macro each_register action\n"
        "  .set at, 512\n"
        "  .irp name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
        "    .if at != 544 && at != 568\n"
        "      \\action \\name\n"
        "    .endif\n"
        "    .set at, at + 8\n"
        "  .endr\n"
        ".endm\n"
        ".macro exchange name\n"
        "  xchg %\\name, at(%rdi)\n"
        ".endm\n"
        ".globl run_on\n"
        "run_on:\n"
        "  push %rdi\n"
        "  push %rsi\n"
        "  fxrstor (%rdi)\n"
        "  pushq 640(%rdi)\n"
        "  popfq\n"
        "  each_register exchange\n"
        "  mov 568(%rdi), %rdi\n"
        "  call *(%rsp)\n"
        "  xchg %rdi, 8(%rsp)\n"
        "  each_register exchange\n"
        "  pushfq\n"
        "  popq 640(%rdi)\n"
        "  pop %rax\n"
        "  popq 568(%rdi)\n"
        "  fxsave (%rdi)\n"
        "  fninit\n"
        "  cld\n"
        "  ret\n"
        ".popsection\n");

static sigjmp_buf refused; /* This is global because a signal handler takes no context. */

static void on_signal(int number)
{
    siglongjmp(refused, 1);
}

/* Returns false if this processor lacks the instruction, or faults on these values. */
static bool run(Bench *bench, const Machine *before, Machine *after)
{
    bench->machine = *before;
    if (sigsetjmp(refused, true))
        return false;
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
    run_on(&bench->machine, bench->code);
    *after = bench->machine;
    return true;
}

static void randomise(GRand *random, Machine *machine)
{
    for (size_t at = 0; at < sizeof *machine; at += sizeof(uint32_t))
        memcpy((uint8_t *)machine + at, &(uint32_t){g_rand_int(random)}, sizeof(uint32_t));
    machine->general[X86_FLAGS] &= STATUS_AND_DIRECTION;
    /* Mask every exception, and fill the x87 stack. */
    memset(machine->fx, 0, FX_X87);
    memcpy(machine->fx, (const uint16_t[]){0x37f, 0, 0xff}, 6);
    memcpy(machine->fx + FX_MXCSR, &(uint32_t){0x1f80}, 4);
}

static uint8_t *wide_bytes(Machine *machine, const WideRegister *wide)
{
    return machine->fx + (wide->kind == WIDE_MMX ? FX_X87 : FX_XMM) + 16 * wide->number;
}

/* Points the operands into the machine's memory, and returns the state as an engine would see it.
 */
static Registers aim(const Bench *bench, const Instruction *instruction, Machine *machine)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MemoryOperand *operand = &instruction->operands[i];
        if (operand->bit_offset < X86_FLAGS)
            machine->general[operand->bit_offset] = g_rand_int_range(bench->random, -300, 300);
        if (operand->index < X86_FLAGS)
            machine->general[operand->index] = g_rand_int_range(bench->random, -2, 3) * 32L;
        if (operand->base < X86_FLAGS)
            machine->general[operand->base] = (uintptr_t)&bench->machine.memory[256 + 384 * i];
    }
    if (instruction->shape == SHAPE_REPEATED)
        machine->general[X86_RCX] = g_rand_int_range(bench->random, 0, 5);
    if (instruction->shape == SHAPE_GATHER)
        memcpy(wide_bytes(machine, &instruction->gather_index), (const int64_t[]){-24, 40}, 16);

    Registers registers = {0};
    memcpy(registers.general, machine->general, sizeof machine->general);
    memcpy(registers.mask, wide_bytes(machine, &instruction->mask), 16);
    memcpy(registers.gather_index, wide_bytes(machine, &instruction->gather_index), 16);
    return registers;
}

/* Marks the bytes said to be read and written. Returns false if any is outside the machine's
 * memory. */
static bool mark(const Bench *bench, const Instruction *instruction, const uint64_t *values,
                 bool *read, bool *written)
{
    Access accesses[INSTRUCTION_MAX_ACCESSES];
    const uint32_t count = instruction_accesses(instruction, values, true, accesses);
    for (const Access *access = accesses; access < accesses + count; access++) {
        for (uint64_t byte = 0; byte < access->count * access->size; byte++) {
            const uint64_t at = access->address + byte - (uintptr_t)bench->machine.memory;
            if (at >= MEMORY_BYTES)
                return false;
            const bool active = !access->byte_mask || (access->byte_mask >> byte & 1);
            read[at] |= active && access->reads;
            written[at] |= active && access->writes;
        }
    }
    return true;
}

static bool is_harmless(const Instruction *instruction)
{
    const RegisterSet fixed = 1 << X86_RSP | 1 << X86_FS_BASE | 1 << X86_GS_BASE;
    return instruction->flow == FLOW_NEXT && instruction->class != CLASS_SYSTEM &&
           !((instruction->reads | instruction->writes) & fixed) && instruction->bytes[0] != 0x62 &&
           instruction->mask.kind != WIDE_PREDICATE && instruction->opcode[0] != 'k' &&
           !strstr(instruction->text, "zmm");
}

static void compare_registers(const Instruction *instruction, const Machine before[2],
                              const Machine after[2])
{
    for (uint32_t i = 0; i <= X86_FLAGS; i++) {
        const uint64_t bits = i == X86_FLAGS ? STATUS_AND_DIRECTION : UINT64_MAX;
        if (!(instruction->writes >> i & 1)) {
            if ((after[0].general[i] ^ before[0].general[i]) & bits)
                fail_msg("'%s' writes register %u", instruction->text, i);
        } else if (i != X86_FLAGS && after[0].general[i] != after[1].general[i]) {
            /* The flags are not compared, since undefined ones may keep their old values. */
            fail_msg("'%s' reads more than it says, into register %u", instruction->text, i);
        }
    }
    if (memcmp(after[0].fx + FX_X87, after[1].fx + FX_X87, FX_END - FX_X87) != 0)
        fail_msg("'%s' reads more than it says, into a vector", instruction->text);
}

static void check(const Instruction *instruction, void *context)
{
    Bench *bench = context;
    if (!is_harmless(instruction))
        return;
    Machine before[2], after[2];
    randomise(bench->random, &before[0]);
    const Registers registers = aim(bench, instruction, &before[0]);
    uint64_t values[INSTRUCTION_MAX_VALUES];
    instruction_capture(instruction, (uintptr_t)bench->code, &registers, values);
    bool read[MEMORY_BYTES] = {false}, written[MEMORY_BYTES] = {false};
    if (!mark(bench, instruction, values, read, written))
        return;

    before[1] = before[0];
    for (uint32_t i = 0; i <= X86_FLAGS; i++)
        if (!(instruction->reads >> i & 1))
            before[1].general[i] ^= i == X86_FLAGS ? STATUS_AND_DIRECTION : UINT64_MAX;
    for (uint32_t at = 0; at < MEMORY_BYTES; at++)
        before[1].memory[at] ^= read[at] ? 0 : UINT8_MAX;

    memcpy(bench->code, instruction->bytes, instruction->length);
    bench->code[instruction->length] = RET;
    if (!run(bench, &before[0], &after[0]))
        return;
    if (!run(bench, &before[1], &after[1]))
        fail_msg("'%s' faults on something that it is said not to read", instruction->text);

    compare_registers(instruction, before, after);
    for (uint32_t at = 0; at < MEMORY_BYTES; at++)
        if (after[0].memory[at] != (written[at] ? after[1].memory[at] : before[0].memory[at]))
            fail_msg("'%s' is wrong about byte %u", instruction->text, at);
    bench->checked++;
}

static void test_against_the_processor(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Bench bench = {.random = random,
                   .code = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    assert_ptr_not_equal(bench.code, MAP_FAILED);
    static const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    struct sigaction saved[G_N_ELEMENTS(signals)];
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, &saved[i]);

    sweep_encodings(*state, check, &bench);

    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &saved[i], NULL);
    munmap(bench.code, PAGE_BYTES);
    print_message("%u encodings agree with the processor\n", bench.checked);
    assert_true(bench.checked > 20000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_against_the_processor)};
    return cmocka_run_group_tests(tests, open_decoder, close_decoder);
}
