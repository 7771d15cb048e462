#!/usr/bin/env bats
# Loads, stores and their addresses. See memory.s. Every ret is a load of 8 bytes.
# engines.bats checks that both engines count memory.s alike.

load helpers
load once

setup_file() {
    build memory gcc memory.s run_cases.c
}

@test "pointer chasing within a block" {
    trace --func chase_in_block "$BIN/memory"
    counts totals 'instructions=7 loads=4+1 bytes_read=5*8 stores=1 bytes_written=4' \
        'globals(.loads)' 'node_a=1 node_b=1 node_c=1 node_d=1' \
        'globals(.stores)' 'node_c=1'
}

@test "pointer chasing in a loop" {
    trace --func chase_in_loop "$BIN/memory"
    counts 'globals(.bytes_read)' 'node_a=8 node_b=8 node_c=8 node_d=8'
}

@test "address registers that change within a block, partly or implicitly" {
    trace --func changing_registers "$BIN/memory"
    counts 'globals(.bytes_read)' 'first=1 second=2 third=4 fourth=8' \
        'globals(.bytes_written)' 'third=1 second=2 first=4'
}

@test "push, pop, call, leave and ret access memory" {
    trace --func stack_traffic "$BIN/memory"
    # Loads: pop, leave and two rets. Stores: three pushes and the call.
    counts 'area("stack")' 'loads=4 bytes_read=4*8 stores=4 bytes_written=4*8' \
        'global("pointer")' 'loads=2 bytes_read=2*8' \
        'global("saved")' 'stores=1 bytes_written=8' \
        totals 'instructions=8+1 loads=4+2 bytes_read=6*8 stores=4+1 bytes_written=5*8' \
        operations ''
}

@test "read-modify-write is one load and one store" {
    trace --func read_modify_write "$BIN/memory"
    counts 'global("counter")' 'loads=3 bytes_read=8+1+8 stores=2 bytes_written=8+1' \
        'global("lock_word")' 'loads=3 bytes_read=3*4 stores=3 bytes_written=3*4' \
        classes 'integer=2 compare=1 move=1 atomic=3 return=1'
}

@test "lea, nop and prefetch access nothing, and cmov always loads" {
    trace --func no_access "$BIN/memory"
    counts totals 'instructions=7 loads=1+1 bytes_read=4+8' operations 'add.i64=2 select.i32=1'
}

@test "a bit number in a register reaches beyond the operand" {
    trace --func bit_string "$BIN/memory"
    counts 'globals(.bytes_read)' 'bits_high=8' 'globals(.bytes_written)' 'bits_high=8'
}

@test "an access across two variables counts for both, and once in all" {
    trace --func straddle_variables "$BIN/memory"
    counts 'global("first")' 'loads=1 bytes_read=3' 'global("second")' 'loads=1 bytes_read=5' \
        'area("globals")' 'loads=1 bytes_read=8'
}

@test "fs-relative addresses include the segment's base" {
    trace --func fs_relative "$BIN/memory"
    counts 'global("beyond_fs")' 'stores=1 bytes_written=4' \
        'area("stack")' 'loads=1 bytes_read=8' 'area("other")' 'loads=1 bytes_read=8'
}

@test "rep with a count of 0 is an instruction with no access" {
    trace --func rep_none "$BIN/memory"
    counts totals 'instructions=6 loads=1 bytes_read=8' operations ''
}

@test "rep over a megabyte is one instruction" {
    trace --func rep_megabyte "$BIN/memory"
    counts totals 'instructions=4 loads=1 bytes_read=8 stores=1<<20 bytes_written=1<<20' \
        'globals(.stores)' 'megabyte=1<<20'
}

@test "rep backwards" {
    trace --func rep_backwards "$BIN/memory"
    counts totals 'instructions=7 loads=8+1 bytes_read=64+8 stores=8 bytes_written=64' \
        'globals(.loads)' 'source=8' 'globals(.stores)' 'destination=8'
}

@test "repe ends at the first difference" {
    trace --func repe_early "$BIN/memory"
    counts totals 'instructions=5 loads=2*6+1 bytes_read=2*6+8' \
        'globals(.loads)' 'source=6 differs_at_5=6' operations 'compare.i8=6'
}

@test "repne ends at the first match" {
    trace --func repne_early "$BIN/memory"
    counts totals 'instructions=5 loads=6+1 bytes_read=6+8' \
        'globals(.loads)' 'differs_at_5=6' operations 'compare.i8=6'
}

@test "one rep with a new count each time" {
    trace --func rep_in_loop "$BIN/memory"
    counts totals 'instructions=2+4*3+1 loads=1 bytes_read=8 stores=3+2+1 bytes_written=6*4
                   branches=3 branches_taken=2'
}

@test "rep as a function's first instruction" {
    trace --func rep_at_entry "$BIN/memory"
    counts totals 'instructions=2 loads=1 bytes_read=8 stores=64 bytes_written=64'
    expect .calls 1
}

@test "string instructions without rep move their registers on" {
    trace --func single_strings "$BIN/memory"
    counts 'globals(.bytes_read)' 'first=8 second=4' 'globals(.bytes_written)' 'third=4 fourth=2'
}

@test "--counts-only agrees on accesses" {
    counts_only_agrees --func main "$BIN/memory"
}
