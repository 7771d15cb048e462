#!/usr/bin/env bats
# --pid, on a server that each test starts. See server.c. ATTACH_ROUNDS sets how often the first
# test attaches, and the next two half as often.

load helpers

setup_file() {
    build server gcc -O1 -pthread server.c
}

teardown() {
    [ -z "${server-}" ] || kill -KILL "$server" 2>/dev/null || true
}

# start_server [MODE]: sets $server, and takes the snapshot `before`.
start_server() {
    rm -f ready commands
    mkfifo commands
    "${SERVER:-$BIN/server}" "$@" <>commands >served 3>&- &
    server=$!
    await test -e ready
    snapshot >before
}

# Prints what attaching must not change. A thread that starts or forks blocks signals for a moment,
# and takes memory, so the mode `spawning` shows less.
snapshot() {
    local range
    grep -E "${SHOWN_MAPS:-.}" "/proc/$server/maps"
    readlink "/proc/$server/fd/"*
    grep -E '^(TracerPid|SigIgn|SigCgt|Seccomp):' "/proc/$server/status"
    [ -n "${SHOWN_MAPS-}" ] || grep -E '^(SigBlk|TracerPid):|^State:.[Tt]' "/proc/$server/task/"*/status |
        sed 's/0000000200000000$/0000000000000000/' # the handler of SIGRTMIN may be running
    grep '^Max address' "/proc/$server/limits"
    while read -r range _; do
        dd if="/proc/$server/mem" iflag=skip_bytes,count_bytes bs=1M status=none \
            skip=$((0x${range%-*})) count=$((0x${range#*-} - 0x${range%-*})) | cksum
    done < <(grep ' r-xp ' "/proc/$server/maps")
}

is_as_before() {
    snapshot >after
    diff before after >changes
}

left_no_trace() {
    is_as_before || fail "$(cat changes served)"
}

# The server has found nothing amiss, and ends in its own way.
stop_server() {
    local status=0
    echo quit >commands
    wait "$server" || status=$?
    server=
    holds served served
    [ "$status" = 7 ]
}

# A worker has taken a breakpoint, which unblocks SIGTRAP.
is_counting() {
    grep -qs '^SigBlk:.*ef$' "/proc/$server/task/"*/status
}

# attach_in_background ARG...: sets $job to stepcount's own id.
attach_in_background() {
    env --default-signal "${TRACER[@]}" -o profile.json --pid "$server" "$@" >out 2>err 3>&- &
    job=$!
    await is_counting
    await has_counted
}

# Succeeds once the server has written over 6 more answers than at the first call.
has_counted() {
    local count
    count=$(sed -n 's/^syscw: //p' "/proc/$server/io")
    ((${writes:=$count} + 6 < count)) && writes=
}

none_is_stopped() {
    ! grep -q '^State:.t' "/proc/$server/task/"*/status
}

child_of() {
    cat "/proc/$1/task/"*/children
}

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
    [ "${STEPCOUNT_ENGINE-}" = fast ] || skip "a thread that is being stepped dies with GDB"
    local worker
    start_server
    attach_in_background --func handle
    await none_is_stopped
    worker=$(child_of "$job")
    kill -KILL "$(child_of "${worker% }" | tr -d ' ')"
    ends_with 125
    has err '^stepcount: GDB ended unexpectedly'
    snapshot | grep -v -e memfd -e '^5500' | diff before -
    refuses 125 'still has the memory of an earlier stepcount' --pid "$server"
    stop_server
    start_server tolerant
    attach_in_background --func handle
    await none_is_stopped
    worker=$(child_of "$job")
    kill -KILL "${worker% }"
    ends_with 137
    await grep -q '^TracerPid:.0' "/proc/$server/status"
    await has_counted
    stop_server
}
