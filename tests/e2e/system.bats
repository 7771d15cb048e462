#!/usr/bin/env bats
# Flags, system calls and traps. The cases of system.s die if tracing changes what they see.

load helpers

setup_file() {
    build system gcc system.s run_cases.c
    build clock gcc -O2 clock.c
}

@test "pushf does not show the trap flag, and popf restores the rest" {
    trace --func save_flags "$BIN/system"
    counts totals 'instructions=7 loads=3 bytes_read=4+8+8 stores=1 bytes_written=8 branches=2'
}

@test "flags and the red zone survive from block to block" {
    trace --func keep_state "$BIN/system"
    counts totals 'instructions=13 loads=3 bytes_read=3*8 stores=2 bytes_written=2*8 branches=5' \
        'area("stack")' 'loads=3 bytes_read=3*8 stores=2 bytes_written=2*8'
}

@test "a system call is one instruction, and is listed by name" {
    trace --func system_calls "$BIN/system"
    counts totals 'instructions=1+4*3+5 loads=1 bytes_read=8 branches=3+1 branches_taken=2' \
        system_calls 'getpid=3 getppid=1'
    has err '^ +getpid +3' '^ +getppid +1'
}

@test "a system call as a function's first instruction" {
    trace --func syscall_at_entry "$BIN/system"
    counts opcodes 'syscall=1 ret=1' system_calls 'getpid=1'
}

@test "the program's own int3 reaches its handler, which is not counted" {
    trace --func own_trap "$BIN/system"
    counts opcodes 'int3=2 nop=1 ret=1' system_calls ''
}

@test "the vDSO is listed by calls, and its code is not counted" {
    grep -qF '[vdso]' /proc/self/maps || skip "this kernel has no vDSO"
    trace --func read_clocks "$BIN/clock"
    counts '.vdso_calls | by(.name; .count)' 'clock_gettime=3 gettimeofday=1' \
        'globals(.stores) | {finished}' 'finished=1' \
        'entries | {read_clocks}' 'read_clocks=1'
    expect '[.modules[.instructions[].module].path | select(test("vdso"))]' '[]'
}

@test "--counts-only agrees on system calls and traps" {
    counts_only_agrees --func main "$BIN/system"
}
