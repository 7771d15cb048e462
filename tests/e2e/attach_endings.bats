#!/usr/bin/env bats
# --pid with unusual processes and endings, for which the engine is fixed or does not matter.
# shellcheck disable=SC2154 # server.bash sets the ids

load helpers
load once
load server

@test "a function is not patched while a thread loops in its first bytes" {
    start_server spinning
    trace --pid "$server" --engine fast --func spin --func checksum --calls 200
    expect .totals.instructions '200 * 27'
    left_no_trace
    stop_server
}

@test "the process may execute another, or die" {
    start_server
    attach_in_background --func checksum --no-heap
    echo /bin/true >commands
    ends_with 0
    expect .complete true '.totals.instructions == 27 * .calls' true
    wait "$server"
    start_server
    attach_in_background --func checksum --no-heap
    echo die >commands
    ends_with 0
    expect '.incomplete_reason | test("killed by SIGXCPU")' true
}

@test "a process with a seccomp filter is stepped, even if its file is gone" {
    cp "$BIN/server" copy
    SERVER=./copy start_server seccomp
    rm copy
    snapshot >before
    trace --pid "$server" --engine auto --func checksum --calls 2
    expect .engine '"step"' .totals.instructions '2 * 27'
    has err "program's seccomp filter"
    left_no_trace
    stop_server
}

@test "without GDB, or without the worker, the fast engine lets the process run on" {
    local worker
    start_server
    attach_in_background --engine fast --func handle
    await none_is_stopped
    worker=$(child_of "$job")
    kill -KILL "$(child_of "${worker% }" | tr -d ' ')"
    ends_with 125
    has err '^stepcount: GDB ended unexpectedly'
    snapshot | grep -v -e memfd -e '^5500' | diff before -
    refuses 125 'still has the memory of an earlier stepcount' --pid "$server"
    stop_server
    start_server tolerant
    attach_in_background --engine fast --func handle
    await none_is_stopped
    worker=$(child_of "$job")
    kill -KILL "${worker% }"
    ends_with 137
    await grep -q '^TracerPid:.0' "/proc/$server/status"
    await has_counted
    stop_server
}
