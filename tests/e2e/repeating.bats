#!/usr/bin/env bats
# Counts repeat, or the run says why they may not. See real/varying.c.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load real

setup_file() {
    build_real varying gcc real/varying.c
}

# BEFORE INSIDE AFTER REGEX: the only note on variation matches REGEX; with none, there is no note.
varies() {
    passes --counts-only --func around "$BIN/varying" sources "$1" "$2" "$3" &&
        expect "[.notes[]? | select(test(\"may vary\")) | test(\"${4-}\")]" "[${4:+true}]"
}

@test "the stack and the arguments stay where they are as the environment grows" {
    local size
    for size in 0 8 1000 30000; do
        WRAPPER=(env "PADDING=$(printf "%${size}s" '')" "MORE_$size=")
        passes --func spin "$BIN/varying" addresses
        [ -e first ] || cp facts first
        cmp first facts
    done
}

@test "--seed makes getrandom and AT_RANDOM repeat" {
    passes --seed 1 --counts-only --func around "$BIN/varying" random
    lacks err 'may vary'
    mv facts first
    passes --seed 1 --counts-only --func around "$BIN/varying" random
    cmp first facts
    [ "$(cut -d= -f2 facts | sort -u | wc -l)" = 5 ]
    passes --seed 2 --counts-only --func around "$BIN/varying" random
    [ "$(sort -u first facts | wc -l)" = 10 ]
    passes --counts-only --func around "$BIN/varying" random
    [ "$(sort -u first facts | wc -l)" = 10 ]
}

@test "a run notes the clock and random bytes, if they were read before its counting ended" {
    varies 0 0 0
    varies 0 0 1
    varies 0 0 2
    varies 1 0 0 'read the clock'
    varies 0 1 0 'read the clock'
    varies 0 5 0 'read the clock'
    varies 2 0 0 'called getrandom.*--seed'
    varies 0 2 0 'called getrandom'
    varies 3 0 0 'called getrandom'
    varies 4 0 0 'from a device'
}

@test "diff repeats the note" {
    varies 2 0 0 getrandom
    exits 0 "$STEPCOUNT" diff profile.json profile.json
    has out 'called getrandom'
}

@test "a thread that the whole program starts as it exits has not run uncounted" {
    for _ in $(seq "$(sized 1 4)"); do
        trace --counts-only "$BIN/varying" last_moment_thread
        expect .uncounted_threads 0
    done
}

# The C library is loaded four times, so many call edges are alike but for their counts.
@test "the profile of a program that replaces itself is the same in every run" {
    local run
    for run in 1 2 3; do
        exits 0 "$STEPCOUNT" --engine fast --seed 1 -o $run.json env env env true
        diff <(jq .call_edges 1.json) <(jq .call_edges $run.json)
    done
    [ "$(jq '.call_edges | length' 1.json)" -gt 100 ]
}
