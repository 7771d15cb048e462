#!/usr/bin/env bats
# Namespaces, protections and sanitizers. See real/confined.c; spin(10) is 3*10+2 instructions.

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
