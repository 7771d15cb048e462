/* Runs blocks and their translations in this process, one instruction at a time under the trap
 * flag. A signal may stop a thread anywhere in a translation, so each state on the way has to map
 * back to a state of the original, with every finished instruction counted exactly once. */
#include <asm/prctl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "driver/engine/fast/runtime/shared.h"
#include "driver/engine/fast/translation/translate.h"
#include "driver/program/operand_values.h"

#include <cmocka.h>

/* The program's memory. At the start rsi points to it, and rsp to its middle. */
uint64_t memory[32];

/* Each block follows a byte with its number of instructions, and a 0 ends the list. */
extern const uint8_t blocks[], movable_calls[], movable_calls_end[];
__asm__(".pushsection .text\n"
        "blocks:\n"
        ".byte 3; add (%rsi), %rax; adc %rcx, 8(%rsi); sbb %r15, %r14\n"
        ".byte 3; mov memory+16(%rip), %rdi; push %rdi; incq memory(%rip)\n"
        ".byte 3; mov %rdx, -16(%rsi,%rcx,8); cmp %rax, %rax; je blocks\n"
        ".byte 2; cmp %rax, %rax; jne blocks\n"
        ".byte 2; cmp %rax, %rbx; jne 1f\n"
        ".byte 2; nop; loop . + 20\n"
        ".byte 2; xchg %rax, %rcx; jmp blocks\n"
        ".byte 2; pop %rbx; call blocks\n"
        ".byte 1; call *%rax\n"
        ".byte 1; call *8(%rsp)\n"
        ".byte 1; jmp *memory+24(%rip)\n"
        ".byte 2; pop %rax; ret\n"
        ".byte 1; ret $16\n"
        ".byte 4; cmp %rax, %rbx; cmovl %rdx, %rdi; cmovg (%rsi), %rdi; and 10(%rsi), %di\n"
        ".byte 4; movq %rdx, %xmm1; paddw 16(%rsi), %xmm1; imul memory+8(%rip), %ecx; ret\n"
        "1: .byte 0\n"
        "movable_calls:\n"
        ".byte 2; pop %rbx; call . + 100\n"
        ".byte 1; call *%rcx\n"
        ".byte 1; call *-8(%rsp)\n"
        ".byte 0\n"
        "movable_calls_end:\n"
        ".popsection");

enum { REGISTERS = X86_R15 + 1, MAX_STATES = 200, STATUS_FLAGS = 0x8d5, ARENA_PART = 0x400000 };

typedef struct {
    Registers registers;
    uint64_t pc;
    uint64_t spilled[REGISTERS];
    bool is_logged;
    uint64_t memory[G_N_ELEMENTS(memory)];
    uint8_t vectors[REGISTERS][16];
} State;

static const int context_slots[REGISTERS] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                             REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15};
static ThreadContext *context;
static uint64_t *ring, *counters;
static struct {
    uint64_t start, end;
    State *states;
    uint32_t count;
    gregset_t caller;
} stepping;

/* The first trap swaps the caller's registers for the program's. The trap that finds the program
 * outside its code swaps them back. */
static void take_trap(int number, siginfo_t *info, void *data)
{
    greg_t *saved = ((ucontext_t *)data)->uc_mcontext.gregs;
    if (stepping.count == 0) {
        memcpy(stepping.caller, saved, sizeof stepping.caller);
        for (int i = 0; i < REGISTERS; i++)
            saved[context_slots[i]] = 0x1000 + i;
        saved[REG_RCX] = 5;
        saved[REG_RSI] = (greg_t)memory;
        saved[REG_RSP] = (greg_t)&memory[G_N_ELEMENTS(memory) / 2];
        saved[REG_RIP] = (greg_t)stepping.states[0].pc;
        saved[REG_EFL] |= STATUS_FLAGS | X86_TRAP_FLAG;
    }
    State *state = &stepping.states[stepping.count++];
    *state = (State){.pc = (uint64_t)saved[REG_RIP],
                     .is_logged = context->cursor != (uint64_t)ring || counters[0] || counters[1]};
    for (int i = 0; i < REGISTERS; i++)
        state->registers.general[i] = (uint64_t)saved[context_slots[i]];
    state->registers.general[X86_FLAGS] = saved[REG_EFL] & STATUS_FLAGS;
    memcpy(state->memory, memory, sizeof memory);
    memcpy(state->vectors, ((ucontext_t *)data)->uc_mcontext.fpregs->_xmm, sizeof state->vectors);
    memcpy(state->spilled, context->registers, sizeof state->spilled);
    if (state->pc < stepping.start || state->pc >= stepping.end || stepping.count == MAX_STATES)
        memcpy(saved, stepping.caller, sizeof stepping.caller);
}

/* Returns the number of states, of which only the last is outside the code from start to end. */
static uint32_t step_through(uint64_t entry, uint64_t start, uint64_t end, State *states)
{
    for (size_t i = 0; i < G_N_ELEMENTS(memory); i++)
        memory[i] = 0x2000 + i;
    memset(context->registers, 0, sizeof context->registers);
    context->cursor = (uint64_t)ring;
    counters[0] = counters[1] = 0;
    states[0].pc = entry;
    stepping = (typeof(stepping)){start, end, states};
    raise(SIGTRAP);
    return stepping.count;
}

static void assert_point(const TranslationSpec *spec, const State *state, const State *originals)
{
    RecoveryPoint point;
    assert_true(translate_find_point(spec, state->pc, &point));
    const uint32_t done = point.done + (state->is_logged ? spec->block->length : 0);
    assert_in_range(done, 0, spec->block->length);
    Registers registers = state->registers;
    assert_int_equal(point.pc_in_rax ? registers.general[X86_RAX] : point.pc, originals[done].pc);
    for (int i = 0; i < REGISTERS; i++)
        if (point.spilled >> i & 1)
            registers.general[i] = state->spilled[i];
    registers.general[X86_RSP] += (uint64_t)point.sp_shift;
    assert_memory_equal(&registers, &originals[done].registers, sizeof registers);
}

static void assert_captures(const Code *code, const Site *site, const State *before,
                            const uint64_t *words)
{
    const CapturePlan *plan = site->captures;
    uint64_t addresses[INSTRUCTION_MAX_VALUES];
    instruction_capture(&site->instruction, site->address, &before->registers, addresses);
    for (const CapturedPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        const void *expected = &before->registers.general[part->number];
        if (part->source == SOURCE_WIDE)
            expected = before->vectors[part->wide.number];
        if (part->source == SOURCE_MEMORY)
            expected = (const uint8_t *)before->memory + (addresses[0] - (uint64_t)memory);
        assert_memory_equal(site_captured_slice(site, words, part->slice), expected,
                            part->slice.size);
    }
    bool held = false;
    if (site_captured_condition(site, words, &held))
        assert_int_equal(held, decoder_condition_holds(code_decoder(code), &site->instruction,
                                                       &before->registers));
}

static void assert_log(const Code *code, const TranslationSpec *spec, const State *originals)
{
    const BasicBlock *block = spec->block;
    const Site *last = block_last(block);
    const State *end = &originals[block->length];
    const bool taken = last->instruction.flow == FLOW_BRANCH && end->pc != site_next(last);
    if (spec->logging == LOG_COUNTER) {
        assert_int_equal(counters[taken], 1);
        assert_int_equal(counters[!taken], 0);
        return;
    }
    const uint32_t words = 1U + block_word_count(block);
    assert_int_equal(context->cursor, ring + words);
    assert_int_equal(((const RecordHeader *)ring)->tag,
                     block->id << RECORD_ID_SHIFT | taken * RECORD_TAKEN | words);
    const uint64_t *logged = ring + 1;
    for (uint32_t i = 0; i < block->length; i++) {
        const Site *site = block->sites[i];
        uint64_t values[INSTRUCTION_MAX_VALUES];
        instruction_capture(&site->instruction, site->address, &originals[i].registers, values);
        for (uint32_t v = 0; v < instruction_value_count(&site->instruction, spec->addresses); v++)
            assert_int_equal(*logged++, values[v]);
        if (site->captures)
            assert_captures(code, site, &originals[i],
                            ring + 1 + block_captured_words(block, i).first);
    }
    if (block->has_sp)
        assert_int_equal(*logged, end->registers.general[X86_RSP]);
}

static void check_translation(const Code *code, const TranslationSpec *spec)
{
    static State originals[MAX_STATES], states[MAX_STATES];
    const uint64_t end = site_next(block_last(spec->block));
    assert_int_equal(step_through(spec->address, spec->address, end, originals),
                     spec->block->length + 1);
    uint64_t expected_memory[G_N_ELEMENTS(memory)];
    memcpy(expected_memory, memory, sizeof memory);

    const TranslationLayout layout = translate(spec, (uint8_t *)spec->start);
    const uint32_t count = step_through(layout.body, spec->start, layout.end, states);
    for (uint32_t i = 0; i + 1 < count; i++)
        assert_point(spec, &states[i], originals);
    assert_memory_equal(memory, expected_memory, sizeof memory);
    assert_log(code, spec, originals);
}

/* Returns the number of captured words. */
static uint32_t check_blocks(const uint8_t *list, TranslationSpec spec, CaptureLevel level)
{
    g_autoptr(Code) code = code_new(decoder_new("x86-64", NULL), spec.addresses);
    code_capture(code, level);
    uint32_t captured = 0;
    /* The program's stack has no room for a signal's frame. */
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = take_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    for (const uint8_t *next = list; *next;) {
        const Site *sites[BLOCK_MAX_LENGTH];
        const uint32_t length = *next++;
        spec.address = (uint64_t)next;
        for (uint32_t i = 0; i < length; i++) {
            Site *site = code_add_site(code);
            site->address = (uint64_t)next;
            decoder_decode(code_decoder(code), next, INSTRUCTION_MAX_BYTES, 0, &site->instruction);
            code_plan_captures(code, site);
            next += site->instruction.length;
            sites[i] = site;
        }
        spec.block = code_add_block(code, sites, length);
        spec.start = ARENA_CODE + ARENA_PART / 2; /* This is beyond the runtime's place. */
        check_translation(code, &spec);
        captured += spec.block->captured_count;
    }
    return captured;
}

static void translations_that_count_map_back(void **state)
{
    check_blocks(blocks, (TranslationSpec){.logging = LOG_COUNTER}, CAPTURE_NOTHING);
}

static void translations_that_record_map_back(void **state)
{
    check_blocks(blocks, (TranslationSpec){.logging = LOG_RECORD}, CAPTURE_NOTHING);
}

static void translations_with_addresses_stamps_and_guards_map_back(void **state)
{
    check_blocks(
        blocks,
        (TranslationSpec){
            .logging = LOG_RECORD, .addresses = true, .is_stamped = true, .is_guarded = true},
        CAPTURE_NOTHING);
}

static void translations_capture_operands(void **state)
{
    const TranslationSpec spec = {.logging = LOG_RECORD, .addresses = true};
    /* Each cmov has its condition, and the `and` has its two inputs. */
    assert_int_equal(check_blocks(blocks, spec, CAPTURE_CHOICES), 1 + 1 + 2);
    /* add, adc, sbb and imul have two inputs, inc has one, and paddw two of two words each. */
    assert_int_equal(check_blocks(blocks, spec, CAPTURE_ALL), 4 + 4 * 2 + 1 + 2 * 2);
}

/* A return address that fits in 31 bits is pushed as a constant. */
static void calls_at_low_addresses_map_back(void **state)
{
    const size_t size = (size_t)(movable_calls_end - movable_calls);
    uint8_t *low = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    assert_ptr_not_equal(low, MAP_FAILED);
    memcpy(low, movable_calls, size);
    check_blocks(low, (TranslationSpec){.logging = LOG_COUNTER}, CAPTURE_NOTHING);
    check_blocks(low, (TranslationSpec){.logging = LOG_RECORD, .addresses = true}, CAPTURE_NOTHING);
    munmap(low, size);
}

static uint8_t *map_at(uint64_t address, int protection)
{
    uint8_t *bytes = mmap((void *)address, ARENA_PART, protection,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_ptr_equal(bytes, address);
    return bytes;
}

static int map_arena(void **state)
{
    static uint8_t signal_stack[1 << 17];
    map_at(ARENA_CODE, PROT_READ | PROT_WRITE | PROT_EXEC);
    uint8_t *bytes = map_at(ARENA_SHARED, PROT_READ | PROT_WRITE) + (ARENA_CONTEXTS - ARENA_SHARED);
    map_at(ARENA_SHARED + ARENA_PART, PROT_READ | PROT_WRITE);
    context = (ThreadContext *)bytes;
    ring = (uint64_t *)(bytes + CONTEXT_RING + SEGMENT_START);
    counters = (uint64_t *)(bytes + CONTEXT_COUNTERS);
    return sigaltstack(&(stack_t){signal_stack, .ss_size = sizeof signal_stack}, NULL) ||
           syscall(SYS_arch_prctl, ARCH_SET_GS, context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(translations_that_count_map_back),
        cmocka_unit_test(translations_that_record_map_back),
        cmocka_unit_test(translations_with_addresses_stamps_and_guards_map_back),
        cmocka_unit_test(translations_capture_operands),
        cmocka_unit_test(calls_at_low_addresses_map_back),
    };
    return cmocka_run_group_tests(tests, map_arena, NULL);
}
