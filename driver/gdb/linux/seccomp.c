/* Runs the subset of classic BPF that Linux accepts in a seccomp filter. */
#include "driver/gdb/linux/seccomp.h"

#include <stdint.h>
#include <string.h>

typedef struct {
    uint32_t a, x, memory[BPF_MEMWORDS];
} FilterState;

static uint32_t load(const FilterState *state, const struct sock_filter *rule,
                     const struct seccomp_data *call)
{
    uint32_t word = BPF_MODE(rule->code) == BPF_LEN ? sizeof *call : rule->k;
    if (BPF_MODE(rule->code) == BPF_ABS && rule->k <= sizeof *call - sizeof word)
        memcpy(&word, (const uint8_t *)call + rule->k, sizeof word);
    return BPF_MODE(rule->code) == BPF_MEM ? state->memory[rule->k % BPF_MEMWORDS] : word;
}

static uint32_t calculate(uint32_t operation, uint32_t a, uint32_t b)
{
    const uint32_t results[] = {
        [BPF_ADD >> 4] = a + b,         [BPF_SUB >> 4] = a - b,       [BPF_MUL >> 4] = a * b,
        [BPF_DIV >> 4] = b ? a / b : 0, [BPF_OR >> 4] = a | b,        [BPF_AND >> 4] = a & b,
        [BPF_LSH >> 4] = a << b % 32,   [BPF_RSH >> 4] = a >> b % 32, [BPF_NEG >> 4] = -a,
        [BPF_XOR >> 4] = a ^ b,
    };
    return operation >> 4 < G_N_ELEMENTS(results) ? results[operation >> 4] : 0;
}

/* Returns the number of rules that a jump skips. */
static uint32_t jump(const struct sock_filter *rule, uint32_t a, uint32_t b)
{
    const uint32_t test = BPF_OP(rule->code);
    const bool holds = test == BPF_JEQ   ? a == b
                       : test == BPF_JGT ? a > b
                       : test == BPF_JGE ? a >= b
                                         : (a & b) != 0;
    return test == BPF_JA ? rule->k : holds ? rule->jt : rule->jf;
}

bool seccomp_allows(const GArray *filter, const struct seccomp_data *call)
{
    FilterState state = {0};
    for (uint64_t at = 0; at < filter->len; at++) {
        const struct sock_filter *rule = &g_array_index(filter, struct sock_filter, at);
        const uint32_t operand = BPF_SRC(rule->code) == BPF_X ? state.x : rule->k;
        switch (BPF_CLASS(rule->code)) {
        case BPF_LD:
            state.a = load(&state, rule, call);
            break;
        case BPF_LDX:
            state.x = load(&state, rule, call);
            break;
        case BPF_ST:
        case BPF_STX:
            state.memory[rule->k % BPF_MEMWORDS] =
                BPF_CLASS(rule->code) == BPF_ST ? state.a : state.x;
            break;
        case BPF_ALU:
            if (BPF_OP(rule->code) == BPF_DIV && operand == 0)
                return false; /* The kernel kills the thread. */
            state.a = calculate(BPF_OP(rule->code), state.a, operand);
            break;
        case BPF_JMP:
            at += jump(rule, state.a, operand);
            break;
        case BPF_RET: {
            const uint32_t result = BPF_RVAL(rule->code) == BPF_A ? state.a : rule->k;
            const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
            return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
        }
        default:
            if (BPF_MISCOP(rule->code) == BPF_TAX)
                state.x = state.a;
            else
                state.a = state.x;
        }
    }
    return false;
}
