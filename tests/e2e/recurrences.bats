#!/usr/bin/env bats
# The recurrences of the loops in carried.c, and --format dot.
# shellcheck disable=SC2016 # the dollars are meant for jq

load helpers
load once

KERNELS=()
for name in independent serial_sum integer_sum two_back feedback follow transposed; do
    KERNELS+=(--func "$name")
done

# COMPILER FLAG...
trace_carried() {
    needs_tool "$1"
    "$@" -g -o carried "$PROGRAMS/carried.c"
    printf '%s\n' 'stepcount-model: 1' 'add f32: cycles 3' 'sub f32: cycles 3' 'div f32: cycles 20' \
        'compare f32: cycles 1' 'add i32: cycles 1' 'load: cycles 2' 'store: cycles 1' >timing.model
    trace --dataflow "${KERNELS[@]}" ./carried
}

# FUNCTION: a filter for the operations of the recurrence of its first loop that has one.
chain_in() {
    echo "loops_in(\"$1\") | map(.recurrence | values)[0].steps | map(select(.type) | .op) | unique"
}

# An optimiser changes the length of an iteration, but not what the chain is made of.
chains_follow_source() {
    trace_carried "$@"
    expect 'loops_in("independent") | map(select(.recorded_turns > 0) | .recurrence) | unique' '[null]' \
        'loops_in("transposed") | map(select(.depth == 1 and .recorded_turns > 0) | .recurrence) | unique' '[null]' \
        "$(chain_in serial_sum)" '["add"]' "$(chain_in integer_sum)" '["add"]' \
        "$(chain_in two_back)" '["div"]' "$(chain_in follow)" '[]' \
        "$(chain_in feedback)" '["compare", "div", "sub"]' \
        '[loops_in("serial_sum", "integer_sum") | map(.recurrence | values)[0].is_reduction]' '[false, true]'
}

lengths_follow_source() {
    exits 0 stepcount report profile.json --model timing.model --format json
    mv out profile.json
    expect '[loops_in("serial_sum", "two_back", "feedback", "follow")[0].recurrence | [.operations, .cycles]]' \
        '[[1, 3], [1 / 2, (2 + 20 + 1) / 2], [3, 20 + 3 + 1], [0, 2]]' \
        'loops_in("serial_sum")[0].recurrence.steps[0].line' "$(line_of carried.c 'the serial sum')"
}

@test "GCC: the recurrences are those of the source" {
    chains_follow_source gcc -O0
    lengths_follow_source
    chains_follow_source gcc -O2
    chains_follow_source gcc -O3 -march=native
}

@test "Clang: the recurrences are those of the source" {
    chains_follow_source clang -O0
    lengths_follow_source
    chains_follow_source clang -O2
    chains_follow_source clang -O3 -march=native
}

@test "the table has the recurrences only with --dataflow" {
    trace_carried gcc -O0
    exits 0 stepcount report profile.json --model timing.model --table loops
    has out ' none +independent$' ' 0\.500 +11\.50 +two_back$' \
        "Recurrence at carried.c:[0-9]+: add f32 \(carried.c:$(line_of carried.c 'the serial sum')\)\.$"
    exits 0 stepcount report profile.json --table loops --format csv
    has out ',recurrence_operations,recurrence_cycles,recurrence$' ',,,none$' ',1\.0000,,add i32 '
    trace --func serial_sum ./carried
    expect '.loops[0] | has("recurrence")' false
}

@test "--format dot draws the hottest loop, and needs a graph" {
    gcc -O0 -g -o carried "$PROGRAMS/carried.c"
    stepcount --dataflow --func serial_sum --func independent --format dot --report drawing -o saved.json ./carried
    has drawing 'in independent\\n.* from 600 iterations.*No recurrence' 'div f32 × 1\\nline ' 'load x × 1'
    lacks drawing dashed
    exits 0 stepcount report saved.json --format dot
    diff out drawing
    refuses 125 'needs a run with --dataflow' --format dot ./carried
    exits 125 "$STEPCOUNT" merge saved.json saved.json --format dot
    has err 'but there is none'
}
