#!/usr/bin/env bats
# --cpu on code that llvm-mca misjudges as it stands, and on other instruction sets. The expected
# cycles follow from each processor's ports and latencies.

load helpers
load isa

# ARCH CPU BLOCK...: estimates a profile of these basic blocks. Each is instructions joined by ";". An
# instruction may have its class and "=" before it, and its encoding and "@" before that.
estimate() {
    needs_tool llvm-mca
    jq --arg arch "$1" '.instructions[0] as $model | .arch = $arch | .jumps = [] | .call_edges = []
        | .instructions = [$ARGS.positional | to_entries[] | .key as $block | .value | split(";")
            | to_entries[] | .key as $at | .value
            | capture("((?<encoding>\\w+)@)?((?<class>\\w+)=)?(?<text>.*)")
            | $model + {text, class: (.class // "move"), encoding: (.encoding // "00f00000"),
                        count: 100, offset: "0x\($block + 1)\($at / 4 | floor)\("048c"[$at % 4:$at % 4 + 1])"}]' \
        "$BATS_TEST_DIRNAME/../data/saved/first.json" --args "${@:3}" >blocks.json
    exits 0 stepcount report blocks.json --cpu "$2" --format json && mv out profile.json
}

CYCLES='[.cpu.blocks | sort_by(.first)[].cycles_each | (. // 0) * 2 | round / 2]'

@test "pushes, pops, calls and returns do not wait for the stack pointer" {
    # Skylake does two loads and one store a cycle. A return loads, and a call stores.
    estimate x86-64 skylake 'pop rbx;pop rbp;pop r12;pop r13;pop r14;return=ret' \
        'push rbx;push 1;push 0xffffffffffffff80;push qword ptr [rax + 8];call=call 0x1040' \
        'lea rsp, [rbp - 0x18];pop rbx;pop r12;pop rbp;return=repz ret' \
        'mov eax, dword ptr [rbp - 4];mov edx, dword ptr [rbp - 8];leave;return=bnd ret' \
        'pop qword ptr [rax];call=notrack call qword ptr [rbx + 8]'
    expect "$CYCLES" '[6 / 2, 5, 4 / 2, 4 / 2, 2]'
}

@test "a gather takes the time of its loads, and does not wait for the one before" {
    local eight='vpcmpeqd ymm2, ymm2, ymm2;vgatherdps ymm0, dword ptr [rax + ymm1*4], ymm2'
    local four='vpcmpeqd ymm2, ymm2, ymm2;vpgatherqd xmm0, dword ptr [ymm1*4 + 0x10], xmm2'
    local sixteen='kxnorw k1, k0, k0;vpgatherdd zmm17 {k1}, dword ptr [rax + zmm1*4]'
    local scatter='kxnorw k1, k0, k0;vpscatterdd dword ptr [rax + zmm1*4] {k1}, zmm0'
    # An element takes from half a cycle to one. The latency of a gather is over 20 cycles.
    estimate x86-64 skylake-avx512 "$eight" "$sixteen" "$scatter"
    expect "$CYCLES | [.[0] / 8, .[1] / 16, .[2] / 16] | map(. >= 0.5 and . < 1.1)" '[true, true, true]'
    # Timed loops on a Zen 3 take 8 to 10 cycles and 5 cycles. It has no AVX-512.
    estimate x86-64 znver3 "$eight" "$four" "$sixteen"
    expect "$CYCLES | [.[0] >= 8 and .[0] <= 10, (.[1] - 5 | fabs <= 1), .[2]]" '[true, true, 0]'
}

@test "AArch64: a base register that is written back does not wait for the load" {
    # A Cortex-A72 does one load a cycle, and a multiplication of 32 bits takes three.
    estimate aarch64 cortex-a72 'ldr q0, [x1], #0x10;ldr q1, [x2, #-0x10]!;branch=b.ne #0x400570' \
        'mul w0, w0, w1;adr x2, #0x41dd44;call=bl #0x400000' 'mul w0, w0, w1;call=blr x3'
    expect "$CYCLES" '[2, 3, 3]'
}

@test "Arm: a list of registers takes a cycle for each, and A32 is told from Thumb" {
    local a32='0100a011@movne r0, r1;1eff2fe1@return=bx lr'
    # A Cortex-M4 issues one instruction a cycle, here with an addition to sp and a jump.
    estimate arm cortex-m4 'push {r4, r5, r6, r7, lr};call=bl #0x10364'
    expect "$CYCLES" '[5 + 1 + 1]'
    estimate arm cortex-m4 "$a32"
    expect "$CYCLES" '[0]'
    estimate arm cortex-a57 "$a32"
    expect "$CYCLES | .[0] > 0" true
    # The Cortex-M7's model has no `it`. One multiplication waits two cycles for the one before.
    estimate arm cortex-m7 'it eq;muleq r0, r0, r1;branch=cbz r4, #0x10660'
    expect "$CYCLES" '[2]'
}

@test "RISC-V: a call costs a jump" {
    # Rocket issues one instruction a cycle.
    estimate riscv64 rocket-rv64 'addi a0, a0, 1;call=jal t0, 0x10762' 'fence;jump=jalr t1, t3' \
        'addi a0, a0, 1;call=jalr -12(ra)' 'addi a0, a0, 1;branch=bne a3, a5, 0x105e4'
    expect "$CYCLES" '[2, 2, 2, 2]'
}

@test "text that is no instruction costs only its own basic block" {
    estimate arm cortex-m4 'nop;x :.rept 9' 'nop;frobnicate r0' 'nop;nop;nop'
    expect "$CYCLES" '[0, 0, 3]'
}

@test "a processor of another instruction set, or without timings, is refused" {
    estimate aarch64 cortex-a72 nop
    exits 125 stepcount report blocks.json --cpu skylake
    has err "profile is of aarch64 code.*cannot simulate 'skylake'.*try cortex-a55"
    refuses 125 "'cortex-m0' .it has no timings.*try cortex-m4" report blocks.json --cpu cortex-m0
}

# ISA CPU OPTION...
all_is_simulated() {
    needs_tool llvm-mca
    cross "$1" "mixed-$BATS_TEST_NUMBER" -O2 "${@:3}" isa/mixed.c
    exits 0 stepcount --func kernel --counts-only --cpu "$2" --format json --report profile.json \
        "$BIN/mixed-$BATS_TEST_NUMBER"
    expect .cpu.instructions_left_out 0 '.cpu.cycles / .totals.instructions | . > 0.25 and . < 4' true
}

# Few models have timings for the atomic instructions that the C library uses.
@test "compiled code is all simulated: AArch64" { all_is_simulated aarch64 thunderx2t99; }
@test "compiled code is all simulated: Thumb" { all_is_simulated arm cortex-a57; }
@test "compiled code is all simulated: A32" { all_is_simulated arm cortex-a57 -marm; }
@test "compiled code is all simulated: RV64" { all_is_simulated riscv64 sifive-u74; }
@test "compiled code is all simulated: RV32" { all_is_simulated riscv32 rocket-rv32; }
