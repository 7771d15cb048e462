#!/usr/bin/env bats
# Ways out of a region other than its own return. See real/exits.cpp.
# shellcheck disable=SC2154 # `passes` sets the facts

load helpers
load real

setup_file() {
    build_real exits g++ real/exits.cpp real/tails.s
}

@test "tail calls to malloc, and to a function that jumps out" {
    passes --func 'tail_to*' --func fill "$BIN/exits" tail_calls
    counts 'self_costs | {tail_to_malloc, tail_to, spin}' 'tail_to_malloc=1 tail_to=3 spin=3*10+2' \
        'block(24)' 'stores=3 bytes_written=3*8'
    expect .calls 3 'allocation(24).made_in_region' true
}

@test "longjmp out of the region" {
    jumps=$(sized 3 100000)
    for mode in "${MODES[@]}"; do
        passes "$mode" --func around "$BIN/exits" jump_out "$jumps"
        counts 'self_costs | {around, spin}' "around=$jumps*4 spin=$jumps*(3*10+2)"
        expect .calls "$jumps" .complete true
    done
}

@test "longjmp within the region" {
    passes --func around "$BIN/exits" jump_inside
    counts 'self_costs | {around, spin}' 'around=6+4 spin=2*(3*10+2)' '{calls}' 'calls=1'
}

@test "an exception that is caught outside, with a destructor inside" {
    throws=$(sized 1 2000)
    passes --func around "$BIN/exits" catch_outside "$throws"
    counts 'self_costs | {around, tiny}' "around=$throws*4 tiny=$throws*2" \
        '{calls, blocks: .heap.blocks}' "calls=$throws blocks=$throws"
}

@test "an exception that is caught inside" {
    throws=$(sized 1 2000)
    passes --counts-only --func around "$BIN/exits" catch_inside "$throws"
    counts 'self_costs | {around, tiny, spin}' \
        "around=$throws*(6+4) tiny=$throws*2 spin=$throws*(3*10+2)" '{calls}' "calls=$throws"
}

@test "exit, whose handlers are in the region" {
    trace -3 --func around "$BIN/exits" exit 3
    holds out ok
    counts 'self_costs | {around, spin}' 'around=4 spin=3*10+2'
    expect system_calls.exit_group 1 .complete true
}

@test "pthread_exit runs the destructors, and those outside are not counted" {
    passes --func around "$BIN/exits" pthread_exit
    counts 'self_costs | {around, tiny}' 'around=4 tiny=2'
    expect .complete true
}

@test "pthread_cancel of a thread that sleeps in the region" {
    passes --func around "$BIN/exits" cancel_sleeping
    # Unwinding goes on in the region after the inner destructor, and the outer one is outside.
    counts 'self_costs | {around, tiny}' 'around=4 tiny=2'
}

@test "pthread_cancel of a thread that is running in the region" {
    threads=$(sized 1 20)
    passes --func around "$BIN/exits" cancel_running "$threads"
    expect self_costs.around "$threads * 4" self_costs.tiny null \
        '.globals[] | select(.name | endswith("turns")).stores' "$turns"
}

@test "coroutines yield from their regions, which go on when they are resumed" {
    rounds=$(sized 1 100)
    for mode in "${MODES[@]}"; do
        passes "$mode" --func around "$BIN/exits" coroutines "$rounds"
        counts 'self_costs | {around, spin}' "around=$rounds*2*6 spin=$rounds*4*(3*10+2)" \
            '{calls}' "calls=$rounds*2"
    done
}

@test "a coroutine that the region switches to is outside it" {
    passes --func around --func tiny "$BIN/exits" switch_away
    counts 'self_costs | {around, spin, tiny}' 'around=6 spin=3*10+2 tiny=2' '{calls}' 'calls=2'
}

@test "a region that yields in one thread and is resumed in another" {
    passes --func around "$BIN/exits" migrate
    counts 'self_costs | {around, spin}' 'around=6 spin=2*(3*10+2)' '{calls}' 'calls=1'
    expect '.threads | length' 2
}
