#!/usr/bin/env bats
# Namespaces, protections and sanitizers. See real/confined.c; spin(10) is 3*10+2 instructions.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load real

setup_file() {
    build_real confined gcc real/confined.c
}

@test "generated code faults once it is no longer executable" {
    passes --func around "$BIN/confined" protect 3
    expect 'self_costs["(generated code)"]' 1
}

@test "generated code that can be run but not read" {
    passes --func around "$BIN/confined" protect 4
    expect 'self_costs["(generated code)"]' 2
}

@test "an ignored timer fires as a program starts, and at a function's entry" {
    passes --func spin "$BIN/confined" ignored_timer
    counts self_costs 'spin=50*(3*10+2)'
}

@test "a child in a PID namespace" {
    unshare -Urpf true || skip "this user cannot make namespaces"
    passes --follow-children --func spin unshare -Urpf "$BIN/confined" calls 3
    counts self_costs 'spin=3*(3*10+2)'
}

@test "a program built with ThreadSanitizer" {
    build_real sanitized gcc -fsanitize=thread real/confined.c
    setarch -R "$BIN/sanitized" calls 1 || skip "ThreadSanitizer does not run here"
    passes --func spin "$BIN/sanitized" calls 3
    counts self_costs 'spin=3*(3*10+2)'
}

@test "LeakSanitizer checks the program as it would alone" {
    build_real leaky gcc -fsanitize=address real/confined.c
    setarch -R "$BIN/leaky" leak 0 || skip "LeakSanitizer does not run here"
    unset ASAN_OPTIONS
    passes --no-heap --func spin "$BIN/leaky" leak 0
    expect .complete true .totals.instructions '3 * 10 + 2'
    trace -1 --no-heap --func spin "$BIN/leaky" leak 5
    has err 'LeakSanitizer: detected memory leaks'
    expect .complete true
    trace --counts-only "$BIN/leaky" calls 1
    holds out ok
    expect self_costs.spin '3 * 10 + 2' '.incomplete_reason | test("LeakSanitizer")' true
    passes --calls 1 --func spin "$BIN/leaky" calls 3
    expect .calls 1
    build_real stripped gcc -fsanitize=address -static-libasan -s real/confined.c
    trace -1 --counts-only --func getppid "$BIN/stripped" leak 5
    has err 'LeakSanitizer: detected memory leaks'
}

@test "a seccomp filter that kills, or that refuses" {
    local turns
    turns=$(sized 10 1000000)
    for refuses in 0 1; do
        passes --func spin "$BIN/confined" seccomp $refuses "$turns"
        counts self_costs "spin=(3*$turns+2)+(3*10+2)"
    done
}

@test "a seccomp filter that a program is executed under" {
    local prctl=157 memfd_create=319
    passes --func spin "$BIN/confined" seccomp_exec $prctl
    expect .calls 2 .engine "\"${STEPCOUNT_ENGINE:-step}\""
    passes --engine auto --func spin "$BIN/confined" seccomp_exec $memfd_create
    expect .calls 2 .engine '"step"'
}

@test "a limit on address space is all the program's, and its child's" {
    passes --func spin "$BIN/confined" address_limit
    expect .calls 1
}

@test "a program that locks all its memory" {
    "$BIN/confined" lock_memory || skip "this user may lock too little"
    passes --func spin "$BIN/confined" lock_memory
    expect .calls 1
}

@test "a program that asks to be traced is let go" {
    passes --func spin "$BIN/confined" trace_me
    expect .calls 1 .complete false '.incomplete_reason | test("only one tracer")' true
}

@test "a kernel that lets only the tracer write to code" {
    build protected.so gcc -shared -fPIC -D_GNU_SOURCE real/protected_code.c
    WRAPPER=(env "LD_PRELOAD=$BIN/protected.so")
    passes --follow-children --func spin "$BIN/confined" forked_calls
    counts self_costs 'spin=2*(3*10+2)'
    expect .engine "\"${STEPCOUNT_ENGINE:-step}\""
}

@test "a set-user-ID program that would lose its privileges is refused" {
    [ "$EUID" = 0 ] || skip "only root can make one"
    needs_tool setpriv
    local open
    open=$(mktemp -d) && chmod 755 "$open" && cp "$STEPCOUNT" "$BIN/confined" "$open"
    chmod u+s "$open/confined"
    findmnt -no OPTIONS -T "$open" | grep -qv nosuid || skip "$open is on a nosuid mount"
    exits 125 setpriv --reuid 65534 --regid 65534 --clear-groups "$open/stepcount" \
        "${TRACER[@]:1}" --func spin "$open/confined" calls 1
    rm -r "$open"
    one_message 'confined is set-user-ID'
}

@test "a program that is to have a shadow stack is stepped" {
    unshare -Urm true || skip "this user cannot make namespaces"
    sed '/^flags/s/$/ user_shstk/' /proc/cpuinfo >cpuinfo
    # shellcheck disable=SC2016 # for the inner shell
    WRAPPER=(unshare -Urm sh -c 'mount --bind cpuinfo /proc/cpuinfo && exec "$@"' -
             env GLIBC_TUNABLES=glibc.cpu.hwcaps=SHSTK)
    passes --engine auto --func spin "$BIN/confined" calls 1
    expect .engine '"step"' 'any(.notes[]; test("shadow stack"))' true
}
