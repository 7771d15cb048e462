# The speed of --dataflow, and what its memory follows; and the speed of --ranges beside it.
# shellcheck disable=SC2154 # tests/bench/run sets $work

cc -O2 -g -o "$work/compress" tests/bench/programs/compress.c -lz
cc -O2 -g -o "$work/calls" tests/bench/programs/calls.c
cc -O2 -g -o "$work/sparse" tests/bench/programs/sparse.c

following() {
    "$STEPCOUNT" --dataflow -o "$work/profile.json" "${command[@]}"
}

plain() {
    "$STEPCOUNT" "${command[@]}"
}

# LABEL ARG...
measure() {
    local millions
    command=("${@:2}")
    race following plain
    millions=$(($(instructions_in "$work/profile.json") / 1000000))
    row "$1" "$millions" "${seconds[following]}" \
        "$(awk "BEGIN { printf \"%.1f\", $millions / ${seconds[following]} }")" \
        "$(ratio "${seconds[following]}" "${seconds[plain]}")" \
        "$(own_peak "$STEPCOUNT" --dataflow "${command[@]}")"
}

echo "--dataflow: millions of instructions, seconds, millions a second, time over a plain run's, peak KiB"
measure "matrix product" --func matmul "$EXAMPLES/matmul" 250
measure "the same, with a model's latencies too" --model asic-45nm --func matmul "$EXAMPLES/matmul" 250
measure "zlib, 1 MB" --func kernel "$work/compress" 1000000
measure "600,000 calls" --func kernel "$work/calls" 600000
measure "ten times the calls, on the same data" --func kernel "$work/calls" 6000000
measure "8 bytes in each of 100,000 pages" --func kernel "$work/sparse" 100000

ranging() {
    "$STEPCOUNT" --ranges "${command[@]}"
}

# LABEL ARG...
compare_ranges() {
    command=("${@:2}")
    race ranging following
    row "$1" "${seconds[ranging]}" "$(ratio "${seconds[ranging]}" "${seconds[following]}")"
}

echo "--ranges: seconds, time over that of --dataflow"
compare_ranges "fixed-point filter" --func filter "$EXAMPLES/fixed_fir"
compare_ranges "matrix product" --func matmul "$EXAMPLES/matmul" 250
compare_ranges "zlib, 1 MB" --func kernel "$work/compress" 1000000
