#!/usr/bin/env bats
# Operations by type and lane. See arithmetic.s and avx2.s. Every ret is a load of 8 bytes.
# engines.bats checks that both engines count arithmetic.s and avx2.s alike.

load helpers
load once

setup_file() {
    build arithmetic gcc arithmetic.s run_cases.c
    build avx2 gcc avx2.s run_cases.c
}

@test "integer operations have the width of their operands" {
    trace --func integers "$BIN/arithmetic"
    counts operations 'div.i32=1 mul.i64=1 mul.i32=1 add.i8=1 sub.i16=1 sub.i64=1 shift.i64=1
                       logic.i32=1 add.i64=1 compare.i64=1 select.i64=1' \
        totals 'instructions=15 loads=1 bytes_read=8'
}

@test "x87" {
    trace --func x87 "$BIN/arithmetic"
    counts operations 'mul.f80=1 add.f80=1 sqrt.f80=1 div.f80=1' \
        totals 'instructions=8 loads=3+1 bytes_read=8+4+8+8 stores=1 bytes_written=10 flops=4'
}

@test "SSE, scalar and packed" {
    trace --func sse "$BIN/arithmetic"
    counts operations 'add.f32=4 mul.f32=1 sub.f64=2 div.f64=1 sqrt.f32=4 minmax.f32=4 add.i8=16
                       convert.i32=4' \
        totals 'instructions=13 loads=5+1 bytes_read=16+8+4+16+8+8 stores=1 bytes_written=16
                flops=4+1+2+1+4' \
        'globals(.bytes_read)' 'floats=16+4 doubles=8+16+8'
}

@test "AVX2" {
    needs_cpu avx2 fma
    trace --func packed "$BIN/avx2"
    counts operations 'add.f32=8 mul.f64=4 div.f32=4 add.i16=16 mul.i32=8' \
        totals 'instructions=10 loads=3+1 bytes_read=32+32+4+8 stores=1 bytes_written=32
                flops=8+4+4'
}

@test "a fused multiply-add is one operation and two FLOPs" {
    needs_cpu avx2 fma
    trace --func fused "$BIN/avx2"
    counts operations 'fma.f32=5*8 fma.f64=5 sub.i32=5' \
        totals 'instructions=2+4*5+2 loads=5+1 bytes_read=5*32+8 branches=5 branches_taken=4
                flops=2*(5*8+5)'
}

@test "vmaskmov is one access of its active bytes, or none" {
    needs_cpu avx2 fma
    trace --func masked_moves "$BIN/avx2"
    counts totals 'instructions=8 loads=2+1 bytes_read=32+3*4+8 stores=1 bytes_written=2*4' \
        'globals(.bytes_read)' 'three_lanes=32 loaded=3*4' \
        'globals(.bytes_written)' 'stored=2*4'
}

@test "a gather is one load for each active lane" {
    needs_cpu avx2 fma
    trace --func gather_partial "$BIN/avx2"
    counts totals 'instructions=11 loads=3+3+1 bytes_read=3*32+3*4+8 branches=1' \
        'globals(.loads)' 'three_lanes=1 indices=1 gathered=1 below=1 table=1 above=1'
}

@test "a gather through whole pointers, with no base" {
    needs_cpu avx2 fma
    trace --func gather_pointers "$BIN/avx2"
    counts 'globals(.bytes_read)' 'pointers=32 below=8 above=2*8 beyond=8'
}

@test "a VEX load relative to rip gets the right value at a function's entry" {
    needs_cpu avx2 fma
    trace --func vex_at_entry "$BIN/avx2"
    counts totals 'instructions=5 loads=2+1 bytes_read=3*8 branches=1' 'globals(.loads)' 'answer=2'
}

@test "a VEX load relative to rip gets the right value after a rep and after malloc" {
    needs_cpu avx2 fma
    trace --self --func vex_after_stops "$BIN/avx2"
    counts self_costs 'vex_after_stops=15' 'globals(.loads)' 'answer=4'
}

@test "--counts-only agrees on active lanes" {
    needs_cpu avx2 fma
    counts_only_agrees --func main --skip malloc "$BIN/avx2"
}
