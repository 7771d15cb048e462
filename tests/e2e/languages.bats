#!/usr/bin/env bats
# Choosing functions by the names that each language's source gives them. The functions of
# tests/programs/languages each multiply their own number of times.

load helpers
load once

# PROGRAM NAME ROWS [NAME ROWS]...: with these names chosen together, just those rows have FLOPs.
chosen_rows() {
    local program=$1 options=() rows=''
    shift
    while (($#)); do
        options+=(--func "$1")
        rows+="${rows:+,}$2"
        shift 2
    done
    trace "${options[@]}" "$BIN/$program" && expect 'flops | nonzero' "{$rows}"
}

# PROGRAM NAME FLOPS
multiplies() {
    trace --counts-only --func "$2" "$BIN/$1" && expect '[flops[]] | add' "$3"
}

cpp_coroutines() {
    local level
    for level in -O0 -O2; do
        build app "$1" -std=c++20 "$level" -g -w languages/coroutines.cpp
        chosen_rows app 'produce(int)' '"produce(int)": 1' \
            generic '"Task generic<char>(char)": 4, "Task generic<long>(long)": 4' \
            Source::read '"Source::read() const": 8' unmangled "\"$2\": 16"
        multiplies app _Z7produced 2
        multiplies app abandoned 1
    done
}

@test "GCC's coroutines" {
    cpp_coroutines g++ 'unmangled()'
    build app g++ -std=c++20 languages/coroutines.cpp
    # One call makes it, three resume it and one destroys it.
    multiplies app 'produce(double)' 2
    expect .calls '1 + 3 + 1'
}

@test "a coroutine that GCC inlines, with the start of its body, is called once" {
    sed 's/^Task produce(double)/static &/' "$PROGRAMS/languages/coroutines.cpp" >static.cpp
    g++ -std=c++20 -O2 -g -w -o inlined static.cpp
    trace --func 'produce(double)' ./inlined
    has err 'inlined cop'
    expect .calls '1 + 3 + 1'
}

@test "Clang's coroutines" {
    needs_tool clang++
    cpp_coroutines clang++ unmangled
}

# COMPILER
overloads() {
    build app "$1" -std=c++20 languages/overloads.cpp
    multiplies app scale '1 + 2'
    chosen_rows app 'scale(_Float16 value)' '"scale(_Float16)": 1'
    multiplies app constrained '1 + 1'
}

@test "overloads for _Float16, and constrained templates: GCC" {
    overloads g++
}

@test "overloads for _Float16, and constrained templates: Clang 19" {
    needs_tool clang++-19
    overloads clang++-19
}

# OPTION...
build_rust() {
    rustc --version >/dev/null 2>&1 || skip "rustc is not installed"
    echo 'fn main() { std::pin::pin!(0); }' | rustc --emit=metadata - 2>/dev/null ||
        skip "rustc is older than 1.68"
    build app rustc --edition 2021 "$@" languages/tasks.rs
}

rust_tasks() {
    build_rust "$@"
    trace --counts-only -f tasks::job -f tasks::generic -f tasks::Filter::run \
        -f tasks::Filter::step -f tasks::boxed -f tasks::make_closure "$BIN/app"
    # A legacy symbol has no template arguments, and a v0 symbol does.
    expect '[flops | nonzero | to_entries[] | {name: .key | gsub("<[^<> ]*>"; ""), value}]
            | group_by(.name) | map({key: .[0].name, value: map(.value) | add}) | from_entries' \
        '{"tasks::job": (1 + 2), "tasks::generic": (2 * 4), "tasks::Filter::run": 5,
          "<tasks::Filter as tasks::Step>::step": 6, "tasks::boxed": 7, "tasks::make_closure": 9}'
}

@test "Rust's async functions" {
    rust_tasks -g
    rust_tasks -g -O
}

@test "Rust's async functions, with v0 symbols" {
    rust_tasks -g -O -C symbol-mangling-version=v0
    rust_tasks -g -C symbol-mangling-version=v0
    chosen_rows app 'tasks::generic::<u8>' '"tasks::generic<u8>": 4' \
        '<tasks::Filter<u8>>::run' '"tasks::Filter<u8>::run": 5' \
        'tasks::job::{closure#0}' '"tasks::job": (1 + 2)'
    exits 0 stepcount --list "$BIN/app"
    has out ' std::rt::lang_start_internal'
    lacks out ' _R'
}

@test "Rust's async functions, without debug information" {
    rust_tasks -O
    rust_tasks -C symbol-mangling-version=v0 -C prefer-dynamic -C rpath
}

@test "Fortran's procedures" {
    local options
    needs_tool gfortran
    for options in -O0 '-O2 -g'; do
        # shellcheck disable=SC2086 # there may be several
        build app gfortran $options -J "$PWD" languages/solver.f90
        multiplies app relax '1 + 2'
        multiplies app Solver::RELAX '1 + 2'
        multiplies app '__solver_MOD_r*' '1 + 2'
        chosen_rows app inner '"inner": 2' helper '"solver::helper": 4' outside '"outside_": 8'
    done
    refuses 125 "did you mean 'solver::relax'" --func relx "$BIN/app"
}

@test "a Fortran program and a bind(c) procedure have their source names" {
    local level name
    needs_tool gfortran
    for level in -O0 -O2; do
        build app gfortran "$level" -g -J "$PWD" languages/solver.f90
        multiplies app Steps '1 + 2 + 1 + 4 + 8 + 16'
        for name in exported Solver::Exported c_entry; do
            multiplies app "$name" 16
        done
    done
}

@test "a C function is not chosen by Fortran's rules" {
    echo 'void work_(void) {} int main(void) { work_(); }' | gcc -g -xc - -o app
    refuses 125 "no function 'work'" --func work ./app
    refuses 125 "no function 'MAIN'" --func MAIN ./app
}

@test "D's overloads and templates" {
    needs_tool gdc
    build app gdc -fno-druntime languages/filter.d
    multiplies app filter.scale '1 + 2'
    chosen_rows app 'filter.scale(char)' '"filter.scale(char)": 2' filter.generic \
        '"filter.generic!(int).generic(int)": 1, "filter.generic!(char).generic(char)": 1'
}

@test "mold's PLT entries are named and skipped as any others" {
    local options
    needs_tool mold
    for options in -pie '-pie -Wl,-z,now' '-fno-pie -no-pie' '-rdynamic -s'; do
        # shellcheck disable=SC2086 # there may be several
        build app gcc -fuse-ld=mold $options languages/stubs.c
        trace --func work "$BIN/app"
        expect '[self_costs | keys[] | select(test("plt"))]' '["getpid@plt", "getppid@plt"]'
        trace --func work --skip getppid --skip getpid "$BIN/app"
        expect 'self_costs | nonzero | keys' '["work"]'
    done
}
