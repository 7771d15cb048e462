#!/usr/bin/env bats
# A call of one of the C library's mathematical functions is one operation, however it is linked.

load helpers
load once

N=64 # the length of each loop in maths.c
SOFTWARE='.software_operations | by("\(.op).\(.type)"; .count)'
PRICED='.estimate.rows | map(select(.group == "operation")) | by("\(.op).\(.type)"; .count)'
MIX="tanh.f32=$N expm1.f32=$N log10.f32=$N pow.f32=$N sin.f32=$N
     sinh.f64=$N erf.f64=$N exp.f64=$N atan2.f64=$N hypot.f64=$N"

# FUNCTION PROGRAM: leaves the profile with its estimate in profile.json.
estimate() {
    trace --func "$1" --dataflow "$BIN/$2" || return
    mv profile.json saved.json
    stepcount report saved.json --model asic-45nm --format json >profile.json
}

# COMPILER OPTION...
has_the_operations_of_the_source() {
    local name=maths-$BATS_TEST_NUMBER
    needs_tool "$1"
    build "$name" "$@" -g maths.c -lm
    estimate softmax "$name"
    counts "$SOFTWARE" "exp.f32=$N" "$PRICED" "exp.f32=$N add.f32=$N div.f32=$N"
    # Five factors take four multiplications.
    estimate mix "$name"
    counts "$SOFTWARE" "$MIX" "$PRICED" "$MIX mul.f32=4*$N mul.f64=4*$N"
    trace --func longest "$BIN/$name"
    counts "$SOFTWARE" "log.f80=$N"
}

@test "GCC -O0" {
    has_the_operations_of_the_source gcc -O0
}

@test "GCC -O2" {
    has_the_operations_of_the_source gcc -O2
}

@test "GCC -O3 -march=native" {
    has_the_operations_of_the_source gcc -O3 -march=native
}

@test "Clang -O0" {
    has_the_operations_of_the_source clang -O0
}

@test "Clang -O2" {
    has_the_operations_of_the_source clang -O2
}

@test "Clang -O3 -march=native" {
    has_the_operations_of_the_source clang -O3 -march=native
}

@test "glibc, linked statically" {
    has_the_operations_of_the_source gcc -O2 -static
}

@test "musl" {
    has_the_operations_of_the_source musl-gcc -O2
}

@test "musl, linked statically" {
    has_the_operations_of_the_source musl-gcc -O2 -static
}

@test "a vector variant is an operation for each lane" {
    build vectors gcc -Ofast -g maths.c -lm
    nm "$BIN/vectors" | grep -q _ZGVbN4v_expf || skip "the C library has no vector variants"
    estimate vectors vectors
    counts "$SOFTWARE" "exp.f32=$N" "$PRICED" "exp.f32=$N"
}

@test "a model prices the calls by name, and stores none of the library's tables" {
    build priced gcc -O2 -g maths.c -lm
    estimate softmax priced
    expect '[.estimate.unpriced[].op]' '["exp"]'
    printf '%s\n' 'stepcount-model: 1' 'exp f32: energy_pj 100 cycles 20' \
        'add, div f32: energy_pj 1 cycles 1' 'd1: energy_pj 0 cycles 0' >my.model
    stepcount report saved.json --model my.model --clock 1G --rate 1k --format json >profile.json
    # The storage is x and y.
    expect .estimate.energy_pj "$N * (100 + 1 + 1)" .estimate.unpriced '[]' \
        .estimate.sizing.storage_bytes "2 * $N * 4"
}

@test "a function that both the library and the program call stays as it is, with a note" {
    build sharing gcc -O2 -g maths.c -lm
    estimate sharing sharing
    counts "$SOFTWARE" "cbrt.f64=$N"
    expect "$PRICED | .[\"cbrt.f64\"], .[\"div.f64\"]" "$N, null"
    # The data path has only the program's own calls of it, but a CPU pays for all.
    stepcount report saved.json --model cortex-m4 --format json >profile.json
    expect 'any(.estimate.warnings[]; test("other code calls too"))' true
}

@test "the program's own exp is not the library's" {
    local program
    build own gcc -O1 -fno-builtin -g own_exp.c
    build own-bare gcc -O1 -fno-builtin own_exp.c
    build own-static gcc -O1 -fno-builtin -g -static own_exp.c
    build libown.so gcc -O1 -fno-builtin -shared -fPIC -DCALLEE own_exp.c
    build own-shared gcc -O1 -fno-builtin -DCALLER own_exp.c "$BIN/libown.so"
    for program in own own-bare own-static own-shared; do
        estimate kernel "$program"
        expect .software_operations '[]' 'any(.estimate.warnings[]; test("helpers"))' false
        counts "$PRICED" mul.f64=1
    done
}
