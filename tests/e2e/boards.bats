#!/usr/bin/env bats
# Firmware on a board that stepcount emulates itself, with --machine.

load helpers
load isa

BOARD=(--machine mps2-an386)

# NAME OPTION...
build_hosted() {
    needs_tool gdb-multiarch
    needs_tool qemu-system-arm
    needs_tool arm-none-eabi-gcc
    [ -e "$BIN/$1" ] || build "$1" arm-none-eabi-gcc -O2 -g -mcpu=cortex-m4 -nostartfiles \
        --specs=nano.specs -T "$BATS_TEST_DIRNAME/../../examples/cortex_m4/board.ld" "${@:2}" isa/hosted.c
}

build_semihosted() {
    build_hosted semihosted.elf -DSEMIHOSTING --specs=rdimon.specs
}

@test "firmware prints through semihosting, and its exit ends the run with its status" {
    build_semihosted
    trace -7 "${BOARD[@]}" --func sum "$BIN/semihosted.elf"
    diff - out <<<$'first 6\nsecond 10'
    expect .complete true .calls 2 'global("numbers").loads' '3 + 4'
    trace -7 "${BOARD[@]}" "$BIN/semihosted.elf"
    expect .complete true entries.sum 2
}

@test "--calls ends the run" {
    build_semihosted
    trace "${BOARD[@]}" --func sum --calls 1 "$BIN/semihosted.elf"
    expect .incomplete_reason '"stopped at --calls 1"' 'global("numbers").loads' 3
}

@test "an _exit that only loops ends the run, and so does a reset" {
    build_hosted looping.elf --specs=nosys.specs
    trace -7 "${BOARD[@]}" --func sum "$BIN/looping.elf"
    expect .complete true .calls 2
    trace -7 "${BOARD[@]}" "$BIN/looping.elf"
    expect .complete true entries.sum 2
    build_hosted resetting.elf -DSEMIHOSTING -DRESETS --specs=rdimon.specs
    trace "${BOARD[@]}" --func sum "$BIN/resetting.elf"
    expect .complete true .calls 2
}

@test "Cortex-M firmware without a board is told of one that fits its processor" {
    build_semihosted
    refuses 126 'firmware for a Cortex-M.*--machine mps2-an386' "$BIN/semihosted.elf"
    build_hosted small.elf -mcpu=cortex-m0 --specs=nosys.specs
    refuses 126 'firmware for a Cortex-M.*--machine microbit' "$BIN/small.elf"
}

@test "what --machine does not take" {
    use_engine auto
    build_semihosted
    refuses 125 "qemu-system-arm has no machine 'mps2'" --machine mps2 "$BIN/semihosted.elf"
    refuses 125 'leave out --remote' "${BOARD[@]}" --remote board "$BIN/semihosted.elf"
    refuses 126 'is a Linux program, not firmware' "${BOARD[@]}" /bin/sh
}

# ISA ADDRESS OPTION...
runs_on_generic_machine() {
    needs_isa "$1"
    needs_tool "qemu-system-$1"
    build "bare-$1" "${TRIPLES[$1]}-gcc" -nostdlib -static -Wl,--build-id=none,-N,-Ttext="$2" \
        "${@:3}" isa/bare.S
    trace -3 --machine virt --func count_down "$BIN/bare-$1"
    diff - out <<<counted
    expect .complete true .totals.instructions '1 + 2 * 5 + 1'
}

@test "AArch64 firmware" {
    runs_on_generic_machine aarch64 0x40200000
}

@test "RISC-V firmware" {
    runs_on_generic_machine riscv64 0x80000000 -mno-relax
    runs_on_generic_machine riscv32 0x80000000 -mno-relax -march=rv32gc -mabi=ilp32d
}

# USE OPTION...: sets FIRMWARE.
build_interrupted() {
    needs_tool qemu-system-arm
    needs_tool arm-none-eabi-gcc
    use_engine fast
    FIRMWARE=$BIN/$1.elf
    build "$1.elf" arm-none-eabi-gcc -O2 -g -mcpu=cortex-m4 -mfloat-abi=hard -nostdlib -DUSE="$1" "${@:2}" \
        -T "$BATS_TEST_DIRNAME/../../examples/cortex_m4/board.ld" isa/interrupted.c
}

@test "a function that waits for its timer gets its interrupts, which are counted only if chosen" {
    build_interrupted wait_for_ticks
    trace -8 "${BOARD[@]}" --func wait_for_ticks "$FIRMWARE"
    expect .complete true 'self_costs | keys' '["wait_for_ticks"]' 'global("ticks").stores' 0
    trace -8 "${BOARD[@]}" --func wait_for_ticks --func on_tick "$FIRMWARE"
    expect .complete true .calls '1 + 5' 'global("ticks").stores' 5
}

@test "an interrupt that a function raises comes at once, unless it is masked" {
    build_interrupted pend
    trace -$((1 + 2 + 3 + 3 + 4)) "${BOARD[@]}" --func pend --func tiny "$FIRMWARE"
    expect .complete true .calls '1 + 4' self_costs.tiny '4 * 2'
    build_interrupted call_supervisor
    trace -2 "${BOARD[@]}" --func call_supervisor --func tiny "$FIRMWARE"
    expect .complete true .calls '1 + 2' opcodes.svc 2
}

@test "two tasks that are in the function at once are both counted, each on its own stack" {
    build_interrupted run_tasks
    trace -20 "${BOARD[@]}" --func take_turns "$FIRMWARE"
    expect .complete true .calls 2 'area("stack").stores' '2 * (1 + 10)' 'global("task").stores' '2 * 10'
}

@test "memory that has several addresses" {
    build_interrupted use_aliases
    trace -$((3 + 4 + 8)) "${BOARD[@]}" --func use_aliases "$FIRMWARE"
}

@test "firmware faults where it would alone" {
    build_interrupted break_guard
    trace -125 "${BOARD[@]}" --func fill "$FIRMWARE"
    expect '.incomplete_reason | test("fault.* from fill")' true \
        'global("guarded").stores' '256 - 64 - 8'
    build_interrupted run_forbidden
    trace -125 "${BOARD[@]}" --func run_forbidden "$FIRMWARE"
    expect '.incomplete_reason | test("fault")' true 'self_costs | keys' '["run_forbidden"]'
    build_interrupted use_disabled_unit
    trace -125 "${BOARD[@]}" --func use_disabled_unit "$FIRMWARE"
    expect '.incomplete_reason | test("fault")' true .totals.flops 1
}

@test "a Cortex-M55 has its stack limit, and its loop instructions" {
    build_interrupted pass_limit -mcpu=cortex-m55
    trace -125 --machine mps3-an547 --func descend "$FIRMWARE"
    expect '.incomplete_reason | test("fault")' true .totals.stores '80 / 8'
    build_interrupted loop_cheaply -mcpu=cortex-m55
    trace -$(((3 * 200000 + 1) % 256)) --machine mps3-an547 --func loop_cheaply "$FIRMWARE"
    expect .totals.instructions '4 + 2 * 200000 + 2 + 3'
    # shellcheck disable=SC2034 # trace() in helpers.bash reads it.
    TRACER=("$STEPCOUNT" --verify)
    trace --machine mps3-an547 --func loop_cheaply --max-instructions 30 "$FIRMWARE"
}

@test "AArch64 firmware loses the right to write when it changes its page table" {
    needs_isa aarch64
    needs_tool qemu-system-aarch64
    build paged aarch64-linux-gnu-gcc -nostdlib -static -Wl,--build-id=none,-N,-Ttext=0x40200000 isa/paged.S
    use_engine fast
    trace -125 --machine virt --func write_twice "$BIN/paged"
    expect '.incomplete_reason | test("fault")' true .totals.stores 2
}
