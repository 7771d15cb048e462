#!/usr/bin/env bats
# The program keeps its gs, its flags, its SIGTRAP and its restartable sequences. See real/state.c.

load helpers
load real

setup_file() {
    build_real state gcc real/state.c real/state.s
}

needs_rseq() {
    "$BIN/state" has_rseq >/dev/null 2>&1 || skip "restartable sequences are not registered here"
}

@test "gs is the program's own, in each thread, inside the region and outside" {
    passes --func add_through_gs --func spin "$BIN/state" gs
    counts self_costs 'add_through_gs=2*3*(3*10+1) spin=3*1+2' \
        'global("first_area")' 'loads=30 stores=30 bytes_read=30*8 bytes_written=30*8'
    passes --func around --counts-only "$BIN/state" gs
    expect self_costs.add_through_gs '3 * (3 * 10 + 1)'
}

@test "alignment checks fault only where the program is misaligned" {
    passes --func around "$BIN/state" alignment 0
    expect 'self_costs["(generated code)"]' 11
    passes --func around "$BIN/state" alignment 1
    expect 'self_costs["(generated code)"]' 6
}

@test "a jump table or a computed jump may lead into a function's first bytes" {
    passes --func interpret --func choose "$BIN/state" labels
    counts self_costs 'interpret=2+5*3 choose=2+7*3'
}

@test "per-processor counters in restartable sequences lose nothing" {
    needs_rseq
    local mode turns
    turns=$(sized 20 1000000)
    for mode in "${MODES[@]}"; do
        passes "$mode" --func around "$BIN/state" counters "$turns" 3
        # However often it was aborted, each call has committed once.
        expect '[.instructions[] | select(.text | test("^mov +(qword ptr )?.rsi ?[+] ?rcx")).count]' \
            "[3 * $turns]"
    done
}

@test "a restartable sequence that does not follow its arming at once" {
    needs_rseq
    build_real gap gcc -Wa,--defsym,GAP=1 real/state.c real/state.s
    local turns
    turns=$(sized 20 1000000)
    # The thread that runs natively is left out, as it could lose its arming in the gap.
    passes --no-heap --func around --func bump "$BIN/gap" counters "$turns" 2
    expect '[.instructions[] | select(.text | test("^mov +(qword ptr )?.rsi ?[+] ?rcx")).count]' \
        "[3 * $turns]"
}

@test "a restartable sequence goes to its abort handler" {
    needs_rseq
    passes --counts-only --func await_abort "$BIN/state" abort
    expect opcodes.ret 1
}

@test "a blocked SIGTRAP keeps its handler, and waits" {
    for unblocks_inside in 0 1; do
        passes --counts-only --func spin --func around "$BIN/state" blocked_trap $unblocks_inside
        expect self_costs.spin '(1 + 3) * (3 * 1 + 2)'
    done
    passes --calls 1 --func spin "$BIN/state" blocked_trap 0
}

@test "a SIGTRAP that is pending when a region begins" {
    passes --func spin "$BIN/state" pending_trap
    expect self_costs.spin '2 * (3 * 1 + 2)'
}

@test "a program that steps itself is let go" {
    passes --func around "$BIN/state" trap_flag
    expect .complete false '.incomplete_reason | test("trap flag")' true
}

@test "an ignored SIGTRAP stays ignored" {
    passes --func spin "$BIN/state" ignored_trap
    expect .calls 1
}

@test "a SIGTRAP from another process is not taken for a step" {
    passes --counts-only --func around "$BIN/state" sent_trap
    expect .complete true
}

@test "a flood of signals from another thread lets the program get on" {
    local turns
    turns=$(sized 30 10000000)
    passes --counts-only --func around "$BIN/state" flood "$turns"
    expect self_costs.spin "3 * $turns + 2" .complete true
}

@test "an ignored timer does not keep sigtimedwait from timing out" {
    passes --func spin "$BIN/state" timed_wait
    expect .calls 1
}
