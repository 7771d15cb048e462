#!/usr/bin/env bats
# Rust's allocators. See allocators/global.rs. Compiling takes most of the time, so this file runs
# once and traces each build with both engines.

load helpers
load engines

# FLAG...
build_global() {
    rustc --version >/dev/null 2>&1 || skip "rustc is not installed"
    rustc "$@" -o global "$PROGRAMS/allocators/global.rs"
}

# FLAG...: work() makes blocks of 8, 16 and 24 bytes, and stores to each once.
has_three_blocks() {
    local engine
    build_global "$@" || return
    for engine in step fast; do
        trace --engine $engine --func work ./global &&
            expect '[.allocations[] | [.size, .stores, .freed]]' '[range(1; 4) | [8 * ., 1, true]]' ||
            return
    done
}

@test "the default allocator makes one block" {
    has_three_blocks -O -g
    lacks err 'global allocator'
}

@test "a global allocator, called through its shims or directly" {
    has_three_blocks --cfg bump
    has_three_blocks --cfg bump --cfg called -O
    has_three_blocks --cfg bump --cfg called -O -g -C lto -C symbol-mangling-version=v0
    lacks err 'global allocator'
}

@test "the shims of a global allocator are no sites" {
    local line
    line=$(line_of allocators/global.rs 'with_capacity')
    has_three_blocks --cfg bump --cfg called -O -g
    expect '[.sites[].frame | [.function_name, .line]] | unique' "[[\"work\", $line]]"
}

@test "a global allocator, inlined whole" {
    build_global --cfg bump -O -g -C lto
    trace --func work ./global
    has err "the global allocator was inlined into 'work'"
}
