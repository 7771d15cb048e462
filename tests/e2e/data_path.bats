#!/usr/bin/env bats
# The data path by lane, against what the source does, with both compilers at three levels.
# shellcheck disable=SC2016 # jq's variables

load helpers
load once

N=256

setup_file() {
    local compiler level
    for compiler in gcc clang; do
        command -v "$compiler" >/dev/null || continue
        for level in -O0 -O2 '-O3 -march=native'; do
            # shellcheck disable=SC2086 # the flags are separate words
            build "build-$compiler${level%% *}" "$compiler" $level -g data_paths.c -lm
        done
    done
}

# FUNCTIONS CHECK: traces the functions in each build, and runs the check.
in_all_builds() {
    local program name options=()
    for name in $1; do
        options+=(--func "$name")
    done
    for program in "$BIN"/build-*; do
        echo "${program##*/}"
        trace --engine fast --dataflow "${options[@]}" "$program"
        "$2"
    done
}

check_lanes() {
    counts 'typed_data_in("widening_product")' 'mul.i16=N' \
        'typed_data_in("high_product")' 'mul.i16=N shift.i32=N' \
        'typed_data_in("scaled_product")' 'mul.i32=N shift.i64=N' \
        'typed_data_in("long_product")' 'mul.i64=N' \
        'typed_data_in("byte_mixture")' 'mul.i8=N logic.i8=N' \
        'typed_data_in("distances")' 'sub.i32=N abs.i32=N' 'typed_data_in("rotations")' 'shift.i32=N' \
        'typed_data_in("complex_products")' 'mul.f32=2*N add.f32=N/2 sub.f32=N/2'
    # A compiler may drop the first addition, which is to 0.
    counts 'typed_data_in("dot16") | ."add.i32" /= 2 | map_values(round)' 'mul.i16=N add.i32=N/2' \
        'typed_data_in("dot8") | ."add.i32" /= 2 | map_values(round)' 'mul.i8=N add.i32=N/2'
}

@test "vector code has the source's operations and types" {
    in_all_builds 'widening_product dot16 dot8 high_product long_product byte_mixture distances
        scaled_product rotations complex_products' check_lanes
}

# Euclid takes 100 steps from (1003, 10) to (3, 10), 3 to (3, 1) and 2 to (1, 1).
check_choices() {
    counts 'data_in("either")' 'compare=N mul=N/4 logic=N-N/4' 'data_in("euclid")' 'sub=105 compare=105+1' \
        'data_in("modulator")' 'add=N compare=N sub=N/4' 'data_in("ragged_sums")' 'add=16*15/2' \
        'role("data") | with_entries(select(.key | test("(sqrt|abs|compare).f32")))' 'sqrt.f32=N abs.f32=N'
}

@test "discarded results, loops' bounds and checks for errno are not on the data path" {
    in_all_builds 'either euclid modulator ragged_sums roots' check_choices
}

check_bookkeeping() {
    counts 'data_in("ramp")' 'convert=N mul=N' 'data_in("decimate")' 'mul=N/4' \
        'data_in("alternate")' 'mul=N/2 add=N/2' \
        'role("data")' 'convert.f32=N mul.f32=N+N/4+N/2+N+N add.f32=N/2+N'
}

@test "counters in lanes, tests of counters and allocators are not on the data path" {
    in_all_builds 'ramp decimate alternate with_scratch with_cleared_scratch' check_bookkeeping
}

# FUNCTION FILTER EXPECTED: checks its schedule in asic-45nm, where a load, a store and a comparison
# take 1 cycle, and in f32 a product takes 4 and a sum 5.
schedule_has() {
    local program
    for program in "$BIN"/build-*; do
        echo "${program##*/}"
        stepcount --engine fast --dataflow --func "$1" --model asic-45nm --format json \
            --report profile.json "$program"
        query .estimate.schedule.cycles
        expect ".estimate.schedule | $2" "$3"
    done
}

path_satisfies() {
    schedule_has "$1" ".cycles | $2" true
}

path_is() {
    path_satisfies "$1" ". == $2"
}

@test "a value that a branch leaves alone waits for its test" {
    path_is largest "1 + ($N - 1)"
}

@test "a limit that is never reached is on the path" {
    path_is limited "$N * (4 + 5 + 1) + 1"
}

@test "branches do not link elements that are independent" {
    path_is piecewise '1 + 5 + 1'
}

@test "a load waits for the test that chose its address" {
    path_is merge "$N / 2 * (1 + 1) + 1"
}

@test "a search waits for each test, though it finds nothing" {
    path_is search "$N * (1 + 4 + 1)"
}

@test "a state machine needs at least a cycle for each turn" {
    path_satisfies hysteresis ". >= $N"
}

# Only the state's test is on the recurrence, and in unrolled code the test of the product too. With
# the product, a turn would take at least 4 + 1 cycles.
@test "a state machine does not wait for the products that it tests" {
    path_satisfies schmitt_trigger ". >= $N and . <= 2 * $N"
}

check_adaptive_step() {
    counts 'typed_data_in("adaptive_step") | {"compare.f32"}' 'compare.f32=N/2' \
        'data_in("adaptive_step") | {compare}' 'compare=N/2+N/2'
}

@test "an index that data steps up and down is state" {
    in_all_builds adaptive_step check_adaptive_step
}

# A quarter of the samples reset the timer, and a compiler need not test it then. Its first steps,
# before any reset, may be constants.
check_timer() {
    expect 'typed_data_in("debounce") | ."compare.f32"' "$N" \
        "data_in(\"debounce\") | .add >= $N * 3 / 4 - 3 and .compare >= $N + $N * 3 / 4 - 3" true
}

@test "a timer that data resets is state" {
    in_all_builds debounce check_timer
}

# The 32 values are in reverse order. One after the other, the loads and tests would take 32 * 31
# cycles, but each turn of the outer loop can follow a few cycles behind the one before.
@test "an inner loop that ends on data does not hold up the outer loop's counter" {
    path_satisfies insertion_sort '. >= 31 * 2 and . <= 32 * 8'
}

# FUNCTION CYCLES INTERVAL
overlaps() {
    schedule_has "$1" '[.cycles, .state_interval]' "[$2, $3]"
}

@test "a result that comes back as an argument is state, and takes no access" {
    overlaps one_pole '4 + 5' '4 + 5'
}

@test "a result that the caller replaces is no state" {
    overlaps stateless '4 + 5' 1
}

@test "what an inlined function keeps in a register is state" {
    stepcount --engine fast --dataflow --func inlined_pole --model asic-45nm --format json \
        --report profile.json "$BIN/build-gcc-O2"
    expect .estimate.schedule.state_interval '4 + 5'
}

@test "a look-up waits for its index" {
    path_is look_up '1 + 1 + 4 + 1'
}

@test "an inlined function has as many calls in the graph as it had in the run" {
    local program
    for program in "$BIN"/build-*; do
        echo "${program##*/}"
        trace --engine fast --dataflow --func inlined_energy "$program"
        expect .graph.calls 1
    done
}

@test "a container's size and iterators are not on the data path of unoptimised C++" {
    build containers g++ -O0 -g containers.cpp
    trace --engine fast --dataflow --func dot --func largest "$BIN/containers"
    counts 'role("data")' 'mul.f32=N add.f32=N compare.f32=N'
}

check_memories() {
    expect '[.memories[] | [.name, .area, .size, .loads, .stores]]' \
        "[[\"samples\", \"heap\", 4 * $N, $N, 0], [\"squares\", \"stack\", 4 * $N, 0, $N],
          [\"total\", \"stack\", 4, 1, 1]]"
}

@test "each array is a memory, and a variable is loaded and stored once" {
    in_all_builds through_pointers check_memories
}

@test "a run that is too long for the graph has the operations of all its phases" {
    trace --engine fast --dataflow --func two_phases "$BIN/build-gcc-O3" long
    counts 'role("data") | del(."add.i32")' 'mul.i16=3000000 mul.i8=3000000'
    expect .graph.is_cut true 'any(.notes[]; test("graph has only the first"))' true \
        '.memories[] | select(.name == "products") | [.size, .stores]' '[4 * 3000000, 3000000]'
}

@test "stepping gives the same graph" {
    trace --engine fast --dataflow --func either --func euclid "$BIN/build-gcc-O3"
    query '.graph, .memories' >fast
    trace --engine step --dataflow --func either --func euclid "$BIN/build-gcc-O3"
    query '.graph, .memories' | cmp - fast
}
