#!/usr/bin/env bats
# The fast engine's profile is the step engine's, and the program prints what it does natively.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load engines

setup_file() {
    build control gcc control.s run_cases.c
    build deny gcc deny_executable.c
}

# NAME: all the cases of an assembly program, in one region and then each in its own.
cases_agree() {
    local functions
    gcc -g -I"$PROGRAMS" -o "$1" "$PROGRAMS/$1.s" "$PROGRAMS/run_cases.c" || return
    agree_in_all_modes --func main -- "./$1" || return
    mapfile -t functions < <(sed -n 's/^case /--func=/p' "$PROGRAMS/$1.s")
    engines_agree "${functions[@]}" "./$1"
}

# NAME FUNCTION SIZE
example_agrees() {
    gcc -O2 -g -o "$1" "$PROGRAMS/../../examples/$1.c" -lm &&
        agree_stepping_once --func "$2" -- "./$1" "$3"
}

# PROGRAM LIBRARY
library_agrees() {
    agree_stepping_once --func work -- "$1" &&
        expect "[.modules[.instructions[].module].path | contains(\"/$2\")] | any" true
}

# REASON: with WRAPPER in the way.
only_stepping_works() {
    trace --engine auto --func counted_loop "$BIN/control" || return
    expect .engine '"step"' .complete true &&
        tr -s ' \n' ' ' <err >note &&
        has note "the program was stepped, since the fast engine could not start: it cannot $1" &&
        refuses 125 "the fast engine cannot start: it cannot $1.*--engine step" \
            --engine fast --func counted_loop "$BIN/control"
}

@test "arithmetic.s" {
    cases_agree arithmetic
}

@test "control.s" {
    cases_agree control
}

@test "memory.s" {
    cases_agree memory
}

@test "system.s" {
    cases_agree system
}

@test "avx2.s" {
    needs_cpu avx2 fma
    cases_agree avx2
}

@test "avx512.s" {
    needs_cpu avx512f avx512bw avx512vl
    cases_agree avx512
}

@test "a call past a function's first instruction" {
    gcc -I"$PROGRAMS" -o side_door "$PROGRAMS/side_door.s" "$PROGRAMS/run_cases.c"
    natively ./side_door
    engines_agree --func two_doors ./side_door
}

@test "--self, --skip and the limits" {
    natively "$BIN/control"
    engines_agree --self --func outer --func fibonacci "$BIN/control"
    engines_agree --func main --skip middle --skip pong "$BIN/control"
    engines_agree --func countdown --calls 2 "$BIN/control"
    engines_agree --func main --max-instructions 101 "$BIN/control"
}

@test "a whole program without a C library, and its crash" {
    gcc -I"$PROGRAMS" -nostdlib -static -o whole "$PROGRAMS/whole.s"
    agree_in_all_modes -- ./whole
    agree_in_all_modes -- ./whole crash
}

@test "a whole program with shared libraries" {
    gcc -O1 -g -shared -fPIC -o libfir.so "$PROGRAMS/finding/fir.c"
    gcc -O1 -g -o app "$PROGRAMS/finding/main.c" -L. -lfir -Wl,-rpath,"$PWD"
    agree_stepping_once -- ./app
}

# Stepping a static C library's start-up takes seconds, and shows no more than the test above.
@test "a whole static program is counted from its entry to its exit" {
    gcc -O1 -g -static -o app "$PROGRAMS"/finding/{main,fir}.c
    trace --engine fast --counts-only ./app
    holds out finished
    counts flops 'fir_low=3*2 fir_high=4 helper=1+8 host=32' \
        'system_calls | {write, exit_group}' 'write=1 exit_group=1'
}

@test "a library that is loaded where another was" {
    gcc -O1 -g -shared -fPIC -o libfir.so "$PROGRAMS/finding/fir.c"
    gcc -O1 -g -shared -fPIC -o plugin.so "$PROGRAMS/finding/plugin.c"
    gcc -o loader "$PROGRAMS/finding/loader.c" -ldl
    agree_in_all_modes --func fir_low --func prepare -- \
        ./loader ./libfir.so fir_low ./plugin.so fir_low
}

@test "clones and C++ names" {
    gcc -O3 -g -o clones "$PROGRAMS/finding/clones.c"
    agree_in_all_modes --func shape -- ./clones
    g++ -g -o names "$PROGRAMS/finding/names.cpp"
    agree_in_all_modes --func 'dsp::*' -- ./names
}

@test "kernels.c, vectorised for this processor" {
    gcc -O3 -march=native -g -fno-math-errno -o kernels "$PROGRAMS/kernels.c"
    agree_stepping_once --func main -- ./kernels
}

@test "heap.c" {
    gcc -O1 -g -fno-builtin -o heap "$PROGRAMS/heap.c"
    agree_stepping_once --func main -- ./heap
    engines_agree --func touch ./heap
}

@test "heap.cpp" {
    g++ -std=c++17 -O0 -g -o heap "$PROGRAMS/heap.cpp"
    agree_stepping_once --func forms --func containers --func after_failure -- ./heap
}

@test "calls into the vDSO" {
    gcc -O2 -o clock "$PROGRAMS/clock.c"
    agree_in_all_modes --func read_clocks -- ./clock
}

@test "lazy binding, a child and a fatal signal" {
    gcc -O1 -D_GNU_SOURCE -Wl,-z,lazy -o world "$PROGRAMS/world.c"
    natively ./world binding
    engines_agree --lazy-binding --func first_call ./world binding
    agree_in_all_modes --func child -- ./world child
    agree_in_all_modes --func die -- ./world die 6
}

@test "examples/fir.c" {
    example_agrees fir fir 2
}

@test "examples/matmul.c" {
    example_agrees matmul matmul 4
}

@test "examples/fft.c" {
    example_agrees fft fft 8
}

@test "examples/hash_table.c" {
    example_agrees hash_table tally 5
}

@test "the system's libm" {
    gcc -O1 -g -o math "$PROGRAMS/libraries/math.c" -lm
    library_agrees ./math libm.so
}

@test "the system's zlib" {
    gcc -O1 -g -o zlib "$PROGRAMS/libraries/zlib.c" -lz
    library_agrees ./zlib libz.so
}

@test "the system's libstdc++, with an exception" {
    g++ -O1 -g -o exception "$PROGRAMS/libraries/exception.cpp"
    library_agrees ./exception libstdc++.so
}

@test "the system's SQLite" {
    gcc -O1 -g -o sqlite "$PROGRAMS/libraries/sqlite.c" -lsqlite3
    library_agrees ./sqlite libsqlite3.so
}

@test "the fast engine is the default" {
    trace --func counted_loop "$BIN/control"
    expect .engine '"fast"' .notes '[]'
}

@test "where executable mappings are denied, auto steps and fast fails" {
    "$BIN/deny" "$BIN/control" || skip "seccomp filters are not allowed here"
    WRAPPER=("$BIN/deny")
    only_stepping_works 'map executable memory into the program'
}

@test "under a limit on file sizes, auto steps and fast fails" {
    ulimit -f 10000
    only_stepping_works 'share memory with the program'
}

@test "the code that is copied into the program refers to nothing outside itself" {
    local object=${STEPCOUNT%/*}/driver/engine/fast/runtime/runtime.o
    [ -f "$object" ] || skip "stepcount is not in its build folder"
    objdump --section=stepcount_runtime --syms "$object" >symbols
    has symbols ' runtime_dispatch$'
    objdump --section=stepcount_runtime --reloc "$object" |
        awk '/^[0-9a-f]+ +R_/ && !($2 ~ /_(PC|PLT)32$/ && $3 ~ /^runtime_/)' >strays
    holds strays
}
