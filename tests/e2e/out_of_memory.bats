#!/usr/bin/env bats
# Running out of memory gives one message and status 125, and leaves no process behind.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load once

setup_file() {
    build endless gcc -O1 -g endless.c
    build fir gcc -O1 -g ../../examples/fir.c
}

needs_plain_build() {
    ! grep -q __asan_init "$STEPCOUNT" || skip "AddressSanitizer has an allocator of its own"
}

@test "a simulated cache that does not fit under ulimit -v" {
    needs_plain_build
    WRAPPER=(prlimit --as=$((100 << 20)))
    refuses 125 "out of memory; raise 'ulimit -v' from 102400" --cache --ll 1024M,16,64 "$BIN/fir"
}

@test "a profile that does not fit is not called damaged" {
    needs_plain_build
    # Each of two million instructions takes more than 100 bytes once it is read.
    {
        jq -c 'del(.instructions) | .jumps = [] | .call_edges = []' \
            "$BATS_TEST_DIRNAME/../data/saved/first.json" | sed 's/}$/,"instructions":[/'
        yes '{},' | head -n 2000000
        echo '{}]}'
    } >profile.json
    WRAPPER=(prlimit --as=$((100 << 20)))
    refuses 125 'out of memory' report profile.json
}

@test "a GDB that ends under ulimit -v is not called missing" {
    needs_plain_build
    WRAPPER=(prlimit --as=$((100 << 20)))
    refuses 125 "GDB ended .*out of memory under 'ulimit -v 102400'" --gdb /bin/false "$BIN/fir"
    lacks err install
}

@test "in the middle of a run, GDB, the program and its child are all ended" {
    local child
    needs_plain_build
    # With these settings, malloc asks the kernel for every block.
    WRAPPER=(env GLIBC_TUNABLES=glibc.malloc.mmap_threshold=0:glibc.malloc.top_pad=0:glibc.malloc.tcache_count=0)
    stepcount --func spin "$BIN/endless" stubborn >out 2>err &
    job=$!
    await_ready
    child=$(cat child)
    prlimit --pid "${stepcount_pid:?}" --as=0
    ends_with 125
    one_message 'out of memory'
    nothing_left
    [ ! -e "/proc/$child" ]
}
