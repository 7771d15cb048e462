#!/usr/bin/env bats
# Children and exec. See real/processes.c, whose work(n) makes a block, fills it and calls spin(n).
# shellcheck disable=SC2034,SC2154 # helpers.bash reads WRAPPER and sets the ids; `passes` the facts

load helpers
load real

setup_file() {
    build_real processes gcc real/processes.c
    build endless gcc -O1 endless.c
}

# SCENARIO: a child is started outside the region, and one inside. The parent does work(10) thrice.
leaves_children_alone() {
    passes --func around --func spin --func fill "$BIN/processes" "$1" 1000000 || return
    counts 'self_costs | {around, spin, fill}' 'around=6 spin=3*(3*10+2) fill=3*(3*3+1)' &&
        expect '[.allocations[] | select(.size == 24).stores]' '[3, 3, 3]' &&
        has err 'child processes ran uncounted'
}

@test "children of fork run unharmed and uncounted" {
    leaves_children_alone fork
}

@test "so do children of vfork" {
    leaves_children_alone vfork
}

@test "so do children of posix_spawn" {
    leaves_children_alone posix_spawn
}

@test "so do children of system" {
    leaves_children_alone system
}

@test "so do children of clone, with any flags" {
    local vm=0x100 vfork=0x4000 untraced=0x800000 sigchld=17 flags
    for flags in 0 vm 'vm|sigchld' 'vm|vfork|sigchld' 'vm|untraced' 'untraced|sigchld' \
        'vfork|sigchld'; do
        passes --counts-only --func spin --func around "$BIN/processes" clone $((flags))
        expect self_costs.spin '5 * (3 * 10 + 2)' .complete true .uncounted_threads 0
        has err 'child processes ran uncounted'
    done
    trace --counts-only "$BIN/processes" clone $((vm | untraced))
    holds out ok
    expect self_costs.spin '5 * (3 * 10 + 2)'
}

@test "so do two children that have the program's memory at once" {
    passes --func spin "$BIN/processes" two_sharers
    counts self_costs 'spin=2*(3*10+2)'
}

@test "so do the children of bare clone3 and vfork system calls" {
    passes --func spin "$BIN/processes" clone3
    expect .totals.instructions '3 * 10 + 2' .uncounted_threads 0
    passes --func spin "$BIN/processes" bare_vfork
    counts self_costs 'spin=2*(3*10+2)'
}

# The other thread's calls of malloc also set and delete a breakpoint, which no child may keep.
@test "fork while another thread keeps entering the region" {
    passes --func spin "$BIN/processes" fork_among_threads 40
    counts self_costs "spin=(40+$calls)*(3*10+2)"
}

@test "posix_spawn while another thread keeps entering the region" {
    passes --func spin "$BIN/processes" spawn_among_threads 5
    counts self_costs "spin=(5+$calls)*(3*10+2)"
}

@test "a child that outlives stepcount can still call the function" {
    passes --func spin "$BIN/processes" daemon
    counts self_costs 'spin=3*10+2'
    touch go
    await test -e 'done'
}

@test "env and taskset are followed to the program" {
    needs_tool taskset
    core=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    passes --func spin --func fill env X=1 taskset -c "$core" "$BIN/processes" work 10
    counts self_costs 'spin=3*10+2 fill=3*3+1' 'block(24)' 'stores=3 bytes_written=3*8'
}

@test "an exec that fails leaves the region open, and one that succeeds ends it" {
    passes --func around --func spin "$BIN/processes" exec
    counts 'self_costs | {around, spin}' 'around=4 spin=(3*10+2)+(3*7+2)'
    expect .calls 2 system_calls.execve 2 .complete true
}

@test "exec from a thread that is not the main one" {
    for in_region in 0 1; do
        passes --func around --func spin "$BIN/processes" exec_from_thread $in_region
        expect self_costs.spin '(3 * 3 + 2) + (3 * 10 + 2) + (3 * 7 + 2)' .calls 3 .complete true
    done
}

@test "--follow-children counts the programs of a script, and has its status" {
    cat >script <<'END'
#!/bin/sh
"$1" work 10
"$1" work 20 | cat
"$1" work_quietly 30 5
exit $(($? + 1))
END
    chmod +x script
    trace -6 --follow-children --func spin --func fill ./script "$BIN/processes"
    holds out ok ok
    counts self_costs 'spin=3*(10+20+30)+3*2 fill=3*(3*3+1)' \
        '.heap | {blocks, stores}' 'blocks=3 stores=3*3' '{calls}' 'calls=6'
    lacks err 'ran uncounted'
}

@test "--follow-children counts forks without exec, and grandchildren" {
    passes --follow-children --func spin "$BIN/processes" generations 3
    counts self_costs 'spin=3*2*(3*10+2)' '{calls}' 'calls=3*2'
}

@test "--follow-children counts a child that is forked in the region" {
    passes --follow-children --func spin --func around "$BIN/processes" fork 7
    expect self_costs.spin '3 * (3 * 10 + 2) + 2 * (3 * 7 + 2)'
}

@test "--follow-children owns up to a child that shares the memory" {
    passes --follow-children --counts-only --func spin "$BIN/processes" clone $((0x100 | 17))
    expect self_costs.spin '5 * (3 * 10 + 2)' '.incomplete_reason | test("same memory")' true
}

@test "--follow-children counts what a benchmark runner starts" {
    passes --follow-children --func spin "$BIN/processes" runner 4 2
    counts self_costs 'spin=4*(3*10+2)' '{calls}' 'calls=4'
}

@test "--follow-children with threads that spawn at once" {
    passes --follow-children --func spin "$BIN/processes" spawning_threads
    counts self_costs 'spin=3*2*(3*10+2)'
}

@test "--follow-children with a signal that reaches a child as it is taken over" {
    passes --follow-children --func spin "$BIN/processes" early_signal
    counts self_costs 'spin=3*10+2'
}

@test "--follow-children with a function that no process enters" {
    exits 125 stepcount --follow-children --func tiny "$BIN/processes" runner 1 1
    holds out ok
    has err "^stepcount: .*'tiny'"
}

@test "--follow-children keeps a child's counts at Ctrl-C" {
    needs_tool script
    WRAPPER=(env --default-signal)
    # shellcheck disable=SC2016 # for the inner shell
    exits 130 on_terminal -o profile.json --follow-children --func spin \
        sh -c '"$0"; echo went on' "$BIN/endless" \
        < <(await_ready && printf '\003' && await test -e profile.json)
    expect discrepancies '[]' .complete false 'global("turns").stores >= 100' true
    has out 'INCOMPLETE RUN: .*SIGINT'
    lacks out '^went on'
    await_ready
    nothing_left
}
