#!/usr/bin/env bats
# Code that comes, goes and changes, and the code of other compilers.
# See loading.c and dot.* in real/.
# shellcheck disable=SC2154 # `passes` sets the facts

load helpers
load real

setup_file() {
    build_real loading gcc real/loading.c real/templates.s
    build lazy.so gcc -shared -Wl,-z,lazy real/lazy.s
    build up.so gcc -shared real/plugin.s
    build down.so gcc -shared -Wa,--defsym,DOWN=1 real/plugin.s
}

# UP DOWN: so many calls of ten turns ran the loop that adds, and the one that subtracts.
counted_by_ones() {
    counts '[.instructions[] | select(.text | test("^(add|sub) +rax, (0x)?1$"))]
            | by(.opcode; .count)' \
        "add=$1*10 sub=$2*10"
}

@test "libraries that take turns at one address, chosen or called from the region" {
    for function in plugin around; do
        passes --func $function "$BIN/loading" plugins 3
        counted_by_ones 3 3
        expect .calls 6 '[.functions[] | select(.name == "plugin").instructions]' '[96, 96]' # 3*32
    done
}

@test "libraries that take turns at one address while the whole program is counted" {
    [ "${STEPCOUNT_ENGINE:-step}" = fast ] || skip "stepping through dlopen takes minutes"
    trace --counts-only "$BIN/loading" plugins 3
    expect '[.functions[] | select(.name == "plugin").instructions]' '[96, 96]' # 3*32
}

@test "dlopen and dlclose inside the region" {
    passes --counts-only --func use_plugins "$BIN/loading" plugins 1
    expect '[.functions[] | select(.name == "plugin").instructions]' '[32, 32]' .calls 1
}

@test "dlopen and dlclose while another thread keeps entering the region" {
    passes --func plugin --func spin "$BIN/loading" plugins_among_threads 3
    counts self_costs "plugin=6*(3*10+2) spin=$calls*(3*10+2)"
    counted_by_ones 3 3
}

@test "an ifunc counts the variant that its resolver picks" {
    passes --func dispatched "$BIN/loading" ifunc
    counts totals 'instructions=3*10+2 loads=1 bytes_read=8 branches=10 branches_taken=9'
    counted_by_ones 0 1
}

@test "--func memcpy counts the variant that this processor runs" {
    passes --func memcpy "$BIN/loading" memcpy 8
    # Variants copy in pieces that may overlap, but touch nothing beyond the bytes asked for.
    expect '.calls >= 3' true '[global("from").bytes_read, global("to").bytes_written] |
        map(. == 3 * 8 or . == 3 * 16)' '[true, true]'
}

# SCENARIO: two versions of a function take turns, between regions and then inside one.
follows_rewriting() {
    local mode rounds
    rounds=$(sized 2 8)
    for mode in "${MODES[@]}"; do
        passes "$mode" --func around "$BIN/loading" "$1" "$rounds" &&
            counted_by_ones "(2*$rounds+${2:-0})" "2*$rounds" || return
    done
}

@test "generated code that is rewritten in place" {
    follows_rewriting in_place
}

@test "generated code that is writable and executable by turns" {
    follows_rewriting flip
}

@test "generated code that is unmapped, and mapped again" {
    follows_rewriting map_again
}

@test "generated code that is written through a second mapping" {
    follows_rewriting alias
}

@test "the program's own code, patched after mprotect" {
    follows_rewriting patch 1
}

@test "a chosen function that is patched" {
    passes --func patched "$BIN/loading" patch 2
    counted_by_ones 5 4
    expect .calls 9
}

@test "code that is mapped over, written through /proc, or opened up by a bare system call" {
    for method in 0 1 2; do
        passes --counts-only --func around "$BIN/loading" replace 2 $method
        counted_by_ones 5 4
        passes --func patched "$BIN/loading" replace 2 $method
        counted_by_ones 5 4
        expect .calls 9 .complete true
    done
}

@test "code that is replaced by a copy of itself" {
    passes --func patched "$BIN/loading" copy_back
    counted_by_ones 2 0
    expect .complete true
}

@test "a change of code that could not be seen makes the run incomplete" {
    passes --func patched "$BIN/loading" change_unseen
    expect .complete false '.incomplete_reason | test("changed the code of patched")' true
}

@test "code that is changed unseen before it first runs, beside code that has run" {
    passes --func around "$BIN/loading" change_before_first_run
    counted_by_ones 1 1
    expect .complete true
}

@test "a plugin with a symbol that is never bound" {
    passes --func twice "$BIN/loading" lazy_plugin
    expect .totals.instructions 6
}

@test "a function in a library that only the C library opens" {
    build converter gcc -O1 real/converter.c
    "$BIN/converter" || skip "the C library has no converter for KOI8-R"
    trace --counts-only --func gconv_init "$BIN/converter"
    expect .calls 1
}

@test "code that changes its next instruction" {
    passes --func around "$BIN/loading" self_changing
    expect .totals.instructions '3 * (6 + 3)'
}

# PROGRAM FUNCTION: it multiplies a block of 50 doubles by itself, and adds up the products.
multiplies() {
    trace --func "$2" "$1" && holds out 200 || return
    counts 'operations | floating | {"mul.f64", "add.f64"}' 'mul.f64=50 add.f64=50' &&
        expect .calls 1 'block(400) | [.bytes_read >= 400, .stores]' '[true, 0]'
}

@test "C++ from GCC, with its debug information in a separate file" {
    needs_tool objcopy
    build gcc_dot g++ -O2 -g -pthread real/dot.cpp
    mkdir .debug
    objcopy --only-keep-debug --compress-debug-sections "$BIN/gcc_dot" .debug/dot.debug
    objcopy --strip-all --add-gnu-debuglink=.debug/dot.debug "$BIN/gcc_dot" dot
    multiplies ./dot algebra::dot
    expect 'sites(allocation(400))' "[\"main dot.cpp:$(line_of real/dot.cpp 'x(50, 2)')\"]"
}

@test "C++ from Clang" {
    needs_tool clang++
    build clang_dot clang++ -O2 -g -pthread real/dot.cpp
    multiplies "$BIN/clang_dot" algebra::dot
}

@test "Fortran" {
    needs_tool gfortran
    build fortran_dot gfortran -O1 -g -fno-inline -J "$PWD" real/dot.f90
    multiplies "$BIN/fortran_dot" __algebra_MOD_dot
    line=$(line_of real/dot.f90 'allocate(')
    expect "sites(allocation(400))[0] | endswith(\" dot.f90:$line\")" true
}

@test "Rust, in a thread" {
    rustc --version >/dev/null 2>&1 || skip "rustc is not installed"
    build rust_dot rustc --edition 2021 -C opt-level=1 -g real/dot.rs
    multiplies "$BIN/rust_dot" dot::product
}
