#!/usr/bin/env bats
# Signals reach the program as they would untraced, and its handlers are not counted.
# See storm.c and signals.c in real/.
# shellcheck disable=SC2154 # `passes` sets the facts

load helpers
load real

setup_file() {
    build_real storm gcc real/storm.c real/storm.s
    build_real signals gcc real/signals.c real/traps.s
}

# SOURCE MICROSECONDS [OPTION]...: the handler calls spin(1).
# STORM_SIGNALS sets how many signals each loop is given.
weathers() {
    local turns few blocks
    turns=$(sized 3 2000)
    few=$((turns / 100 + 1))
    passes "${@:3}" -f hot_loop -f calling -f copying -f allocating -f asking -f tiny -f spin \
        "$BIN/storm" "$1" "$2" "$turns" "${STORM_SIGNALS:-$(sized 3 8)}" || return
    counts 'self_costs | {hot_loop, calling, leaf, hop, copying, allocating, asking, tiny, spin}' \
        "hot_loop=$hot_loop*(8+10*$turns) calling=$calling*(3+8*$turns) leaf=$calling*6*$turns
         hop=$calling*$turns copying=$copying*(4+6*$few) allocating=$allocating*(10+8*$few)
         asking=$asking*(3+5*$few) tiny=$outside*2*$turns spin=$handled*5" \
        '{calls}' "calls=$hot_loop+$calling+$copying+$allocating+$asking+$outside*$turns+$handled" \
        'function("copying") | {loads, stores}' \
        "loads=$copying*($few*512+1) stores=$copying*$few*512" \
        'function("hot_loop") | {branches, branches_taken}' \
        "branches=$hot_loop*$turns branches_taken=$hot_loop*($turns-1)" \
        system_calls "getpid=$asking*$few" || return
    blocks=$((allocating * few))
    # Every turn takes the same path through malloc and free.
    expect "[self_costs | .malloc, .free] | map(. % $blocks)" '[0, 0]' || return
    [ "${3-}" = --counts-only ] ||
        counts '.heap | {blocks, loads, stores}' "blocks=$blocks loads=$blocks stores=$blocks" \
            'globals(.stores) | {cell, copy}' "cell=$hot_loop*(1+$turns) copy=$copying*$few*512" \
            'entries | {leaf, malloc}' "leaf=$calling*3*$turns malloc=$blocks"
}

@test "setitimer, every 100 microseconds" {
    weathers itimer 100
}

@test "setitimer, every 10 ms, with --counts-only" {
    weathers itimer 10000 --counts-only
}

@test "setitimer, set again by its handler" {
    weathers itimer_rearmed 1000
}

@test "timer_create, every millisecond" {
    weathers timer 1000
}

@test "timer_create, set again by its handler, with --counts-only" {
    weathers timer_rearmed 100 --counts-only
}

@test "pthread_kill" {
    weathers pthread_kill 200
}

@test "pthread_kill, with --counts-only" {
    weathers pthread_kill 200 --counts-only
}

@test "a timer's signals land in several threads" {
    count=$(sized 2 20)
    passes --func calling --func allocating --func spin "$BIN/storm" threads 2000 "$count" \
        "${STORM_SIGNALS:-$(sized 10 100)}"
    counts 'self_costs | {calling, leaf, allocating, spin}' "calling=$rounds*(3+8*$count)
        leaf=$rounds*6*$count allocating=$rounds*(10+8*$count) spin=$handled*5" \
        '.heap | {blocks, loads}' "blocks=$rounds*$count loads=$rounds*$count"
}

@test "real-time signals all arrive, in order and with their values" {
    passes --func spin "$BIN/signals" queued 40
    counts self_costs "spin=$calls*(3*10+2)"
}

@test "nested handlers that call chosen functions, on the thread's stack and on alternate ones" {
    passes --func around --func spin "$BIN/signals" nested
    counts 'self_costs | {around, system_call, spin}' \
        'around=6*6 system_call=6*4 spin=3*5' '{calls}' 'calls=3*3'
}

@test "a handler jumps out of the region, or back into it" {
    passes --func around "$BIN/signals" jump
    counts 'self_costs | {around, system_call, spin}' \
        'around=2*(4+6) system_call=4*3 spin=2*(3*10+2)' '{calls}' 'calls=4'
}

@test "a timer's handler jumps out of an endless loop" {
    passes --func turn_forever "$BIN/signals" time_out 10
    counts '{calls, stores: .totals.stores}' "calls=10 stores=$turns"
}

@test "a handler repairs a store, a call and a rep that faulted, and they count once" {
    for mode in "${MODES[@]}"; do
        passes "$mode" --func poke --func call_through --func wipe "$BIN/signals" retry 2
        counts self_costs 'poke=2*5 call_through=2*3 tiny=2*2 wipe=2*4' \
            '.totals | {loads, stores}' 'loads=2*(1+3+1) stores=2*(1+1+3*4096)'
    done
}

@test "a handler sees where SIGFPE and SIGILL arose, and steps over them" {
    passes --func stumble "$BIN/signals" emulate
    counts opcodes 'xor=2 mov=1 add=1 ret=1'
}

@test "a handler's backtrace passes through the region" {
    passes --func around "$BIN/signals" backtrace
    expect self_costs.around 6
}

@test "a stack overflow is handled on an alternate stack" {
    passes --func descend --func spin "$BIN/signals" overflow "$(sized 64 65536)"
    counts self_costs "descend=3*$depth-1 spin=3*10+2" '{calls}' 'calls=2'
}

@test "a thread that blocks every signal" {
    passes --func spin "$BIN/signals" masked
    counts self_costs 'spin=3*10+2'
}

@test "a read that SA_RESTART resumes counts once" {
    passes --func system_call "$BIN/signals" read 1
    counts self_costs 'system_call=4' system_calls 'read=1'
}

@test "without SA_RESTART, each signal fails one read" {
    passes --func system_call "$BIN/signals" read 0
    counts self_costs 'system_call=4*4' system_calls 'read=4'
}

@test "ignored signals do not fail epoll_wait, in the region or outside it" {
    passes --func system_call "$BIN/signals" ignored
    counts self_costs 'system_call=2*4' system_calls 'epoll_wait=2'
}

@test "ignored signals do not prolong a sleep" {
    passes --func system_call "$BIN/signals" timeouts 0
    counts self_costs 'system_call=4' system_calls 'nanosleep=1'
}

@test "ignored signals do not keep epoll_wait from timing out" {
    passes --func system_call "$BIN/signals" timeouts 1
    counts self_costs 'system_call=4' system_calls 'epoll_wait=1'
}

@test "a sleeping thread sees no EINTR while others are traced, or let go" {
    passes --func spin "$BIN/signals" bystander
    counts self_costs 'spin=6*(3*10+2)'
    passes --func spin --calls 1 "$BIN/signals" bystander
    counts self_costs 'spin=3*10+2'
}

@test "nor while another thread runs a command, in the region or outside it" {
    passes --func system_call "$BIN/signals" bystander 1
    counts self_costs 'system_call=4' system_calls 'epoll_wait=1'
    passes --func spin "$BIN/signals" bystander 1
    counts self_costs 'spin=6*(3*10+2)'
}

@test "a thread exits the program while another is in vfork" {
    trace -3 --func spin "$BIN/signals" exit_during_vfork
    expect .complete true self_costs.spin '3 * 10 + 2'
}

@test "a crash gives the counts so far and the source line, in any thread" {
    line=$(line_of real/signals.c 'the crash')
    for in_thread in 0 1; do
        trace -139 --func crash "$BIN/signals" crash $in_thread
        holds out before
        expect .complete false self_costs.spin '3 * 10 + 2'
        has err "^INCOMPLETE RUN: .*SIGSEGV.*signals.c:$line"
    done
}

@test "a call to nowhere completes, and then crashes" {
    trace -139 --func around "$BIN/signals" wild_call 8
    holds out
    counts self_costs 'around=4'
    has err '^INCOMPLETE RUN: .*SIGSEGV'
}

@test "a fatal signal that the region raises" {
    for signal in ABRT TRAP; do
        number=$(kill -l $signal)
        trace -$((128 + number)) --func around "$BIN/signals" raise "$number"
        counts 'self_costs | {around, system_call}' 'around=4 system_call=3'
        has err "^INCOMPLETE RUN: .*SIG$signal"
    done
}

@test "SIGSTOP at a function's first instruction does not count that twice" {
    passes --func kill_at_entry --func after_kill "$BIN/signals" stop_at_entry
    counts self_costs 'kill_at_entry=2 after_kill=1'
}
