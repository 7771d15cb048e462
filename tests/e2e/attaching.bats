#!/usr/bin/env bats
# --pid, on a server that each test starts. See server.c. ATTACH_ROUNDS sets how often the first
# test attaches, and the next two half as often.
# shellcheck disable=SC2034,SC2154 # server.bash sets the ids, and reads SHOWN_MAPS

load helpers
load server

@test "a busy server loses no request, and keeps no trace" {
    local round
    start_server
    for ((round = 0; round < ${ATTACH_ROUNDS:-2}; round++)); do
        if ((round % 2)); then
            trace --pid "$server" --max-instructions $((300 + round))
            expect .totals.instructions $((300 + round)) \
                '[.functions[] | select(.name == "work").calls] | add // 0' 0
        else
            trace --pid "$server" --func checksum --calls 4
            # See checksum in server.c.
            expect .calls 4 .totals.instructions '4 * 27' '[.areas[] | select(.name == "heap" or .name == "other").loads] | add' \
                '4 * 8' 'area("other").loads >= 8' true .engine "\"${STEPCOUNT_ENGINE:-step}\""
            has err 'under way then are not counted' "accesses to them count as 'other'"
        fi
        left_no_trace
    done
    trace --pid "$server" --from handle --to checksum --calls 2 --no-heap
    expect .calls 2
    exits 125 stepcount --pid "$server" --func checksun
    one_message "no function 'checksun' .*did you mean 'checksum'"
    left_no_trace
    stop_server
}

@test "signals keep their order and sender, and SIGTRAP its handler" {
    local round
    start_server signals
    for ((round = 0; round < ${ATTACH_ROUNDS:-2} / 2; round++)); do
        if ((round % 2)); then
            trace --pid "$server" --max-instructions 1000
        else
            trace --pid "$server" --func handle --calls 3
        fi
        await is_as_before
    done
    stop_server
}

@test "children and new threads are left clean, and SIGTRAP stays ignored" {
    local round SHOWN_MAPS='memfd|r-xp|^5500'
    start_server spawning
    for ((round = 0; round < ${ATTACH_ROUNDS:-2} / 2; round++)); do
        trace --pid "$server" --func checksum --calls 60 --no-heap
        expect .totals.instructions '60 * 27'
        has err 'child processes ran uncounted$'
        left_no_trace
    done
    stop_server
}

@test "an interrupt does not reach the process, and SIGKILL leaves it whole too" {
    start_server
    attach_in_background --func handle
    kill -INT "$job"
    ends_with 130
    left_no_trace
    attach_in_background --no-heap
    kill -KILL "$job"
    ends_with 137
    await is_as_before
    stop_server
}
