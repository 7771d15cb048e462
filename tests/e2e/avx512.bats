#!/usr/bin/env bats
# See avx512.s. Every ret is a load of 8 bytes.

load helpers

setup_file() {
    build avx512 gcc avx512.s run_cases.c
}

@test "masked arithmetic counts its active lanes" {
    needs_cpu avx512f
    trace --func masked_arithmetic "$BIN/avx512"
    counts operations 'add.f32=16 mul.f32=3 fma.f64=1 logic.i16=1 sub.f32=13' \
        totals 'instructions=10 loads=1+1 bytes_read=64+8 flops=16+3+2+13'
}

@test "a masked move is one access of its active bytes, or none" {
    needs_cpu avx512f
    trace --func masked_moves "$BIN/avx512"
    counts totals 'instructions=9 loads=1+1 bytes_read=5*4+8 stores=1 bytes_written=8' \
        'globals(.bytes_read)' 'loaded=5*4' 'globals(.bytes_written)' 'stored=8'
}

@test "a broadcast operand loads one element" {
    needs_cpu avx512f
    trace --func broadcast_operand "$BIN/avx512"
    counts totals 'instructions=4 loads=1+1 bytes_read=4+8 flops=16' operations 'add.f32=16'
}

@test "a gather with its indices in zmm20" {
    needs_cpu avx512f
    trace --func gather "$BIN/avx512"
    counts totals 'instructions=11 loads=2+4+1 bytes_read=2*64+4*4+8 branches=1' \
        'globals(.loads)' 'indices=1 gathered=1 below=1 table=1 above=2'
}

@test "a scatter is one store for each active lane" {
    needs_cpu avx512f
    trace --func scatter "$BIN/avx512"
    counts totals 'instructions=9 loads=2+1 bytes_read=64+4+8 stores=4 bytes_written=4*4
                   branches=1' \
        'globals(.stores)' 'below=1 table=1 above=2'
}

@test "compress and expand are one access of adjacent elements" {
    needs_cpu avx512f
    trace --func compress "$BIN/avx512"
    counts totals 'instructions=6 loads=1+1 bytes_read=4*4+8 stores=1 bytes_written=4*4' \
        'globals(.bytes_read)' 'table=4*4' 'globals(.bytes_written)' 'table=4*4'
}

@test "an EVEX load relative to rip gets the right value at a function's entry" {
    needs_cpu avx512f
    trace --func evex_at_entry "$BIN/avx512"
    counts totals 'instructions=5 loads=2+1 bytes_read=64+8+8 branches=1'
}

@test "--counts-only agrees on mask registers" {
    needs_cpu avx512f
    counts_only_agrees --func main "$BIN/avx512"
}
