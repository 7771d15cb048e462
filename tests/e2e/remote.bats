#!/usr/bin/env bats
# Targets behind a GDB server that the user started: firmware in qemu-system, and gdbserver.

load helpers
load isa
use_engine auto

EXAMPLES=$BATS_TEST_DIRNAME/../../examples
TAPS=8 # in place of the example's 64, since each instruction is a round trip to the server
# A real probe's server tells GDB where the flash is.
IN_FLASH=(--remote probe --remote-command 'mem 0 0x40000 ro')

teardown() {
    [ -z "${server-}" ] || { kill -KILL "$server" && wait "$server"; } 2>/dev/null || true
}

# NAME OPTION...
build_firmware() {
    needs_tool gdb-multiarch
    needs_tool qemu-system-arm
    needs_tool arm-none-eabi-gcc
    sed "s/TAPS = 64/TAPS = $TAPS/" "$EXAMPLES/cortex_m4/firmware.c" >"$BIN/firmware.c"
    [ -e "$BIN/$1" ] || build "$1" arm-none-eabi-gcc -g -mcpu=cortex-m4 -mfloat-abi=hard -nostartfiles \
        --specs=nano.specs --specs=nosys.specs -T "$EXAMPLES/cortex_m4/board.ld" "${@:2}" \
        "$BIN/firmware.c"
}

# OPTION...: QEMU's. The board waits at its reset, with the file LOADED or else the example.
start_board() {
    build_firmware firmware.elf -O2
    FIRMWARE=$BIN/${LOADED-firmware.elf}
    qemu-system-arm -machine mps2-an386 -nodefaults -display none -serial file:serial -S \
        -kernel "$FIRMWARE" -gdb unix:board,server=on,wait=off "$@" 2>qemu.err 3>&- &
    server=$!
    await test -S board
}

has_sent() {
    (($(wc -c <serial) >= $1))
}

@test "firmware: each instruction ran as often as QEMU's log says, and it runs on afterwards" {
    needs_tool qemu-system-arm
    # shellcheck disable=SC2046 # several words
    start_board $(logging_options qemu-system-arm)
    trace --remote board --func filter_frame --calls 1 "$FIRMWARE"
    await has_sent 3
    kill "$server"
    # The first call only; with its timer's interrupts, which come when nobody steps.
    sed -i '/ on_tick$/d; / filter_frame$/,/ main$/{/ main$/q}' qemu.log
    agrees_with_log filter_frame main
    expect .arch '"arm"' .calls 1 .incomplete_reason '"stopped at --calls 1"' \
        'operations["fma.f32"]' "8 * $TAPS" 'sites(.allocations[])' \
        "[\"filter_frame firmware.c:$(grep -n '= malloc' "$EXAMPLES/cortex_m4/firmware.c" | cut -d: -f1)\"]"
    counts "block((8 + $TAPS) * 4)" \
        "loads=8*$TAPS bytes_read=8*$TAPS*4 stores=8+$TAPS bytes_written=(8+$TAPS)*4" \
        'global("taps")' "loads=8*$TAPS bytes_read=8*$TAPS*4" 'area("other")' 'stores=1 bytes_written=4'
}

# BREAKPOINTS [STEPS]: for the next run.
start_probe() {
    [ -e "$BIN/probe" ] || build probe gcc isa/probe.c
    limited "$BIN/probe" probe board "$@" &
    await test -S probe
}

@test "firmware in flash takes a hardware breakpoint for each of fir, malloc and free, and no more" {
    start_board
    start_probe 3
    refuses 125 "probe cannot set a breakpoint.* flash" --remote probe --func fir "$FIRMWARE"
    flash=("${IN_FLASH[@]}" --func fir --calls 2)
    start_probe 3
    trace "${flash[@]}" "$FIRMWARE"
    # What fir stores is on its caller's stack.
    expect '.allocations | map(.loads)' "[8 * $TAPS, 8 * $TAPS]" 'area("stack").stores >= 2 * 8' true \
        'area("other") | nonzero' '{}'
    start_probe 2
    refuses 125 'probe cannot set the 3 breakpoints.*--no-heap' "${flash[@]}" "$FIRMWARE"
    start_probe 1
    trace "${flash[@]}" --no-heap "$FIRMWARE"
}

@test "firmware: an interrupt's handler can be chosen" {
    start_board
    trace --remote board --func on_tick --calls 3 "$FIRMWARE"
    expect .calls 3 'self_costs | keys' '["on_tick"]' 'global("ticks") | [.loads, .stores]' '[3, 3]'
}

@test "firmware: a fault ends the run, and its handler is not counted" {
    needs_tool arm-none-eabi-gcc
    build faulty.elf arm-none-eabi-gcc -g -O2 -mcpu=cortex-m4 -nostdlib \
        -T "$EXAMPLES/cortex_m4/board.ld" isa/faulty.c
    LOADED=faulty.elf start_board
    trace -125 --remote board --func on_reset --calls 1 "$BIN/faulty.elf"
    expect 'self_costs | keys' '["on_reset"]' '.incomplete_reason | test("fault.* to on_fault")' true
}

@test "a file that the target does not run" {
    start_board
    build_firmware other.elf -O1
    refuses 125 'other.elf is not what the target runs: they differ at .*load it' \
        --remote board --func fir "$BIN/other.elf"
    cross aarch64 foreign isa/walker.c isa/walk.S
    refuses 125 'foreign is built for aarch64, which is not what board runs' \
        --remote board --func walk "$BIN/foreign"
    trace --remote board --remote-command load --remote-command 'monitor system_reset' \
        --remote-command load --func on_tick --calls 1 "$FIRMWARE"
}

@test "a server that is not there, and what --remote does not take" {
    build_firmware firmware.elf -O2
    refuses 125 'cannot connect to ./nowhere .*is a GDB server listening' \
        --remote ./nowhere --func fir "$BIN/firmware.elf"
    refuses 125 '--remote takes HOST:PORT' --remote '| touch made' "$BIN/firmware.elf"
    [ ! -e made ]
    refuses 125 'give its arguments there' --remote ./nowhere "$BIN/firmware.elf" 1
    refuses 125 '--remote-command needs --remote' --remote-command load "$BIN/firmware.elf"
}

# SIGNAL PID: comes once a call of fir() has been counted.
disturb() {
    "$STEPCOUNT" --remote board --func fir -o profile.json "$FIRMWARE" 2>disturbed 3>&- &
    # shellcheck disable=SC2034 # ends_with reads it
    job=$!
    await has_sent 1
    kill "-$1" "${2:-$job}"
}

@test "a server that drops the connection loses no counts" {
    start_board
    disturb KILL "$server"
    ends_with 125
    has disturbed '^stepcount: the connection to board was lost'
    expect .complete false "operations[\"fma.f32\"] >= 8 * $TAPS" true discrepancies '[]'
}

@test "a server that falls silent is given up, in a run and before one" {
    start_board
    start_probe 9 100
    "$STEPCOUNT" "${IN_FLASH[@]}" --func fir -o profile.json "$FIRMWARE" 2>disturbed 3>&- &
    job=$!
    await test ! -S probe
    start_probe 9 0
    refuses 125 'cannot connect to probe \(it does not answer\)' --remote probe --func fir "$FIRMWARE"
    ends_with 125
    # All but the last stretch of its 100 steps, which is less than a turn of the inner loop.
    expect '.incomplete_reason | test("probe has stopped answering")' true \
        '.totals.instructions | . >= 95 and . < 100' true
}

@test "an interrupted run leaves the firmware running" {
    start_board
    disturb TERM
    ends_with 143
    expect .incomplete_reason '"interrupted by SIGTERM"' "operations[\"fma.f32\"] >= 8 * $TAPS" true
    await has_sent $(($(wc -c <serial) + 20))
}

# PROGRAM ARG...: sets ENDPOINT.
serve() {
    needs_tool gdbserver
    gdbserver --once 127.0.0.1:0 "$@" >served 2>&1 3>&- &
    server=$!
    await grep -q '^Listening on port' served
    ENDPOINT=127.0.0.1:$(sed -n 's/^Listening on port //p' served)
}

@test "gdbserver: the same counts as a native run" {
    [ "$(uname -m)" = x86_64 ] || skip "the compiler's options are for x86-64"
    # Some versions of gdbserver corrupt AVX-512 registers.
    export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW
    build mixed gcc -O2 -g isa/mixed.c
    parts='[totals, opcodes, inclusive_costs, entries, system_calls, (.areas | map(traffic)), block(40)]'
    trace --func kernel "$BIN/mixed"
    native=$(query "$parts")
    serve "$BIN/mixed"
    trace --remote "$ENDPOINT" --func kernel "$BIN/mixed"
    expect .complete true "$parts" "$native"
}

@test "gdbserver: the program's status, and a program that is left to finish" {
    build doors gcc -O2 -g isa/doors.c
    serve "$BIN/doors" exit
    trace -7 --remote "$ENDPOINT" --func kernel "$BIN/doors"
    serve "$BIN/doors" repeat
    trace --remote "$ENDPOINT" --func kernel --calls 2 "$BIN/doors"
    await grep -qx 'done' served
}

@test "the example for a Cortex-M4" {
    build_firmware firmware.elf -O2
    exits 0 limited "$EXAMPLES/cortex_m4/run.sh" --format json --report profile.json
    expect '.estimate.rows[] | select(.op == "fma") | .count' '2 * 8 * 64'
}

@test "the example across processors" {
    needs_isa aarch64
    needs_isa arm
    exits 0 limited "$EXAMPLES/across_processors.sh" charts
    has charts/processors.svg aarch64 '>arm<'
    for profile in charts/fir-*.json; do
        cp "$profile" profile.json
        expect .totals.flops '2 * 8 * 64'
    done
}
