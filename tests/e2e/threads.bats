#!/usr/bin/env bats
# Every thread that enters the region is counted. See real/threads.c.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load real

setup_file() {
    build_real threads gcc real/threads.c
    build_real openmp gcc -fopenmp real/openmp.c
}

@test "64 threads at once, each with its own row" {
    turns=$(sized 1 100000)
    passes --func spin --table threads --top 0 "$BIN/threads" crowd 64 "$turns"
    expect .calls 64 .uncounted_threads 1 .complete true \
        '.threads | sort_by(.number) | map([.number, .calls, .instructions])' \
        "[range(64) | [. + 2, 1, 3 * ($turns + .) + 2]]" \
        'area("stack")' '{loads: 64, bytes_read: (64 * 8), stores: 0, bytes_written: 0}'
    has err '^ +65 '
}

@test "many short-lived threads" {
    count=$(sized 40 600)
    passes --func spin "$BIN/threads" brief "$count"
    expect .calls "$count" '.threads | map(.instructions)' "[range($count) | 5]"
}

@test "no call is lost when threads enter the region together" {
    calls=$(sized 50 500000)
    for mode in "${MODES[@]}"; do
        passes "$mode" --func tiny "$BIN/threads" hammer 4 "$calls"
        expect '.threads | map([.calls, .instructions])' "[range(4) | [$calls, 2 * $calls]]"
    done
}

@test "mutexes and barriers in the region" {
    rounds=$(sized 5 50000)
    passes --func around "$BIN/threads" contend 4 "$rounds"
    counts 'self_costs | {around, tiny}' "around=4*6 tiny=4*$rounds*2" \
        'global("guarded") | {loads, stores}' "loads=4*$rounds stores=4*$rounds"
}

@test "threads that wait for each other without sleeping" {
    passes --func around "$BIN/threads" busy_wait 20
    counts 'self_costs | {around, tiny}' 'around=2*6 tiny=20*2'
}

@test "blocks that one thread makes, and another reads and frees" {
    blocks=$(sized 25 20000)
    passes --func fill --func drain "$BIN/threads" handover "$blocks"
    counts '.heap | {blocks, loads, stores}' "blocks=2*$blocks loads=9*$blocks stores=9*$blocks" \
        '.areas | by(.name; .loads + .stores)' "heap=2*9*$blocks stack=4*$blocks"
    expect '.allocations | map([.size, .thread, .loads, .stores, .freed]) | unique |
            . - [[32, 2, 4, 4, true], [40, 4, 5, 5, true]]' '[]'
}

@test "an OpenMP loop counts all its workers" {
    turns=$(sized 10 100000)
    WRAPPER=(env OMP_WAIT_POLICY=passive)
    passes --func share_out "$BIN/openmp" loops "$turns"
    expect .calls 2 self_costs.spin "2 * 8 * (3 * $turns + 2)" \
        ".threads | map(.instructions > 2 * 2 * (3 * $turns + 2))" '[true, true, true, true]'
}

@test "a thread that the region starts counts only in a chosen function" {
    passes --func around --func spin "$BIN/threads" started_inside
    counts 'self_costs | {around, spin}' 'around=6 spin=2*(3*7+2)'
    expect .calls 3 '.threads | map(.number) | sort' '[1, 3, 5]' .uncounted_threads 2
}

@test "without --func, every thread is counted" {
    trace "$BIN/threads" crowd 2 10
    holds out ok
    expect self_costs.spin '(3 * 10 + 2) + (3 * 11 + 2)' '.threads | length' 3
}

@test "a thread goes on after the main thread has ended" {
    passes --func spin --func fill "$BIN/threads" leader_leaves
    counts self_costs 'spin=3*10+2 fill=3*3+1' 'block(24)' 'stores=3 bytes_written=3*8'
}

@test "the program exits while other threads are in the region" {
    turns=$(sized 20 100000)
    passes --func around "$BIN/threads" exit_under_them 3 "$turns"
    expect .calls 3 self_costs.around '3 * 4' \
        ".threads | map(.stores >= $turns)" '[true, true, true]'
}

@test "the program exits just as other threads stop" {
    for _ in 1 2 3 4; do
        exits 0 stepcount -o profile.json --func spin --func tiny "$BIN/threads" exit_as_they_stop
    done
    expect discrepancies '[]' .complete true self_costs.spin '3 * 10 + 2'
}

@test "--calls counts so many calls, whichever threads make them" {
    calls=$(sized 50 100000)
    passes --func tiny --calls "$calls" "$BIN/threads" hammer 4 "$calls"
    expect .calls "$calls" .totals.instructions "2 * $calls" .complete false
}

@test "--max-instructions is exact over all threads, which then finish" {
    limit=$(sized 1001 1000001)
    passes --func spin --max-instructions "$limit" "$BIN/threads" crowd 4 10000000
    expect .totals.instructions "$limit" .complete false
}

@test "--kill lets out nothing that the program would write after the limit" {
    for scenario in speak_inside speak_outside; do
        trace -137 --func around --func spin --max-instructions 300 --kill \
            "$BIN/threads" $scenario 101 2
        holds out
        expect .totals.instructions 300
    done
    # One thread, since a call that is not counted may rightly end before the one that is.
    trace -137 --func spin --calls 1 --kill "$BIN/threads" speak_outside 101 1
    holds out
}
