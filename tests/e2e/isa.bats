#!/usr/bin/env bats
# Programs for other processors, under qemu-user.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load isa

# ISA OPTION...
matches_qemu() {
    cross "$1" "mixed-$BATS_TEST_NUMBER" "${@:2}" isa/mixed.c
    # shellcheck disable=SC2046 # several words
    emulate "$1" $(logging_options "qemu-$1") "$BIN/mixed-$BATS_TEST_NUMBER"
    trace --func kernel "$BIN/mixed-$BATS_TEST_NUMBER"
    agrees_with_log kernel main
    expect .arch "\"$1\"" .complete true .notes '[]' .calls 1 'classes | .unclassified, .undecoded' 'null, null' \
        'entries | {through, exchange, pick}' '{through: 1, exchange: 2, pick: 8}' \
        'inclusive_costs.through' 'self_costs | .through + .fibonacci' 'area("other").loads < 20' true
}

@test "AArch64: each instruction ran as often as QEMU's log says" {
    matches_qemu aarch64 -O2 -mno-outline-atomics
}

@test "AArch64 with signed return addresses, linked statically" {
    matches_qemu aarch64 -O1 -static -mbranch-protection=standard
}

@test "Thumb-2: each instruction ran as often as QEMU's log says" {
    matches_qemu arm -O2
}

@test "A32, which calls a library in Thumb" {
    matches_qemu arm -O2 -marm -static
}

@test "RV64: each instruction ran as often as QEMU's log says" {
    matches_qemu riscv64 -O2
}

@test "RV32: each instruction ran as often as QEMU's log says" {
    matches_qemu riscv32 -O0
}

# ISA OPTION...
trace_walk() {
    cross "$1" "walk-$BATS_TEST_NUMBER" "${@:2}" isa/walker.c isa/walk.S
    trace --func walk --cache --branch "$BIN/walk-$BATS_TEST_NUMBER"
}

@test "AArch64: accesses are those of walk.S" {
    trace_walk aarch64
    counts 'block(512)' 'loads=5*3+1 bytes_read=5*(32+1+32)+4 stores=5+1 bytes_written=5*2+4' \
        'area("stack")' 'loads=1 bytes_read=16 stores=1 bytes_written=16' \
        'area("globals")' 'loads=1 bytes_read=8' 'area("other")' '' \
        'totals | {instructions, branches, branches_taken, flops}' \
        'instructions=3+5*7+7 branches=5+1 branches_taken=4 flops=5*4*2'
}

# ITS: the instructions that only Thumb has.
arm_walked() {
    counts 'block(512)' 'loads=5*2+2+1 bytes_read=5*(12+16)+2*8+4 stores=3+1 bytes_written=3*2+4' \
        'area("stack")' 'loads=1 bytes_read=20 stores=1 bytes_written=20' \
        'area("globals")' 'loads=1 bytes_read=4' 'area("other")' '' \
        'totals | {instructions, branches, branches_taken, flops}' \
        "instructions=2+5*8+8+$1 branches=5+1+2 branches_taken=4+1 flops=5*2"
}

@test "Thumb-2: accesses are those of walk.S, and an instruction that is skipped makes none" {
    trace_walk arm -Wa,-mthumb
    arm_walked 5+2
}

@test "A32: accesses are those of walk.S" {
    trace_walk arm -marm
    arm_walked 0
}

riscv_walked() {
    counts 'block(512)' 'loads=5*3+1 bytes_read=5*(8+1+4)+4 stores=5*2+1 bytes_written=5*(2+4)+4' \
        'area("stack")' 'loads=1 bytes_read=4 stores=1 bytes_written=4' 'area("other")' '' \
        'totals | {instructions, branches, branches_taken, flops}' \
        'instructions=3+5*8+7 branches=5+1 branches_taken=4 flops=5*2'
}

@test "RV64: accesses are those of walk.S" {
    trace_walk riscv64
    riscv_walked
}

@test "RV32: accesses are those of walk.S" {
    trace_walk riscv32
    riscv_walked
}

doors() {
    cross "$1" "doors-$1" -O2 -fno-builtin isa/doors.c
    DOORS=$BIN/doors-$1
}

@test "longjmp ends a region, though it leaves the stack pointer where it was" {
    for isa in aarch64 arm riscv64; do
        doors "$isa"
        trace --func kernel "$DOORS" longjmp
        expect .complete true 'self_costs | .tiny, .after, .main' '2, null, null'
    done
}

@test "the program gets its arguments and input, and its status is passed on" {
    doors aarch64
    echo y >input
    trace --func kernel "$DOORS" arguments "-g  \$x" <input
    holds out "$DOORS|-g  \$x|y" 'done'
    trace -7 --func kernel "$DOORS" exit
    expect .complete true system_calls '{exit_group: 1}'
}

@test "a signal's handler runs uncounted, and a crash is placed" {
    doors arm
    trace --func kernel "$DOORS" signal
    expect .complete true 'self_costs | .tiny, .after' '4, null' system_calls '{getpid: 1, kill: 1}'
    trace -139 --func kernel "$DOORS" crash
    expect self_costs.tiny 2 .incomplete_reason \
        "\"the program was killed by SIGSEGV in kernel (doors.c:$(line_of isa/doors.c 'the crash'))\""
}

@test "a periodic timer changes no count" {
    for isa in aarch64 arm riscv64; do
        doors "$isa"
        for engine in step fast; do
            use_engine "$engine"
            trace --func kernel "$DOORS" interval
            expect .complete true 'self_costs | .tiny, .after' '2 * 102, null'
        done
    done
}

@test "a handler's own calls are seen, and so are those after a handler that jumps out" {
    doors aarch64
    trace --func kernel --func after "$DOORS" signal
    expect .complete true .calls 3
    use_engine fast
    trace --func kernel "$DOORS" jump
    expect .calls 5 self_costs.tiny '2 * (3 + 2 * 2)' .complete true
    use_engine step
    trace --func kernel "$DOORS" jump
    expect .calls 5 self_costs.tiny '2 * (3 + 2 * 2)' '.incomplete_reason | test("did not return")' true
}

@test "a breakpoint instruction kills the program, which --calls does not hide" {
    for isa in aarch64 riscv64; do
        doors "$isa"
        trace -133 --func kernel --calls 1 "$DOORS" break
        expect self_costs.tiny 2 '.incomplete_reason | test("SIGTRAP in kernel")' true
    done
}

@test "a function goes on being counted after swapcontext" {
    for isa in aarch64 arm riscv64; do
        doors "$isa"
        trace --func kernel "$DOORS" yield
        expect .notes '[]' 'self_costs | .tiny, .after' '4, null'
    done
}

@test "what cannot be followed marks the counts incomplete" {
    doors aarch64
    trace -5 --func kernel "$DOORS" xec
    expect '.incomplete_reason | test("went on to run another")' true self_costs.tiny 4
    exits 125 stepcount --func kernel "$DOORS" handled
    has err 'not verified: stepping cannot follow this run: a signal handler'
    use_engine step
    trace --func kernel "$DOORS" handled
    expect '.incomplete_reason | test("signal")' true self_costs.tiny 2
    holds out 'done'
    trace --func kernel --calls 1 "$DOORS" threads
    expect '.incomplete_reason | test("several threads")' true self_costs.tiny 4
}

@test "a processor that the fast engine lacks is stepped, with the reason" {
    doors aarch64
    WRAPPER=(env QEMU_CPU=max)
    use_engine auto
    trace --func tiny "$DOORS" r
    expect .engine '"step"' '.notes[0] | test("was stepped.*SVE")' true .calls '5 * 2'
    use_engine fast
    refuses 125 'fast engine cannot start: .*SVE.*use --engine step' --func tiny "$DOORS" r
}

@test "a library that comes later, and the variant that an ifunc picks" {
    doors aarch64
    trace --func cbrt "$DOORS" dlopen
    expect .calls 1 '.totals.flops > 5' true
    trace --func memchr "$DOORS" memchr
    expect .calls 1
    doors arm
    refuses 125 "variant of 'memchr'.*link statically" --func memchr "$DOORS" memchr
    cross arm static -O2 -fno-builtin -static -w isa/doors.c 2>/dev/null
    trace --func memchr "$BIN/static" memchr
    expect 'self_costs | keys' '["__memchr_neon"]'
}

@test "a child runs uncounted, and after --calls the program runs on" {
    doors aarch64
    trace --func tiny "$DOORS" fork
    expect .calls 2
    trace --func kernel --calls 3 "$DOORS" repeat
    expect .calls 3 self_costs.tiny '3 * 4'
    holds out 'done'
    trace -137 --func kernel --calls 2 --kill "$DOORS" wait
}

@test "a missing tool is named with its package" {
    doors aarch64
    mkdir tools empty
    WRAPPER=(env PATH="$PWD/tools")
    refuses 125 'qemu-aarch64 is not on the PATH.*apt install qemu-user' "$DOORS" r
    ln -s "$(command -v qemu-aarch64)" tools
    use_engine step
    refuses 125 'apt install gdb-multiarch' "$DOORS" r
    use_engine auto
    WRAPPER=()
    refuses 127 'needs /lib/ld-linux-aarch64.so.1, which is not under empty.*--sysroot' \
        --sysroot empty "$DOORS" r
    refuses 125 'sysroot missing is not a folder' --sysroot missing "$DOORS" r
    refuses 125 '--seed only works on a native program' --seed 1 "$DOORS" r
    refuses 125 '--engine fast needs the fast engine.*traced with --remote' \
        --engine fast --remote nowhere "$DOORS"
    cross aarch64 plain isa/walker.c isa/walk.S
    refuses 125 "no function 'wolk'.*did you mean 'walk'" --func wolk "$BIN/plain"
}

@test "odd names of the program's folder, the sysroot and TMPDIR" {
    local name
    doors aarch64
    for name in "~größe 'a' \"b\" \\n " $'a:b,%d\n\xff'; do
        mkdir -p "$name/lib"
        cp "$DOORS" "$name/app"
        cp /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64.so.1,libc.so.6} "$name/lib"
        WRAPPER=(env TMPDIR="$PWD/$name")
        trace --func tiny --sysroot "$name" "./$name/app" repeat
        expect .complete true .calls '5 * 2'
    done
}

@test "--sysroot, and nothing left of the socket" {
    doors aarch64
    mkdir -p 'my root/lib' scratch
    cp /usr/aarch64-linux-gnu/lib/{ld-linux-aarch64.so.1,libc.so.6} 'my root/lib'
    WRAPPER=(env TMPDIR="$PWD/scratch")
    trace --func kernel --sysroot 'my root' "$DOORS" signal
    expect '[.modules[].path | select(test("my root/lib/libc"))] | length' 1
    rmdir scratch
}
