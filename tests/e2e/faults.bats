#!/usr/bin/env bats
# Trouble on stepcount's side: no hang, no orphan and no half-written profile. See real/busy.c.
# stopping.bats has the like for a program of one thread.
# shellcheck disable=SC2034,SC2154 # helpers.bash reads WRAPPER, and sets the ids

load helpers
load real

setup_file() {
    build_real busy gcc real/busy.c
}

teardown() {
    [ -z "${open_folder-}" ] || rm -rf "$open_folder"
}

start() {
    echo earlier >profile.json
    WRAPPER=(env --default-signal)
    stepcount -o profile.json --allocation-rows 1 --func around "$BIN/busy" forever >out 2>err &
    job=$!
    await_ready
}

# REASON: each of the three threads had filled two blocks before `ready`.
has_counts_so_far() {
    expect discrepancies '[]' .complete false \
        ".incomplete_reason | test(\"$1\")" true \
        self_costs.around '3 * 4' 'self_costs.fill >= 3 * 2 * (3 * 3 + 1)' true
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1"/task/*/status
}

@test "GDB is killed while threads are in the region" {
    start
    kill -KILL "$gdb_pid"
    ends_with 125
    has_counts_so_far GDB
    nothing_left
}

@test "GDB is terminated" {
    start
    kill -TERM "$gdb_pid"
    ends_with 125
    has_counts_so_far GDB
    nothing_left
}

@test "the program is killed" {
    start
    kill -KILL "$program_pid"
    ends_with 137
    has_counts_so_far SIGKILL
    nothing_left
}

@test "stepcount is terminated" {
    start
    kill -TERM "$stepcount_pid"
    ends_with 143
    has_counts_so_far SIGTERM
    nothing_left
}

@test "stepcount is killed, and an earlier profile stays as it was" {
    start
    kill -KILL "$stepcount_pid"
    ends_with 137
    await has_ended "$gdb_pid"
    await has_ended "$program_pid"
    holds profile.json earlier
    [ "$(echo *)" = 'err out profile.json ready' ]
}

@test "stepcount and the program are suspended, and go on" {
    start
    kill -STOP "$stepcount_pid" "$program_pid"
    sleep 0.3
    kill -CONT "$stepcount_pid" "$program_pid"
    sleep 0.1
    kill -TERM "$stepcount_pid"
    ends_with 143
    has_counts_so_far SIGTERM
    nothing_left
}

@test "a disk that fills up keeps the earlier profile, and gets no part of the new one" {
    mkdir disk
    unshare --map-root-user --mount mount -t tmpfs tmpfs disk 2>/dev/null ||
        skip "a file system cannot be mounted here"
    # shellcheck disable=SC2016 # for the inner shell
    WRAPPER=(unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=8k tmpfs disk &&
        echo earlier >disk/profile.json && "$@"; status=$?; cp -r disk left; exit $status' -)
    exits 125 stepcount -o disk/profile.json --func main "$BIN/busy" brief
    holds out ok
    has err '^stepcount: .*profile.json.*No space left' '^Instructions by function'
    holds left/profile.json earlier
    [ "$(ls -A left)" = profile.json ]
}

@test "a full disk under the report does not cost the profile" {
    trace -125 --report /dev/full --func fill "$BIN/busy" brief
    has err '^stepcount: .*No space left'
    counts self_costs 'fill=3*3+1'
}

@test "a program whose reader has gone dies of SIGPIPE, with its counts" {
    WRAPPER=(env --default-signal)
    stepcount -o profile.json --func around "$BIN/busy" yes 2>err | head -n 2 >out
    [ "${PIPESTATUS[0]}" = 141 ]
    holds out y y
    # The last write, which raised the signal, did not return.
    expect .complete false self_costs.system_call '4 * system_calls.write - 1'
}

@test "a closed pipe under the tables does not cost the profile" {
    WRAPPER=(env --default-signal)
    exec {pipe}> >(:)
    wait $! || true # The shell may have reaped the reader already.
    status=0
    stepcount -o profile.json --func fill "$BIN/busy" brief >out 2>&"$pipe" || status=$?
    [[ $status == @(0|125|141) ]] || fail "status $status"
    holds out ok
    counts self_costs 'fill=3*3+1'
}

works_unprivileged() {
    open_folder=$(mktemp -d)
    cp "$STEPCOUNT" "$open_folder/stepcount"
    cp "$BIN/busy" "$open_folder"
    chmod -R a+rwX "$open_folder"
    cd "$open_folder" || return
    TRACER[0]=./stepcount
    if ((EUID == 0)); then
        needs_tool setpriv
        WRAPPER=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
        "${WRAPPER[@]}" test -x "$GDB" -a -x "$PWD/busy" || skip "nobody cannot reach GDB or $PWD"
    fi
    passes --func fill ./busy brief &&
        counts self_costs 'fill=3*3+1' 'block(24)' 'stores=3 bytes_written=3*8'
}

@test "a user who is not root" {
    works_unprivileged
}

@test "a user who is not root, under Yama's default" {
    grep -qsx 1 /proc/sys/kernel/yama/ptrace_scope || skip "Yama does not restrict ptrace here"
    works_unprivileged
}
