#!/usr/bin/env bats
# --stalls. Each loop of stalls.s has 20 rounds.

load helpers

setup_file() {
    build stalls gcc -g stalls.s run_cases.c
}

# KEY: the functions that have any of that counter.
by_function() {
    echo "[.functions[] | select(.$1 > 0) | {(.name): .$1}] | add"
}

@test "a load waits unless the latest store has all its bytes, and a product for a denormal" {
    trace --stalls --func main --table stalls "$BIN/stalls"
    counts "$(by_function failed_forwards)" 'wider=20 two_halves=20 just_in_time=1' \
        "$(by_function denormals)" 'tiny_factor=2*20 tiny_lane=20 taken_for_zero=20'
    expect '.functions[] | select(.name == "main").inclusive | [.failed_forwards, .denormals]' \
        '[20 + 20 + 1, 4 * 20]'
    has err '^ +20 +100.0% +store forwarding +mov ' '^ +20 +100.0% +denormal +divsd '
}
