#include "driver/typeinfer/steps.h"

#include <string.h>

#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"

enum { ENDING_SEARCH_LIMIT = 200 };

static void decode(Ground *ground, uint64_t address, DecodeMode mode, Instruction *instruction)
{
    size_t size;
    const uint8_t *bytes = binary_bytes_at(ground->binary, address, &size);
    mode = binary_is_thumb(ground->binary, address) ? mode | DECODE_THUMB : 0;
    decoder_decode_in(ground->decoder, mode, bytes, size, address, instruction);
}

/* The C library's functions go by several names: memcpy, __memcpy_chk, __new_memcpy@plt. */
static bool is_among(const Function *function, const char *const *names)
{
    const char *symbol = function->symbol + strspn(function->symbol, "_");
    if (symbol != function->symbol && g_str_has_prefix(symbol, "new_"))
        symbol += strlen("new_");
    for (; *names; names++) {
        if (!g_str_has_prefix(symbol, *names))
            continue;
        const char *rest = symbol + strlen(*names);
        if (!*rest || *rest == '@' || g_str_has_prefix(rest, "_chk"))
            return true;
    }
    return false;
}

bool callee_returns_argument(Ground *ground, uint64_t address)
{
    static const char *const names[] = {"memset",  "memcpy", "memmove", "strcpy",
                                        "strncpy", "strcat", "strncat", NULL};
    const Function *function = binary_function_at(ground->binary, address);
    return function && is_among(function, names);
}

uint64_t callee_entry(Ground *ground, uint64_t address)
{
    const Function *stub = binary_function_at(ground->binary, address);
    if (!stub || stub->kind != FUNCTION_STUB)
        return address;
    g_autofree char *symbol = g_strndup(stub->symbol, strcspn(stub->symbol, "@"));
    const Function *function = binary_function_by_symbol(ground->binary, symbol);
    return function && function->kind == FUNCTION_PLAIN ? function->address : address;
}

static bool has_no_way_out(Ground *ground, const Function *function)
{
    static const char *const names[] = {
        "abort",          "exit",          "Exit",           "assert_fail",
        "stack_chk_fail", "err",           "errx",           "longjmp",
        "siglongjmp",     "pthread_exit",  "quick_exit",     "cxa_throw",
        "cxa_rethrow",    "Unwind_Resume", "ZSt9terminatev", NULL};
    if (function->kind == FUNCTION_STUB)
        return is_among(function, names) || strstr(function->symbol, "__throw_");
    uint64_t offset = 0;
    for (uint32_t i = 0; i < ENDING_SEARCH_LIMIT && offset < function->size; i++) {
        Instruction instruction;
        decode(ground, function->address + offset, 0, &instruction);
        const bool jumps = instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH;
        if (instruction.flow == FLOW_RETURN ||
            (jumps &&
             (instruction.indirect || offset + (uint64_t)instruction.target >= function->size)))
            return false;
        offset = binary_skip_data(ground->binary, function->address + offset + instruction.length) -
                 function->address;
    }
    return function->size && offset >= function->size;
}

/* What follows a call of such a function is unrelated code. */
static bool never_returns(Ground *ground, uint64_t address)
{
    const Function *function = binary_function_at(ground->binary, address);
    if (!function)
        return false;
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(ground->endings, function));
    if (!known) {
        known = 1 + has_no_way_out(ground, function);
        g_hash_table_insert(ground->endings, (void *)function, GUINT_TO_POINTER(known));
    }
    return known - 1;
}

static void add_moves(const Ground *ground, const Instruction *instruction, Step *step)
{
    for (RegisterSet rest = instruction->listed; rest; rest &= rest - 1) {
        const uint8_t number = (uint8_t)__builtin_ctzll(rest);
        const bool loads = instruction->operands[0].reads;
        step->moves[step->move_count++] = (Move){0, MOVE_COPY, loads ? number : REGISTER_MEMORY,
                                                 loads ? REGISTER_MEMORY : number, REGISTER_NONE};
    }
    for (uint32_t i = 0; i < instruction->move_count; i++)
        step->moves[step->move_count++] = instruction->moves[i];

    uint8_t loaded = 0, stored = 0;
    for (uint32_t i = 0; i < step->move_count; i++) {
        const Move *move = &step->moves[i];
        if (move->to == REGISTER_MEMORY || move->from == REGISTER_MEMORY)
            step->distances[i] = ground->convention->pointer_size *
                                 (move->to == REGISTER_MEMORY ? stored++ : loaded++);
    }
}

/* What follows it runs with or without it. If it is part of a way out of the function, without. */
static void make_predicated(const Ground *ground, Step *step)
{
    step->is_predicated = step->goes_on = true;
    if (step->flow == FLOW_JUMP || step->flow == FLOW_RETURN ||
        register_in(step->writes, ground->convention->sp))
        step->writes = step->move_count = 0;
}

/* RISC-V reaches far with an auipc just before a jump through its result. 0 if that is not so. */
static uint64_t far_target(Ground *ground, uint64_t address, const Instruction *jump)
{
    enum { AUIPC_LENGTH = 4 };
    if (!g_str_has_prefix(binary_arch(ground->binary), "riscv"))
        return 0;
    Instruction before;
    decode(ground, address - AUIPC_LENGTH, 0, &before);
    const Move *move = &before.moves[0];
    if (!before.move_count || move->from != REGISTER_PC || !register_in(jump->reads, move->to))
        return 0;
    return address + (uint64_t)(move->constant + jump->target);
}

void step_decode(Ground *ground, uint64_t address, DecodeMode mode, Step *step)
{
    const Convention *convention = ground->convention;
    Instruction instruction;
    decode(ground, address, mode, &instruction);
    const Flow flow = instruction.flow;
    *step = (Step){
        .address = address,
        .next = address + instruction.length,
        .next_mode = instruction.next_mode,
        .flow = flow,
        .reads = instruction.reads,
        .writes = instruction.writes,
        .operand_count = instruction.operand_count,
        .goes_on = flow != FLOW_JUMP && flow != FLOW_RETURN && flow != FLOW_TRAP,
        .is_nop = instruction.class == CLASS_NOP,
        .is_spread = instruction.shape == SHAPE_GATHER || instruction.shape == SHAPE_REPEATED,
        .taken_when = (uint8_t)instruction.taken.when,
        .tested = instruction.taken.which,
    };
    add_moves(ground, &instruction, step);
    memcpy(step->operands, instruction.operands, sizeof step->operands);
    if (instruction.indirect)
        step->target = far_target(ground, address, &instruction);
    else if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL)
        step->target = address + (uint64_t)instruction.target;

    if (flow == FLOW_CALL || flow == FLOW_SYSCALL)
        step->writes = ~convention->preserved;
    else if (instruction.class == CLASS_UNCLASSIFIED)
        step->writes &= ~(register_bit(convention->sp) | register_bit(convention->fp));
    if (flow == FLOW_CALL && step->target)
        step->goes_on = !never_returns(ground, step->target);
    if (instruction.is_predicated)
        make_predicated(ground, step);
}

GArray *steps_decode(Ground *ground, const GArray *spans)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    for (uint32_t i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        Step step = {.next = span->low};
        size_t size;
        /* Damaged debug information can claim any extent. */
        binary_bytes_at(ground->binary, span->low, &size);
        for (uint64_t at; (at = binary_skip_data(ground->binary, step.next)) < span->high &&
                          at - span->low < size;) {
            step_decode(ground, at, step.next_mode, &step);
            g_array_append_val(steps, step);
        }
    }
    for (uint32_t i = 0; i < steps->len; i++) {
        Step *target = steps_target(steps, &g_array_index(steps, Step, i));
        if (target)
            target->is_target = true;
    }
    return steps;
}

Step *steps_find(GArray *steps, uint64_t address)
{
    const size_t count = addresses_up_to(steps, address);
    Step *step = count ? &g_array_index(steps, Step, count - 1) : NULL;
    return step && step->address == address ? step : NULL;
}

Step *steps_next(GArray *steps, Step *step)
{
    const bool is_last = step == &g_array_index(steps, Step, steps->len - 1);
    return step->goes_on && !is_last && step[1].address == step->next ? step + 1 : NULL;
}

Step *steps_target(GArray *steps, const Step *step)
{
    return step->target && step->flow != FLOW_CALL ? steps_find(steps, step->target) : NULL;
}
