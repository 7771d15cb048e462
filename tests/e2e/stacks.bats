#!/usr/bin/env bats
# Regions that move between stacks. See stacks.c, split.c and goroutines.go in real/.

load helpers
load real

setup_file() {
    build_real stacks gcc -U_FORTIFY_SOURCE -Wl,-z,now real/stacks.c real/stacks.s
}

# Go preempts a goroutine that has run for 10 ms. A stepped one can take longer than that to ask for
# a larger stack, and then starts again for ever. The tag faketime stops the runtime's clock, so only
# the fast engine sees preemption.
build_goroutines() {
    needs_tool go
    [ -e "$BIN/goroutines" ] || (cd "$PROGRAMS" && GOCACHE=${STEPCOUNT%/*}/go-cache \
        go build -tags "$(sized faketime '')" -o "$BIN/goroutines" real/goroutines.go)
}

@test "a coroutine with a switch of its own pauses the region" {
    for is_on_own_stack in 0 1; do
        passes --func take_turns "$BIN/stacks" coroutine $is_on_own_stack
        counts 'self_costs | {spin, switch_stacks}' 'spin=3*(3*10+2) switch_stacks=3*15'
        expect .calls 1 .complete true
    done
}

@test "a call on another stack is part of the region" {
    for mode in "${MODES[@]}" --no-heap; do
        passes "$mode" --func borrow_stack "$BIN/stacks" borrow
        counts 'self_costs | {spin, tiny, call_on_stack}' 'spin=2*(3*10+2) tiny=2*2 call_on_stack=2*7'
        expect .calls 2 .complete true
    done
    expect inclusive_costs.call_on_stack '2 * (7 + 3 * 10 + 2)'
}

@test "a region that is lost to another stack makes the run incomplete" {
    passes --func leave_and_return "$BIN/stacks" jumps
    expect .complete false '.incomplete_reason | test("another stack")' true
    for is_above in 0 1; do
        passes --func leave_and_return "$BIN/stacks" neighbours $is_above
        expect .complete false '.incomplete_reason | test("another stack")' true
    done
    passes --func leave_and_return "$BIN/stacks" array
    expect .complete false '.incomplete_reason | test("another stack")' true
    passes --func jump_within "$BIN/stacks" within
    expect .complete true self_costs.spin '3 * 10 + 2'
}

@test "a split stack" {
    build split gcc -O1 -fsplit-stack real/split.c
    trace --counts-only --func descend "$BIN/split"
    expect .calls 1 .totals.flops 20 .complete true
}

@test "goroutines that grow their stacks, yield, panic and are preempted" {
    build_goroutines
    local n
    n=$(sized 20 10000000)
    trace --func main.work "$BIN/goroutines" "$n"
    counts 'flops | {"main.multiply", "main.descend"}' "main.multiply=2*($n+3) main.descend=2*40"
    expect .calls 2 .complete true 'function("main.descend").inclusive.flops >= 2 * 40' true \
        "function(\"main.descend\").inclusive.flops < 2 * (40 + $n)" true
}

@test "a Go program without symbols is not taken for complete" {
    build_goroutines
    local address
    address=$(nm "$BIN/goroutines" | awk '$3 == "main.descend" { print "0x" $1 }')
    strip -o stripped "$BIN/goroutines"
    trace --counts-only --max-instructions 100 --func "$address" ./stripped 1
    expect '.incomplete_reason | test("goroutines")' true
}
