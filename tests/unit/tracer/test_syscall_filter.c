#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "driver/tracer/syscall_filter.h"

#define PASSES(filter, number, ...) filter_passes(filter, &(SystemCall){number, {__VA_ARGS__}})

/* The page at 0x10000 has code from a file, and the page at 0x20000 has generated code. */
static const SyscallFilter code = {.range_count = 2,
                                   .ranges = {{0x10000, 0x11000, true}, {0x20000, 0x21000}}};

static void changes_to_memory_pass_if_they_touch_code(void **state)
{
    assert_false(PASSES(&code, SYS_munmap, 0xf000, 0x1000));
    assert_true(PASSES(&code, SYS_munmap, 0xf000, 0x1001));
    assert_true(PASSES(&code, SYS_munmap, 0x10fff, 1));
    assert_false(PASSES(&code, SYS_munmap, 0x11000, 0x1000));
    assert_false(PASSES(&code, SYS_mmap, 0, 0x100000)); /* The kernel picks the address. */
    assert_false(PASSES(&code, SYS_mremap, 0x30000, 1, 1, MREMAP_MAYMOVE, 0x10000));
    assert_true(PASSES(&code, SYS_mremap, 0x30000, 1, 1, MREMAP_FIXED, 0x10000));
    assert_false(PASSES(&code, SYS_madvise, 0x10000, 1, MADV_WILLNEED));
    assert_true(PASSES(&code, SYS_madvise, 0x10000, 1, MADV_DONTNEED));
    /* Generated code is checked at each run, so only the loss of its protection matters. */
    assert_false(PASSES(&code, SYS_munmap, 0x20000, 1));
    assert_false(PASSES(&code, SYS_mprotect, 0x20000, 1, PROT_READ | PROT_WRITE | PROT_EXEC));
    assert_true(PASSES(&code, SYS_mprotect, 0x20000, 1, PROT_READ | PROT_WRITE));
}

static void only_unusual_clones_pass(void **state)
{
    const uint64_t thread = CLONE_VM | CLONE_THREAD | CLONE_SETTLS;
    assert_false(PASSES(&code, SYS_clone, thread));
    assert_false(PASSES(&code, SYS_clone, SIGCHLD));
    assert_false(PASSES(&code, SYS_clone, CLONE_VM | CLONE_VFORK | SIGCHLD));
    assert_true(PASSES(&code, SYS_clone, thread & ~CLONE_SETTLS));
    assert_true(PASSES(&code, SYS_clone, thread | CLONE_UNTRACED));
    assert_true(PASSES(&code, SYS_clone, SIGUSR1));
    assert_true(PASSES(&code, SYS_clone, CLONE_VFORK | SIGCHLD));
}

static void the_upper_half_of_an_int_is_ignored(void **state)
{
    const uint64_t junk = UINT64_C(0xdead) << 32;
    assert_true(PASSES(&code, SYS_rt_sigaction, junk | SIGTRAP));
    assert_false(PASSES(&code, SYS_rt_sigaction, junk | SIGINT));
    SystemCall call;
    wrapper_call((SyscallWrapper){WRAPPER_ANY_CALL, 1},
                 (uint64_t[]){junk | SYS_kill, 1, 2, 3, 4, 5}, &call);
    assert_memory_equal(&call, (&(SystemCall){SYS_kill, {1, 2, 3, 4, 5, 0}}), sizeof call);
}

static void paths_are_told_by_their_last_part(void **state)
{
    static const SyscallFilter filter = {.sees_random_device = true};
    assert_true(filter_passes_path(&filter, "/proc/self/mem", true));
    assert_true(filter_passes_path(&filter, "mem", true));
    assert_false(filter_passes_path(&filter, "/proc/self/mem", false));
    assert_false(filter_passes_path(&filter, "/tmp/shmem", true));
    assert_true(filter_passes_path(&filter, "/dev/random", false));
    assert_true(filter_passes_path(&filter, "/dev/urandom", false));
    assert_false(filter_passes_path(&filter, "/tmp/notrandom", false));
    assert_false(filter_passes_path(&code, "/dev/urandom", false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_to_memory_pass_if_they_touch_code),
        cmocka_unit_test(only_unusual_clones_pass),
        cmocka_unit_test(the_upper_half_of_an_int_is_ignored),
        cmocka_unit_test(paths_are_told_by_their_last_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
