#!/usr/bin/env bats
# --from and --to. See phases.c, which works out the counts. PHASE_ROUNDS sets the number of windows
# in the test with other threads at work.

load helpers

setup_file() {
    build phases gcc -O1 -g -pthread -Wl,-z,now phases.c
}

# The calls and own instructions of a function, or null if it did not run.
of() {
    echo "[.functions[] | select(.name == \"$1\") | [.calls, .instructions]][0]"
}

@test "a window has the work of all threads, and none from before or after" {
    trace --from begin --to end "$BIN/phases"
    # In round n, three workers run 2 + 2n instructions. A new thread runs 4 in round 2.
    expect .calls 4 "$(of inside)" '[3 * 4 + 1, 3 * (2 * 4 + 2 * (1 + 2 + 3 + 4)) + 4]' \
        "$(of outside)" null "$(of end)" null "$(of begin)[1]" '4 * 2 * 2' \
        "$(of main)[0]" 0 "$(of open_from_below)[0]" 0 .complete true '[.run.from, .run.to]' '["begin", "end"]'
    has err 'Counted +all threads from begin to end'
}

@test "each window is a call" {
    trace --from begin --to end --skip-calls 2 --calls 1 "$BIN/phases"
    expect .calls 1 "$(of inside)" '[3, 3 * (2 + 2 * 3)]' "$(of outside)" null \
        '.per_call.instructions | [.min, .max]' "[$(query .totals.instructions)] | . + ."
}

@test "one function may be both ends" {
    trace --from tick --to tick --calls 4 "$BIN/phases"
    expect .calls 4 .totals.instructions '4 * 7' '.per_call.instructions | [.min, .max]' '[7, 7]'
    trace --from tick --to tick --skip-calls 1 --calls 2 --counts-only "$BIN/phases"
    expect .calls 2 .totals.instructions '2 * 7'
}

@test "other threads may be anywhere at a boundary" {
    local n=${PHASE_ROUNDS:-3}
    trace --from begin --to end "$BIN/phases" noisy "$n"
    expect .calls "$n" "$(of inside)" "[3 * $n + 1, 3 * (2 * $n + $n * ($n + 1)) + 4]" "$(of outside)" null
}

@test "what cannot be a boundary is refused" {
    refuses 125 '--from needs --to' --from begin "$BIN/phases"
    refuses 125 'leave out --func' --from begin --to end --func inside "$BIN/phases"
    refuses 125 '--from only works on a native program' --from begin --to end --remote none --engine step "$BIN/phases"
    refuses 125 "no function 'ennd'" --from begin --to ennd "$BIN/phases"
    refuses 125 "'mark' was inlined" --from mark --to end "$BIN/phases"
    refuses 125 'a loop in again begins at its first instruction' --from begin --to again "$BIN/phases"
    refuses 125 "'run_inside' .*never" --from run_inside --to end "$BIN/phases" quiet 1
}
