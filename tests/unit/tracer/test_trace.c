/* The events that the tracer and the step engine make of small programs. A basic block ends at each
 * branch, jump, call and return, and a system call is a block by itself. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "tests/unit/tracer/scenario.h"

#include <cmocka.h>

#define TRACE(...) trace_scenario((Scenario){__VA_ARGS__})
#define NOPS(count) ".rept " #count "; nop; .endr; "
/* The new thread goes on at the label 1. The flags are those of an ordinary thread. */
#define CLONE "mov $56, %eax; mov $0x90f00, %edi; syscall; mov %rax, %rcx; jrcxz 1f; "
#define HELPER FUNCTION(helper, "nop; ret")
#define MALLOC FUNCTION(malloc, "mov $0x730000, %eax; ret") FUNCTION(free, "ret")
#define RESTORER FUNCTION(restorer, "mov $15, %eax; syscall")

static void assert_whole(Outcome outcome, const char *log)
{
    assert_string_equal(outcome.error, "");
    assert_string_equal(outcome.log, log);
    assert_string_equal(outcome.incomplete, "");
    assert_int_equal(outcome.exit_status, 7);
}

static void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

static void only_regions_are_stepped(void **state)
{
    const Outcome outcome = TRACE(START("call helper; call kernel; call helper; call kernel")
                                      FUNCTION(kernel, "nop; call helper; ret") HELPER);
    assert_whole(outcome, "enter#1 kernel:2 helper:2 kernel:1 leave#1 "
                          "enter#2 kernel:2 helper:2 kernel:1 leave#2");
    assert_int_equal(outcome.process.step_commands, 2 * 3); /* Each block takes one. */
}

/* The calls have 2, 1 and 0 in rcx, and only the last takes the branch. */
static void recursion_stays_in_one_region(void **state)
{
    assert_whole(TRACE(START("mov $2, %ecx; call kernel")
                           FUNCTION(kernel, "jrcxz 1f; dec %rcx; call kernel; 1: ret")),
                 "enter#1 kernel:1 kernel:2 kernel:1 kernel:2 kernel:1+ "
                 "kernel:1 kernel:1 kernel:1 leave#1");
}

static void a_tail_call_ends_with_the_return_of_its_callee(void **state)
{
    assert_whole(TRACE(START("call kernel; call helper") FUNCTION(kernel, "jmp helper") HELPER),
                 "enter#1 kernel:1 helper:2 leave#1");
}

/* Both programs unwind two frames, as longjmp does, to the stack pointer in rbx. */
static void unwinding_ends_a_region_only_if_it_passes_its_frame(void **state)
{
#define TRY(callee) "mov %rsp, %rbx; mov $1f, %edx; call " #callee "; nop; 1: "
#define THROW FUNCTION(throw, "mov %rbx, %rsp; jmp *%rdx")
    assert_whole(TRACE(START(TRY(kernel) "nop") FUNCTION(kernel, "call throw; ret") THROW),
                 "enter#1 kernel:1 throw:2 leave#1");
    assert_whole(TRACE(START("call kernel") FUNCTION(kernel, TRY(middle) "ret")
                           FUNCTION(middle, "call throw; ret") THROW),
                 "enter#1 kernel:3 middle:1 throw:2 kernel:1 leave#1");
}

static void a_move_to_another_stack_makes_the_run_incomplete(void **state)
{
    const Outcome outcome = TRACE(START("mov $1f, %edx; call kernel; 1: nop") FUNCTION(
        kernel, "mov $0x708000, %ebx; mov %rbx, %rsp; jmp *%rdx"));
    assert_string_equal(outcome.log, "enter#1 kernel:3 leave#1");
    assert_contains(outcome.incomplete, "moved to another stack, in _start");
}

static void a_whole_program_is_counted_up_to_its_exit(void **state)
{
    const Outcome outcome = TRACE(START("call helper") HELPER, .whole_program = true);
    assert_whole(outcome, "enter#1 _start:1 helper:2 _start:2 _start:1 syscall(60) leave#1");
    assert_int_equal(outcome.process.instructions, 1 + 2 + 2 + 1);
}

static void allocators_are_seen_inside_and_outside_regions(void **state)
{
    const Outcome outcome =
        TRACE(START("mov $24, %edi; call malloc; mov %rax, %rdi; call free; call kernel")
                  FUNCTION(kernel, "mov $40, %edi; call malloc; ret") MALLOC,
              .heap = true);
    assert_whole(outcome, "malloc(24)=730000 free(730000) "
                          "enter#1 kernel:2 malloc:2 malloc(40)=730000 kernel:1 leave#1");
    /* Breakpoints are left at kernel, malloc and free, but not where malloc returns. */
    assert_int_equal(outcome.process.breakpoints, 3);
}

/* Thread 2 needs about 15 turns for its call, all within thread 1's block of 41 instructions. */
static void each_thread_has_its_own_regions(void **state)
{
    assert_whole(TRACE(START(CLONE "call kernel; " EXIT "; 1: " NOPS(5) "call helper; call kernel")
                           FUNCTION(kernel, "jrcxz 1f; " NOPS(40) "ret; 1: ret") HELPER),
                 "enter#1 kernel:1 [2] enter#2 kernel:1+ kernel:1 leave#2 [1] kernel:41 leave#1");
}

/* Thread 1 reaches free while thread 2 is some 10 instructions into a block of 41. */
static void a_free_waits_for_the_blocks_that_are_under_way(void **state)
{
    assert_whole(
        TRACE(START(CLONE NOPS(10) "mov $0x730000, %edi; call free; " EXIT "; 1: call kernel")
                  FUNCTION(kernel, NOPS(40) "ret") MALLOC,
              .heap = true),
        "[2] enter#1 kernel:41 leave#1 [1] free(730000)");
}

static void a_thread_that_exits_leaves_its_region(void **state)
{
    assert_whole(TRACE(START(CLONE NOPS(20) EXIT "; 1: call kernel") FUNCTION(kernel, EXIT)),
                 "[2] enter#1 kernel:2 kernel:1 syscall(60) leave#1");
}

/* The signal splits a block of 5 instructions into 2 and 3. */
#define INTERRUPTED FUNCTION(kernel, "nop; nop; incident: nop; nop; ret")

static void a_signal_handler_is_not_counted(void **state)
{
    assert_whole(TRACE(START("call kernel") INTERRUPTED FUNCTION(handler, "call helper; ret")
                           HELPER RESTORER,
                       .incident = INCIDENT_SIGNAL),
                 "enter#1 kernel:2 suspend#1 resume#1 kernel:3 leave#1");
}

static void a_signal_handler_can_enter_a_region_of_its_own(void **state)
{
    assert_whole(TRACE(START("call kernel") INTERRUPTED FUNCTION(handler, "call kernel; ret")
                           RESTORER,
                       .incident = INCIDENT_SIGNAL),
                 "enter#1 kernel:2 suspend#1 enter#2 kernel:5 leave#2 resume#1 kernel:3 leave#1");
}

#define LIMITED                                                                                    \
    START("call kernel; call kernel")                                                              \
    FUNCTION(kernel, "call malloc; ret") MALLOC, .heap = true, .run_limit = 1

static void a_limit_releases_the_program(void **state)
{
    const Outcome outcome = TRACE(LIMITED);
    assert_whole(outcome, "enter#1 kernel:1");
    assert_int_equal(outcome.process.step_commands, 1);
    assert_int_equal(outcome.process.breakpoints, 0);
    /* _start has 2 + 3 instructions, and each call has 2 of kernel and 2 of malloc. */
    assert_int_equal(outcome.process.instructions, 2 + 3 + 2 * (2 + 2));
}

static void a_limit_can_kill_the_program(void **state)
{
    const Outcome outcome = TRACE(LIMITED, .kill_at_limit = true);
    assert_true(outcome.process.was_killed);
    assert_int_equal(outcome.process.instructions, 2); /* These are the first two calls. */
    assert_string_equal(outcome.incomplete, "");
}

/* No stop tells how far the last block got, so none of it is counted. */
#define UNLUCKY START("call kernel") FUNCTION(kernel, "call helper; nop; incident: nop; ret") HELPER

static void a_death_in_a_region_makes_the_run_incomplete(void **state)
{
    const Outcome outcome = TRACE(UNLUCKY, .incident = INCIDENT_KILL);
    assert_string_equal(outcome.log, "enter#1 kernel:1 helper:2 leave#1");
    assert_string_equal(outcome.incomplete, "the program was killed by SIGKILL");
    assert_int_equal(outcome.exit_status, 128 + SIGKILL);
}

static void a_failure_of_gdb_kills_the_program_and_keeps_the_events(void **state)
{
    const Outcome outcome = TRACE(UNLUCKY, .incident = INCIDENT_GDB_ENDS);
    assert_string_equal(outcome.log, "enter#1 kernel:1 helper:2 leave#1");
    assert_contains(outcome.error, "GDB ended");
    assert_true(outcome.process.was_killed);
}

static void a_step_to_an_impossible_place_is_an_error(void **state)
{
    const Outcome outcome = TRACE(
        START("call kernel") FUNCTION(kernel, "incident: nop; jmp 1f; 1: jmp 2f; nop; 2: ret"),
        .incident = INCIDENT_STRAY);
    assert_string_equal(outcome.log, "enter#1 leave#1");
    assert_contains(outcome.error, "lost track of the program");
}

static void a_missing_function_is_refused_before_the_program_runs(void **state)
{
    const Outcome outcome = TRACE(START("call kernal") FUNCTION(kernal, "ret"));
    assert_contains(outcome.error, "did you mean 'kernal'");
    assert_int_equal(outcome.process.instructions, 0);
}

/* The words at 730000 and 730008 point to the words after them. */
static void assert_steps(const char *body, uint32_t commands, const char *run)
{
    g_autofree char *program =
        g_strconcat(START("mov $0x730000, %ebx; movq $0x730008, (%rbx); movq $0x730010, 8(%rbx); "
                          "call kernel") ".type kernel, @function; kernel: ",
                    body, "; ret; .size kernel, . - kernel\n", NULL);
    /* The return reads its address at 71ffe8, and leaves the stack pointer at 71fff0. */
    g_autofree char *log = g_strdup_printf("enter#1 %s,71ffe8,71fff0 leave#1", run);
    const Outcome outcome = TRACE(program, .addresses = true);
    assert_whole(outcome, log);
    assert_int_equal(outcome.process.step_commands, commands);
}

static void a_block_is_split_only_where_an_address_would_be_lost(void **state)
{
    /* The registers before the block give both addresses. */
    assert_steps("mov (%rbx), %rax; mov 8(%rbx), %rbx", 1, "kernel:3@730000,730008");
    /* The second address needs rax, which keeps its value until after the block. */
    assert_steps("mov (%rbx), %rax; mov (%rax), %rdx", 1, "kernel:3@730000,730008");
    /* Here the second load overwrites the register that gives its address. */
    assert_steps("mov (%rbx), %rbx; mov (%rbx), %rbx", 2, "kernel:3@730000,730008");
    /* Here a later instruction does that. */
    assert_steps("mov (%rbx), %rax; mov (%rax), %rdx; inc %rax", 2, "kernel:4@730000,730008");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_regions_are_stepped),
        cmocka_unit_test(recursion_stays_in_one_region),
        cmocka_unit_test(a_tail_call_ends_with_the_return_of_its_callee),
        cmocka_unit_test(unwinding_ends_a_region_only_if_it_passes_its_frame),
        cmocka_unit_test(a_move_to_another_stack_makes_the_run_incomplete),
        cmocka_unit_test(a_whole_program_is_counted_up_to_its_exit),
        cmocka_unit_test(allocators_are_seen_inside_and_outside_regions),
        cmocka_unit_test(each_thread_has_its_own_regions),
        cmocka_unit_test(a_free_waits_for_the_blocks_that_are_under_way),
        cmocka_unit_test(a_thread_that_exits_leaves_its_region),
        cmocka_unit_test(a_signal_handler_is_not_counted),
        cmocka_unit_test(a_signal_handler_can_enter_a_region_of_its_own),
        cmocka_unit_test(a_limit_releases_the_program),
        cmocka_unit_test(a_limit_can_kill_the_program),
        cmocka_unit_test(a_death_in_a_region_makes_the_run_incomplete),
        cmocka_unit_test(a_failure_of_gdb_kills_the_program_and_keeps_the_events),
        cmocka_unit_test(a_step_to_an_impossible_place_is_an_error),
        cmocka_unit_test(a_missing_function_is_refused_before_the_program_runs),
        cmocka_unit_test(a_block_is_split_only_where_an_address_would_be_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
