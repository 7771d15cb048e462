/* Compares the interpreter of seccomp filters with the kernel, which runs them in a child. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "driver/gdb/linux/seccomp.h"

enum { FILTERS = 150, RULES = 12, CALLS = 7, WORDS = 2, NO_FILTER = 1 << CALLS };

#define ADD(filter, ...) g_array_append_vals(filter, &(struct sock_filter){__VA_ARGS__}, 1)
#define BELOW(limit) ((uint32_t)g_rand_int_range(random, 0, (int32_t)(limit)))

/* Half of the numbers are small, so that comparisons find equal ones. */
static uint32_t random_number(GRand *random)
{
    return g_rand_boolean(random) ? BELOW(4) : g_rand_int(random);
}

/* The rule jumps over no more than `room` others. Division by X is left out, as X may be 0. */
static void add_random_rule(GArray *filter, GRand *random, uint32_t room)
{
    static const uint16_t operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_OR, BPF_AND, BPF_XOR};
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    const uint16_t source = g_rand_boolean(random) ? BPF_X : BPF_K;
    const uint32_t k = random_number(random);
    const struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args) + 4 * BELOW(12)),
        BPF_STMT(BELOW(2) | BPF_IMM, k), /* The classes 0 and 1 load A and X. */
        BPF_STMT(BELOW(2) | BPF_LEN, 0),
        BPF_STMT(BELOW(2) | BPF_MEM, BELOW(WORDS)),
        BPF_STMT(BELOW(2) ? BPF_ST : BPF_STX, BELOW(WORDS)),
        BPF_STMT(BPF_MISC | (BELOW(2) ? BPF_TAX : BPF_TXA), 0),
        BPF_STMT(BPF_ALU | operations[BELOW(G_N_ELEMENTS(operations))] | source, k),
        BPF_STMT(BPF_ALU | (BELOW(2) ? BPF_LSH : BPF_RSH) | source, BELOW(32)),
        BPF_STMT(BPF_ALU | (BELOW(2) ? BPF_DIV : BPF_NEG), MAX(k, 1)),
        BPF_STMT(BPF_JMP | BPF_JA, BELOW(room + 1)),
        BPF_JUMP(BPF_JMP | tests[BELOW(G_N_ELEMENTS(tests))] | source, k, BELOW(room + 1),
                 BELOW(room + 1)),
    };
    g_array_append_vals(filter, &rules[BELOW(G_N_ELEMENTS(rules))], 1);
}

/* The filter only ever refuses getppid, and goes by a hash of all that it has calculated. */
static GArray *random_filter(GRand *random)
{
    GArray *filter = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    ADD(filter, BPF_LD | BPF_ABS, .k = offsetof(struct seccomp_data, nr));
    ADD(filter, BPF_JMP | BPF_JEQ, .jt = 1, .k = SYS_getppid);
    ADD(filter, BPF_RET, .k = SECCOMP_RET_ALLOW);
    for (uint32_t i = 0; i < WORDS; i++) {
        ADD(filter, BPF_MISC | BPF_TAX);
        ADD(filter, BPF_LD | BPF_ABS, .k = offsetof(struct seccomp_data, args) + 8 * i);
        ADD(filter, BPF_ST, .k = i);
    }
    for (uint32_t i = RULES; i-- > 0;)
        add_random_rule(filter, random, MIN(i, 2));
    for (uint32_t i = 0; i <= WORDS; i++) {
        ADD(filter, BPF_ALU | BPF_XOR | BPF_X);
        ADD(filter, BPF_ALU | BPF_MUL, .k = 0x9e3779b1);
        ADD(filter, BPF_LDX | BPF_MEM, .k = i % WORDS);
    }
    ADD(filter, BPF_JMP | BPF_JSET, .jt = 1, .k = 1U << 31);
    ADD(filter, BPF_RET, .k = SECCOMP_RET_ERRNO | EPERM);
    ADD(filter, BPF_LD | BPF_IMM, .k = SECCOMP_RET_ALLOW);
    ADD(filter, BPF_RET | BPF_A);
    return filter;
}

/* Bit n of the result says that the kernel allows call n. */
static int ask_kernel(const GArray *filter, const struct seccomp_data *calls)
{
    const pid_t child = fork();
    if (child == 0) {
        const struct sock_fprog program = {(uint16_t)filter->len, (void *)filter->data};
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
            _exit(NO_FILTER);
        int allowed = 0;
        for (int i = 0; i < CALLS; i++) {
            const __u64 *a = calls[i].args;
            allowed |= (syscall(SYS_getppid, a[0], a[1], a[2], a[3], a[4], a[5]) >= 0) << i;
        }
        _exit(allowed);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void random_filters_decide_as_in_the_kernel(void **state)
{
    for (uint32_t seed = 0; seed < FILTERS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) filter = random_filter(random);
        struct seccomp_data calls[CALLS] = {0};
        int allowed = 0;
        for (int i = 0; i < CALLS; i++) {
            calls[i].nr = SYS_getppid;
            for (size_t a = 0; a < G_N_ELEMENTS(calls[i].args); a++)
                calls[i].args[a] = (uint64_t)g_rand_int(random) << 32 | random_number(random);
            allowed |= seccomp_allows(filter, &calls[i]) << i;
        }
        const int expected = ask_kernel(filter, calls);
        if (allowed != expected)
            fail_msg("seed %u: the calls %#x are allowed, and not %#x", seed, expected, allowed);
    }
}

static bool is_allowed_by(uint32_t result)
{
    g_autoptr(GArray) filter = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    ADD(filter, BPF_RET, .k = result);
    return seccomp_allows(filter, &(struct seccomp_data){0});
}

static void only_actions_that_run_the_call_allow_it(void **state)
{
    assert_true(is_allowed_by(SECCOMP_RET_ALLOW | 5));
    assert_true(is_allowed_by(SECCOMP_RET_LOG));
    assert_false(is_allowed_by(SECCOMP_RET_TRACE));
    assert_false(is_allowed_by(SECCOMP_RET_TRAP));
    assert_false(is_allowed_by(SECCOMP_RET_KILL_PROCESS));
}

static void a_division_by_zero_forbids_the_call(void **state)
{
    g_autoptr(GArray) filter = g_array_new(FALSE, FALSE, sizeof(struct sock_filter));
    ADD(filter, BPF_ALU | BPF_DIV | BPF_X, .k = 1);
    ADD(filter, BPF_RET, .k = SECCOMP_RET_ALLOW);
    assert_false(seccomp_allows(filter, &(struct seccomp_data){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_filters_decide_as_in_the_kernel),
        cmocka_unit_test(only_actions_that_run_the_call_allow_it),
        cmocka_unit_test(a_division_by_zero_forbids_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
