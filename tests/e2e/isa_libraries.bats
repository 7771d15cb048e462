#!/usr/bin/env bats
# What other processors' programs do through their libraries: stubs, stacks, system calls and the
# compiler's helpers.

load helpers
load isa

SOFTWARE='.software_operations | by("\(.op).\(.type)"; .count)'

# ISA OPTION...
sees_through_frames() {
    # GCC 14 splits the struct into scalars, and then gives it no location during the call.
    cross "$1" "frames-$BATS_TEST_NUMBER" -fno-tree-sra "${@:2}" isa_libraries/frames.c
    trace --func work --fields "$BIN/frames-$BATS_TEST_NUMBER"
    expect '[.stacks[allocation(24).stack].frames[:4][].function_name]' '["work", "middle", "upper", "main"]' \
        '.sites[allocation(3).site].frame.line' "$(line_of isa_libraries/frames.c strdup)" \
        'entries["memcpy@plt"] > 0' true 'system_calls.getppid' 1
    counts 'fields("struct pair")' 'first.loads=1 second.stores=1'
}

@test "AArch64: stubs, stacks and system calls, with signed return addresses" {
    sees_through_frames aarch64 -O2 -mbranch-protection=standard
}

@test "Arm: stubs, stacks and system calls, with both frame pointers" {
    sees_through_frames arm -O0
}

@test "RISC-V: stubs, stacks and system calls" {
    sees_through_frames riscv64 -O2
}

@test "Arm's helpers for division are the divisions that they stand for" {
    cross arm divisions -O2 isa_libraries/software.c
    trace --func divisions "$BIN/divisions" 3
    counts "$SOFTWARE" 'div.i64=3 div.i32=3'
    expect '.software_operations | map(.instructions) | add' '.totals.instructions - self_costs.divisions'
    has err '^Operations done in software$' '^  div +i64 +3 .* __aeabi_ldivmod$'
}

@test "quadruple precision is in software, in a library or linked in" {
    cross aarch64 shared -O2 -shared-libgcc isa_libraries/software.c
    cross aarch64 static -O2 -static isa_libraries/software.c
    for program in shared static; do
        trace --func quads "$BIN/$program" 2
        counts "$SOFTWARE" 'mul.f128=2 sub.f128=2'
    done
}

@test "soft float is priced once: as instructions on its own processor, and else as operations" {
    needs_isa arm
    needs_tool arm-none-eabi-gcc
    # The linker may start it at address 0, which Linux does not let QEMU map.
    build soft arm-none-eabi-gcc -O2 -mcpu=cortex-m3 -nostdlib -Wl,-Ttext-segment=0x100000 \
        isa_libraries/{software,start}.c -lgcc
    trace --func singles "$BIN/soft"
    counts "$SOFTWARE" 'convert.f32=3 convert.i32=3 mul.f32=3 sub.f32=3 compare.f32=3'
    mv profile.json soft.json

    stepcount report soft.json --model asic-45nm --format json >profile.json
    expect '.estimate.rows | map(select(.group == "operation")) | by("\(.op).\(.type)"; .count)' \
        "[operations_in(\"singles\"), ($SOFTWARE)] | sum"
    stepcount report soft.json --model cortex-m4 --format json >profile.json
    expect '.estimate.rows | map(select(.type == "f32"))' '[]' .estimate.warnings '[]' \
        '.estimate.cycles > .totals.instructions' true
}

@test "newlib's expf is one operation, though it has debug information and calls helpers" {
    needs_isa arm
    needs_tool arm-none-eabi-gcc
    build newlib arm-none-eabi-gcc -O2 -g -mcpu=cortex-m3 -nostartfiles --specs=nosys.specs \
        -Wl,-Ttext-segment=0x100000 maths.c isa_libraries/start.c -lm
    use_engine fast # stepping the soft-float polynomials takes minutes
    trace --func softmax --func longest "$BIN/newlib"
    counts "$SOFTWARE" 'exp.f32=64 add.f32=64 div.f32=64 log.f64=64'
}

@test "a Cortex-M4 pays once for each instruction of Thumb code" {
    cross arm cycles -static -nostdlib isa_libraries/cycles.S
    trace --func kernel "$BIN/cycles"
    expect '[.instructions[] | select(.skipped > 0) | .opcode]' '["sdiv", "pop"]'
    mv profile.json cycles.json
    stepcount report cycles.json --model cortex-m4 --format json >profile.json
    expect .estimate.cycles '6 + 2 + 5 + 3 + 5 * 1 + 3 + 6 * 1 + 3 + 8' .estimate.warnings '[]'
}

@test "an emulated program's stack stays where it is, and its reading of the clock is noted" {
    local size
    cross aarch64 placed -O1 isa_libraries/placed.c
    for size in 0 1000; do
        PADDING=$(printf "%${size}s" '') trace --no-heap --func report "$BIN/placed"
        [ -e first ] || cp out first
        cmp first out
    done
    expect .notes '["the program read the clock, so its counts may vary from run to run"]'
}
