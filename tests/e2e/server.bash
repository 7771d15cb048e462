# Starts server.c for a test of --pid, and checks that attaching has left no trace in it.
# shellcheck disable=SC2034,SC2154 # helpers.bash sets TRACER, and reads job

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
