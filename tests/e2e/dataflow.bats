#!/usr/bin/env bats
# --dataflow: critical paths read off assembly, and data paths read off C.

load helpers
load engines

setup_file() {
    build chains gcc chains.s
}

# FUNCTION LENGTH OPCODES OPTION...
path_is() {
    trace --dataflow --func "$1" "${@:4}" "$BIN/chains"
    expect .totals.critical_path "$2"
    counts '.instructions | by(.opcode; .on_path)' "$3"
}

# COMPILER FLAG...
roles_follow_source() {
    needs_tool "$1"
    "$@" -g -o fir "$PROGRAMS/../../examples/fir.c"
    trace --dataflow --func fir ./fir 20
    counts 'role("data")' 'mul.f32=64*20 add.f32=64*20'
    expect '[.dataflow[][].count] | add' '[.operations[].count] | add' 'role("control") | length > 0' true

    "$@" -g -fno-tree-vectorize -o roles "$PROGRAMS/roles.c"
    trace --dataflow --func '*_product' --func largest --func divisor --func histogram \
        --func smallest_factor --func first_beyond --func subtracting_divisor --func modulate \
        --func 'mark_*' ./roles
    counts 'data_in("integer_product")' 'mul=24*24*24 add=24*24*24' \
        'data_in("sparse_product")' 'mul=3*24 add=3*24' \
        'data_in("largest") | {compare}' 'compare=24' \
        'data_in("divisor") | {div}' 'div=3' \
        'data_in("smallest_factor") | {div}' 'div=29-2' \
        'data_in("first_beyond") | {mul}' 'mul=2*24*24' \
        'data_in("subtracting_divisor") | {steps: (.add + .sub)}' 'steps=2+3+7-1' \
        'data_in("modulate") | {steps: (.add + .sub), compare}' 'steps=24+24/4 compare=24' \
        'data_in("mark_from")' '' 'data_in("mark_inner_rows")' '' 'data_in("mark_chunks")' '' \
        'data_in("histogram") | {mul, div, add}' 'mul=24 div=24 add=24'
}

@test "one chain is four times as long as four" {
    path_is one_chain '4 * 1000' 'add=4*1000'
    path_is four_chains '2 * 1002' 'mov=2 dec=2*1000 jne=2' # it is called twice
}

@test "a pointer that is kept up for code that never runs is not data" {
    trace --dataflow --func unused_pointer "$BIN/chains"
    expect '.instructions[] | select(.text == "add rdi, rdx").role' '"address"'
}

@test "chains go through memory, byte by byte" {
    path_is through_memory '3 * 1000 + 1' 'movzx=1000 add=1000 mov=999+1 imul=1'
}

@test "chains go through each flag by itself" {
    path_is through_flags '1 + 2 * 1000' 'mov=1 adc=2*1000'
}

@test "chains go through the x87 stack" {
    path_is on_x87 '1 + 2 * 1000 + 1' 'fldz=1 fsqrt=1000 faddp=1000 fstp=1'
}

@test "code that is left out adds nothing to a chain, and does not break it" {
    path_is through_calls '3 * 1000' 'add=3*1000'
    path_is through_calls '2 * 1000' 'add=2*1000' --self
}

@test "a path in cycles takes the model's latencies, and is left out with others" {
    printf '%s\n' 'stepcount-model: 1' 'name: slow' 'add i32: cycles 2' 'add i64: cycles 2' 'mul i64: cycles 7' \
        'mul i32: cycles 7' 'load: cycles 4' 'store: cycles 3' >slow.model
    path_is multiplies '4 * 1000' 'imul=4*1000' --model slow.model
    expect .timed_path.cycles '4 * 1000 * 7' '.notes[0] | test("slow has no latency for .*sub i32")' true
    trace --dataflow --model slow.model --func through_memory "$BIN/chains"
    # A thousand times a load, an addition and a store, and before the last store a multiplication.
    expect .timed_path.cycles '1000 * (4 + 2 + 3) + 7'
    exits 0 stepcount report profile.json --table parallelism
    has out 'Length in cycles +9,007'
    exits 0 stepcount report profile.json --table parallelism --model asic-7nm
    has out 'left out: it was recorded with the latencies of slow'
    lacks out 9,007
    refuses 125 'the model' --model slow.model -o slow.model "$BIN/chains"
}

@test "--cpu: a chain of multiplications takes three cycles for each on Skylake" {
    needs_tool llvm-mca
    trace --counts-only --func multiplies --func one_chain "$BIN/chains"
    stepcount report profile.json --cpu skylake --annotate --format csv >annotated
    has annotated 'imul rax.*,3(,|$)' 'add rax.*,1(,|$)'
    stepcount report profile.json --cpu skylake --format json >estimated && mv estimated profile.json
    expect '[.cpu.blocks[] | select(.runs == 1000).cycles_each | round] | sort' '[4, 4 * 3]' \
        '.cpu.cycles / (1000 * (4 + 4 * 3)) - 1 | fabs < 0.01' true .cpu.instructions_left_out 0
}

@test "--cpu: Zen 3 takes three cycles too, and an unknown host is not simulated as another" {
    needs_tool llvm-mca
    trace --counts-only --func multiplies "$BIN/chains"
    stepcount report profile.json --cpu ZnVer3 --format json >estimated && mv estimated profile.json
    expect '[.cpu.blocks[] | select(.runs == 1000).cycles_each | round]' '[4 * 3]'
    mkdir old
    printf '#!/bin/sh\nexec %q -mtriple=x86_64-linux-gnu -mcpu=generic --json\n' "$(command -v llvm-mca)" >old/llvm-mca
    chmod +x old/llvm-mca
    PATH=$PWD/old:$PATH refuses 125 "'native' .it does not know that" report profile.json --cpu native
}

@test "--cpu: what the processor lacks is listed, and a wrong name is refused at once" {
    needs_tool llvm-mca
    trace --counts-only --func multiplies --func one_chain "$BIN/chains"
    sed -i 's/imul rax, rdi/vaddps zmm0, zmm0, zmm0/' profile.json
    exits 0 stepcount report profile.json --cpu znver2 --table cpu
    has out 'Not in these cycles: 6,000 instructions'
    refuses 125 "llvm-mca cannot simulate 'pentagon'.*try skylake" --cpu pentagon "$BIN/chains"
    # shellcheck disable=SC2034 # helpers.bash reads it
    WRAPPER=(env PATH=/nowhere)
    refuses 125 '--cpu needs llvm-mca .*Debian: llvm' report profile.json --cpu skylake
}

@test "the data path: gcc -O0" { roles_follow_source gcc -O0; }
@test "the data path: gcc -O2" { roles_follow_source gcc -O2; }
@test "the data path: clang -O0" { roles_follow_source clang -O0 -ffp-contract=off; }
@test "the data path: clang -O2" { roles_follow_source clang -O2 -ffp-contract=off; }
