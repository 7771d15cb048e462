#!/usr/bin/env bats
# C at several levels of optimisation: the operations and bytes that follow from its source.
# engines.bats checks that both engines count kernels.c and the examples alike.

load helpers
load once

EXAMPLES=$PROGRAMS/../../examples
KERNELS=(--func axpy --func energy --func roots --func horner --func divide)

# FLAG...
trace_kernels() {
    gcc -g -fno-math-errno "$@" -o kernels "$PROGRAMS/kernels.c" && trace "${KERNELS[@]}" ./kernels
}

# The block that kernels.c allocates for a variable.
array() {
    echo "made_at($(line_of kernels.c "*$1 = calloc"))"
}

# What neither vectors nor fused multiplications change.
counts_follow_source() {
    local bytes='{bytes_read, bytes_written}'
    expect .calls 5 .totals.flops '2*64 + 2*32 + 3*16 + 2*5'
    counts flops 'axpy=2*64 energy=2*32 roots=3*16 horner=2*5' \
        'operations_in("roots") | floating' 'convert.f64=16 sqrt.f64=16 div.f64=16 sub.f64=16' \
        'operations_in("horner") | floating' 'mul.f80=5 add.f80=5' \
        'operations_in("divide") | {"div.i32"}' 'div.i32=8' \
        "$(array x) | $bytes" 'bytes_read=64*8' \
        "$(array y) | $bytes" 'bytes_read=64*8 bytes_written=64*8' \
        "$(array samples) | $bytes" 'bytes_read=32*4' \
        "$(array in) | $bytes" 'bytes_read=16*4' \
        "$(array out) | $bytes" 'bytes_written=16*8' \
        "$(array terms) | traffic" 'loads=6 bytes_read=6*10' \
        "$(array numbers) | $bytes" 'bytes_read=8*4 bytes_written=8*4'
}

nothing_is_fused() {
    counts 'operations_in("axpy") | floating' 'mul.f64=64 add.f64=64' \
        'operations_in("energy") | floating' 'mul.f32=32 add.f32=32'
}

# FUNCTION PROGRAM ARG...
callgrind_agrees() {
    needs_tool valgrind
    LD_BIND_NOW=1 limited valgrind -q --tool=callgrind --toggle-collect="$1" \
        --callgrind-out-file=callgrind.out "${@:2}"
    trace --func "$@"
    expect .totals.instructions "$(sed -n 's/^totals: //p' callgrind.out)"
}

example() {
    gcc -O2 -g "${@:2}" -o "$1" "$EXAMPLES/$1.c" -lm
}

@test "-O0: one access for each element" {
    trace_kernels -O0
    counts_follow_source
    nothing_is_fused
    counts "$(array x) | {loads, stores}" 'loads=64' \
        "$(array y) | {loads, stores}" 'loads=64 stores=64' \
        "$(array samples) | {loads, stores}" 'loads=32' \
        "$(array numbers) | {loads, stores}" 'loads=8 stores=8'
}

@test "-O2" {
    trace_kernels -O2
    counts_follow_source
    nothing_is_fused
}

@test "-O3 -march=native" {
    trace_kernels -O3 -march=native
    counts_follow_source
}

@test "-O3 -march=native -ffp-contract=off keeps multiplications and additions apart" {
    trace_kernels -O3 -march=native -ffp-contract=off
    nothing_is_fused
}

@test "AVX2 and FMA: four lanes in each access" {
    needs_cpu avx2 fma
    trace_kernels -O3 -mavx2 -mfma
    counts_follow_source
    counts 'operations_in("axpy") | floating' 'fma.f64=64' \
        "$(array y) | {loads, stores}" 'loads=64/4 stores=64/4'
}

@test "AVX-512: eight lanes in each access" {
    needs_cpu avx512f
    trace_kernels -O3 -mavx512f -mprefer-vector-width=512
    counts_follow_source
    counts "$(array y) | {loads, stores}" 'loads=64/8 stores=64/8'
}

@test "Clang's code and debug information" {
    needs_tool clang
    clang -g -O2 -fno-math-errno -o kernels "$PROGRAMS/kernels.c"
    trace "${KERNELS[@]}" ./kernels
    counts_follow_source
}

@test "x / 10 is a multiplication at -O2, and a division at -Os" {
    local kinds='.operations | by(.op; .count) | {mul, div} | map_values(. // 0)'
    gcc -O2 -fno-math-errno -o quick "$PROGRAMS/kernels.c"
    trace --func tenth ./quick
    counts "$kinds" 'mul=1'
    gcc -Os -fno-math-errno -o small "$PROGRAMS/kernels.c"
    trace --func tenth ./small
    counts "$kinds" 'div=1'
}

@test "examples/fir.c" {
    example fir
    trace --func fir ./fir 3
    holds out 'first output: 7.5'
    counts 'operations | floating' 'mul.f32=3*64 add.f32=3*64' \
        'block(64 * 4) | {bytes_read, bytes_written}' 'bytes_read=3*64*4' \
        'block((3 + 64) * 4) | {bytes_read, bytes_written}' 'bytes_read=3*64*4' \
        'block((3 + 1) * 4)' 'stores=3 bytes_written=3*4'
}

@test "examples/matmul.c" {
    example matmul
    trace --func matmul ./matmul 5
    holds out 'first element: 30'
    counts 'operations | floating' 'mul.f64=5*5*5 add.f64=5*5*5'
    expect '[.allocations[] | [.size, .loads, .stores]]' \
        '[[200, 5*5*5, 0], [200, 5*5*5, 0], [200, 0, 5*5]]'
}

@test "examples/fft.c" {
    example fft
    trace --func fft ./fft 16
    holds out 'magnitude of bin 3: 8'
    local butterflies=$((8 * 4)) # 16 / 2 in each of log2(16) stages
    counts 'operations | floating' \
        "mul.f64=4*$butterflies add.f64=3*$butterflies sub.f64=3*$butterflies" \
        'block(16 / 2 * 2 * 8)' "loads=2*$butterflies bytes_read=2*8*$butterflies"
}

@test "examples/hash_table.c" {
    example hash_table
    trace --func tally ./hash_table 6
    holds out 'distinct keys: 6'
    counts 'operations_in("tally") | {"div.i64"}' 'div.i64=4*6' \
        'block(4 * 6 * 8)' 'loads=4*6 bytes_read=4*6*8'
    expect '[.allocations[] | select(.made_in_region) | .size]' '[range(6) | 24]' \
        'sites(.allocations[] | select(.made_in_region)) | unique' \
        "[\"find_or_add hash_table.c:$(line_of ../../examples/hash_table.c '*link = malloc')\"]"
}

@test "Callgrind counts as many instructions at -O0" {
    example fft -O0
    callgrind_agrees fft ./fft 8
}

@test "Callgrind counts as many instructions at -O3" {
    example fft -O3
    callgrind_agrees fft ./fft 16
}
