#!/usr/bin/env bats
# What --pid refuses. Each process here is one that the test has started.
# shellcheck disable=SC2030,SC2031 # each test sets $server for itself and its teardown

load helpers
load once

setup_file() {
    build server gcc -O1 -pthread server.c
}

teardown() {
    [ -z "${server-}" ] || kill -KILL "$server" 2>/dev/null || true
}

# start COMMAND...
start() {
    rm -f ready commands
    mkfifo commands
    "$@" <>commands >served 3>&- &
    server=$!
    await test -e ready
}

has_state() {
    grep -q "^State:.$2" "/proc/$1/status"
}

is_traced_by_gdb() {
    grep -qs gdb "/proc/$(sed -n 's/^TracerPid:.//p' "/proc/$server/status")/comm"
}

@test "options that cannot apply" {
    local option
    start "$BIN/server"
    for option in --kill --verify --aslr --follow-children --seed=1 --remote=x --machine=x --sysroot=x; do
        refuses 125 "leave out ${option%=*}\$" --pid "$server" "$option"
    done
    refuses 125 "leave out the program's name" --pid "$server" true
    refuses 125 '/proc/PID/exe' --pid "$server" --list
    refuses 125 "the id of one process, not '0'" --pid 0
    refuses 125 "not '$server $server'" --pid "$server $server"
    exits 125 "$STEPCOUNT" sweep --pid "$server" --param n=1,2 -- true '{n}'
    one_message 'leave out --pid'
}

@test "a thread, a stopped or traced process, a zombie, and one that is gone" {
    local tasks client
    start "$BIN/server"
    tasks=("/proc/$server/task/"*)
    [ "${tasks[1]##*/}" != "$server" ] || tasks[1]=${tasks[0]}
    refuses 125 "that is a thread of process $server;" --pid "${tasks[1]##*/}"

    "${TRACER[@]}" --pid "$server" --func main --no-heap >/dev/null 2>&1 3>&- &
    job=$!
    await is_traced_by_gdb
    refuses 125 'process [0-9]+ traces it already' --pid "$server"
    kill -TERM "$job"
    ends_with 143

    kill -STOP "$server"
    await has_state "$server" T
    refuses 125 'it is stopped' --pid "$server"
    read -r client <"/proc/$server/task/$server/children" || true
    kill -KILL "$client"
    await has_state "$client" Z
    refuses 125 'it is a zombie' --pid "$client"

    kill -KILL "$server"
    wait "$server" || true
    refuses 125 "cannot attach to process $server: there is no such process" --pid "$server"
    server=
}

@test "another user's process, and one that is not dumpable" {
    ((EUID == 0)) || skip "only root can start a process as another user"
    needs_tool setpriv
    local as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    # That user may be unable to reach these files by their paths.
    chmod 777 .
    cp "$BIN/server" "$STEPCOUNT" .
    start ./server
    exits 125 "${as_nobody[@]}" ./stepcount --pid "$server"
    one_message 'it belongs to another user'
    kill -KILL "$server"
    start "${as_nobody[@]}" ./server undumpable
    exits 125 "${as_nobody[@]}" ./stepcount --pid "$server"
    one_message 'it is not dumpable'
}
