#!/usr/bin/env bats
# The fast engine on emulated programs that use threads, signals and children. A call of kernel() in
# isa/process.c makes 100 loads and 100 stores.

load helpers
load isa
use_engine fast

setup_file() {
    build process gcc -O2 -pthread isa/process.c -lm
}

# ISA USE OPTION...: the program must print what it does on this machine. Once it is left to QEMU, it
# has QEMU's departures from Linux.
behaves() {
    local atomics=()
    [[ $1 != aarch64 ]] || atomics=(-mno-outline-atomics)
    cross "$1" "process-$1" -O2 -pthread "${atomics[@]}" isa/process.c -lm
    if [[ $2 == released ]]; then
        emulate "$1" "$BIN/process-$1" "$2"
    else
        "$BIN/process" "$2"
    fi >alone 3>&-
    trace "${@:3}" "$BIN/process-$1" "$2"
    [ -s alone ] && diff -u alone out
}

# USE CALLS
counts_calls() {
    for isa in aarch64 arm riscv64; do
        behaves "$isa" "$1" --func kernel
        expect .complete true .calls "$2" 'area("heap") | [.loads, .stores]' "[100 * $2, 100 * $2]"
    done
}

@test "each of 8 threads is counted, and has its own heap block" {
    counts_calls threads '8 * 2000'
    expect '.threads | map(.calls)' '[range(8) | 2000]' '.allocations | map(.stores)' '[range(8) | 2000 * 100]'
    behaves aarch64 threads --counts-only --func kernel
    expect '.threads | map(.stores)' '[range(8) | 2000 * 100]'
    behaves arm threads
    expect .complete true entries.kernel '8 * 2000' '.threads | length' 9
}

@test "threads use their own stacks, and the first thread's" {
    for isa in aarch64 arm riscv64; do
        behaves "$isa" stacks --func kernel
        expect 'area("stack").stores' '8 * 2000 * 2 * 100' '.totals.stores' '8 * 2000 * 2 * 100'
    done
}

@test "mutexes whose words the kernel changes" {
    counts_calls inheriting '8 * 2000'
}

@test "a thread reads into bytes whose neighbours another is writing" {
    counts_calls piping '200 * 50'
}

@test "a thread is cancelled, and another outlives the first" {
    counts_calls leaving 10
}

@test "handlers get their masks, stacks and values" {
    counts_calls signals 1
}

@test "all the signals that are waiting come at once, and no descriptor is taken" {
    counts_calls several 1
}

@test "the first thread takes a signal that is sent to the process" {
    counts_calls preferring 1
}

@test "a system call is interrupted, or restarted" {
    counts_calls interrupted 1
}

@test "timers and clocks of real time and processor time run" {
    counts_calls timers 1
}

@test "a store that faults is counted once, and other faults reach their handlers" {
    for isa in aarch64 arm riscv64; do
        behaves "$isa" faults --func kernel
        expect .complete true .calls 2 'area("other") | [.loads, .stores]' '[2 * 100, 2 * 100]'
    done
}

@test "a child shares memory atomically, and keeps the handlers" {
    counts_calls children 1
}

@test "code is rewritten, also through another mapping" {
    counts_calls rewriting 1
}

@test "after --calls, QEMU takes over in a handler, or the threads run on" {
    for isa in aarch64 arm riscv64; do
        behaves "$isa" released --func kernel --calls 1
        expect .calls 1
        behaves "$isa" threads --func kernel --calls 5
        expect .calls 5
    done
}
