# --constant-time. See secrets.c.

load helpers

setup_file() {
    build secrets gcc -O2 -g -pthread -fstack-protector-all secrets.c
}

# FUNCTION KIND TEXT: the third call is the first to differ, on the line that has TEXT.
differs() {
    trace -1 --constant-time --func "$1" "$BIN/secrets"
    local line
    line=$(line_of secrets.c "$3")
    # shellcheck disable=SC2016 # $it is jq's
    expect '.constant_time.difference as $it | [.constant_time.verdict, $it.kind, $it.call, $it.other_call,
            .instructions[$it.instruction].line]' "[\"differs\", \"$2\", 3, 1, $line]"
    has err "call 3 differs from call 1 at secrets.c:$line"
}

@test "calls are alike at any depth of the stack, and in any thread" {
    trace --constant-time --func compare_all --func divide "$BIN/secrets"
    expect .constant_time '{verdict: "same", reason: null, difference: null}'
    has err 'All 8 calls ran the same' 'inputs' "4 +div .* secrets.c:$(line_of secrets.c 'the division')"
    exits 0 stepcount report profile.json --table constant_time --format csv
    has out '^same,'
    trace --constant-time --func align_page "$BIN/secrets"
    has err 'All 4 calls ran the same' 'Prefetches'
}

@test "the first branch or access that differs is named" {
    differs compare_early branch 'the early exit'
    differs dispatch branch 'the indirect call'
    differs look_up_on_stack access 'the local lookup'
    differs clear length 'the repeat'
    differs offset_depth access 'the offset'
    differs slide branch 'the slide'
    differs look_up access 'the lookup'
    exits 0 stepcount report profile.json
    has out 'Not constant time'
}

@test "an inlined copy that is unrolled gives no verdict" {
    trace -125 --constant-time --func unrolled "$BIN/secrets"
    has err 'unrolled an inlined copy'
}

@test "one call gives no verdict" {
    trace -125 --constant-time --func once "$BIN/secrets"
    has err 'no verdict: it takes two whole calls'
    trace -125 --constant-time --func once --func divide "$BIN/secrets"
    has err 'called only once'
    refuses 125 'needs --func' --constant-time "$BIN/secrets"
}
