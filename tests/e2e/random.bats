#!/usr/bin/env bats
# Both engines on random programs: see tests/programs/random. SEEDS picks them, as in "7 100-199".

load helpers
load engines

setup_file() {
    local glib
    read -ra glib < <(pkg-config --cflags --libs glib-2.0)
    build generate gcc random/generate.c "${glib[@]}"
    build main.o gcc -O1 -c random/main.c
}

# Four seeds in a row take in every way of linking and every mode.
seeds() {
    local range
    for range in ${SEEDS:-1-4}; do
        seq "${range%-*}" "${range#*-}"
    done
}

check_seed() {
    local features linking=(-pie -no-pie -static) modes=('' --counts-only '' --no-heap) totals
    local mode=${modes[$1 % 4]} fields=()
    (($1 % 2)) || fields=(--fields)
    mapfile -t features < <(grep -m1 '^flags' /proc/cpuinfo | grep -owE 'avx2|avx512bw|bmi2')
    "$BIN/generate" "$PROGRAMS/random/grammar.txt" "$1" "${features[@]}" >random.s &&
        gcc -g -I"$PROGRAMS" "${linking[$1 % 3]}" -o random random.s "$BIN/main.o" || return

    natively ./random
    has native '^[0-9a-f]{16}$' &&
        engines_agree --func program ./random &&
        counts_only_agrees --engine fast --func program ./random &&
        engines_agree --cache --branch --d1 1K,2,32 --i1 512,2,16 "${fields[@]}" --func program ./random &&
        engines_agree ${mode:+"$mode"} --func 'chosen_*' ./random || return

    # Too long to step, and long enough to fill the ring. Counters and records check each other.
    natively ./random 200
    exits 0 stepcount --engine fast -o profile.json --func program ./random 200 &&
        diff -u native out && totals=$(query totals) &&
        trace --engine fast --counts-only --func program ./random 200 &&
        diff -u native out && expect totals "$totals" || return

    # A limit makes every run come singly, and a file of rows keeps the analyses on one thread.
    local long=(--engine fast --cache --branch "${fields[@]}" --func program ./random 200)
    exits 0 stepcount -o queued.json "${long[@]}" &&
        exits 0 stepcount -o direct.json --max-instructions 1000000000000 \
            --allocations-csv rows.csv "${long[@]}" &&
        diff -U0 queued.json direct.json
}

@test "random programs give equal profiles and their native checksums" {
    local seed checked=0 failed=()
    for seed in $(seeds); do
        check_seed "$seed" || failed+=("$seed")
        checked=$((checked + 1))
    done
    ((checked > 0)) || fail "no seeds in '$SEEDS'"
    ((${#failed[@]} == 0)) || fail "to repeat: make test-random SEEDS='${failed[*]}'"
}
