#!/usr/bin/env bats
# --dataflow on other processors: critical paths read off isa/chains.S, and data paths read off C.

load helpers
load isa

# ISA LEVEL: sets $program.
chainer() {
    program=$BIN/chainer-$1$2
    cross "$1" "chainer-$1$2" "$2" isa/chainer.c isa/chains.S
}

# FUNCTION LENGTH OPCODES OPTION...
path_is() {
    trace --dataflow --func "$1" "${@:4}" "$program"
    expect .totals.critical_path "$2"
    counts '.instructions | by(.opcode; .on_path)' "$3"
}

data_path_follows_source() {
    trace --dataflow --func fir --func sum_squares "$program"
    counts 'data_in("fir")' 'mul=64*2 add=64*2' \
        'data_in("sum_squares")' 'mul=9 add=9'
    expect 'role("control") | length > 0' true
}

# ISA
at_both_levels() {
    chainer "$1" -O0
    data_path_follows_source
    chainer "$1" -O2
    data_path_follows_source
}

# ISA OPCODES, of the counter's chain
one_against_four() {
    chainer "$1" -O2
    path_is one_chain '4 * 20' 'add=4*20'
    path_is four_chains '1 + 20 + 1' "$2"
}

@test "AArch64: a filter's data path" { at_both_levels aarch64; }
@test "Arm: a filter's data path" { at_both_levels arm; }
@test "RV64: a filter's data path" { at_both_levels riscv64; }

@test "AArch64: a subtraction that only sets the flags is a loop's test" {
    needs_isa aarch64
    needs_tool clang
    program=$BIN/clang
    build clang clang --target=aarch64-linux-gnu -O0 -g isa/chainer.c isa/chains.S
    data_path_follows_source
}

@test "AArch64: one chain against four" { one_against_four aarch64 'mov=1 subs=20 b.ne=1'; }
@test "Arm: one chain against four" { one_against_four arm 'mov=1 subs=20 bne=1'; }
@test "RV64: one chain against four" { one_against_four riscv64 'li=1 addi=20 bnez=1'; }
@test "RV32: one chain against four" { one_against_four riscv32 'li=1 addi=20 bnez=1'; }

@test "the registers of a pair have a chain each" {
    chainer aarch64 -O2
    path_is pairs '6 * 20' 'add=2*20 stp=2*20 ldp=2*20'
    chainer arm -O2
    path_is pairs '6 * 20' 'add=2*20 strd=2*20 ldm=2*20'
}

@test "a base that is written back is a counter, and takes an addition's time" {
    printf '%s\n' 'stepcount-model: 1' 'name: slow' 'add i32: cycles 2' 'add i64: cycles 2' \
        'mul i32: cycles 7' 'mul i64: cycles 7' 'load: cycles 4' 'store: cycles 3' >slow.model
    for isa in aarch64 arm; do
        chainer $isa -O2
        # 19 steps of the pointer, and then the last element's own chain.
        path_is write_back '19 + 4' 'str=19+1 ldr=1 mul=2' --model slow.model
        expect .timed_path.cycles '19 * 2 + 4 + 2 * 7 + 3'
        counts 'data_in("write_back")' 'mul=2*20'
    done
}

@test "an instruction whose condition fails is on no chain, and its test is control" {
    chainer arm -O2
    path_is always '3 * 20' 'add=2*20 mul=20'
    counts 'data_in("always")' 'add=2*20 mul=20'
    path_is never '2 * 20' 'add=2*20'
    counts '[.instructions[] | select(.role == "data") | .operations[]] | by(.op; .count)' 'add=2*20'
}

# ISA OPTION...
lanes_follow_source() {
    local name=fixed_point-$1${2}${3-}
    cross "$1" "$name" "${@:2}" isa/fixed_point.c
    use_engine fast
    trace --dataflow --func multiply --func dot --func extract --func choose "${MORE[@]}" "$BIN/$name"
    counts 'data_in("multiply")' 'mul=64 add=64 shift=64' 'data_in("dot")' "mul=64 add=64+${FROM_ZERO-0}" \
        'data_in("extract")' 'shift=64 logic=64 mul=64' \
        'data_in("choose")' 'compare=64 mul=64/4 add=64-64/4'
}

@test "AArch64: vector code has the source's operations" {
    lanes_follow_source aarch64 -O3
    # sdot can only add to something, so its sum begins with a zero.
    FROM_ZERO=1 lanes_follow_source aarch64 -Ofast -march=armv8.2-a+dotprod
}

@test "Arm: predicated, NEON and SIMD32 code have the source's operations" {
    MORE=(--func dual)
    lanes_follow_source arm -O2 -marm
    lanes_follow_source arm -Ofast -mfpu=neon
    counts 'data_in("dual")' 'add=64+64 mul=64 compare=2*64+2' # each limit is a comparison
}

@test "RISC-V: the data path has the source's operations" {
    lanes_follow_source riscv64 -O3
    lanes_follow_source riscv32 -O0
}

@test "Arm: an operation on 64 bits is one operation" {
    use_engine fast
    for level in -O0 -O2; do
        cross arm "wide$level" $level isa/fixed_point.c
        trace --dataflow --func wide "$BIN/wide$level"
        counts 'role("data")' 'mul.i32=64 shift.i64=64 add.i64=64'
    done
}
