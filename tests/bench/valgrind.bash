# The fast engine against Callgrind and DHAT, and against no tool at all.
# shellcheck disable=SC2154 # tests/bench/run sets $work

# shellcheck source=peers.sh
source tests/bench/peers.sh

for source in tests/bench/programs/*.c; do
    cc -O2 -g -o "$work/$(basename "$source" .c)" "$source" -Wl,--as-needed -lz -lsqlite3
done
cp "$EXAMPLES/matmul" "$work"

# LABEL PEER FUNCTION PROGRAM SIZE [OPTION]... An empty function is the whole program.
compare_kernel() {
    kernel=$3 program=("$work/$4" "$5") options=(${3:+--func "$3"} "${@:6}")
    compare "$1" "$2"
}

# LABEL FUNCTION PROGRAM SIZE
scale() {
    local cells=() size
    pinned=() options=(--func "$2")
    for size in "$4" $((10 * $4)); do
        program=("$work/$3" "$size")
        race fast
        cells+=("${seconds[fast]}" "$(own_peak "$STEPCOUNT" "${options[@]}" "${program[@]}")")
    done
    row "$1" "${cells[@]}"
}

comparison_heading
compare_kernel "matrix product, --counts-only; Callgrind" callgrind matmul matmul 500 --counts-only
compare_kernel "zlib, --counts-only; Callgrind" callgrind kernel compress 4000000 --counts-only
compare_kernel "6 million calls, --counts-only; Callgrind" callgrind kernel calls 6000000 --counts-only
compare_kernel "matrix product, --cache --branch; Callgrind" simulating matmul matmul 500 --cache --branch
compare_kernel "zlib, --cache --branch; Callgrind" simulating kernel compress 4000000 --cache --branch
compare_kernel "matrix product; DHAT" dhat matmul matmul 500
compare_kernel "800,000 tree nodes; DHAT" dhat kernel trees 800000
compare_kernel "zlib, the whole program; DHAT" dhat "" compress 4000000
compare_kernel "one SQLite query; Callgrind" callgrind kernel query 1
compare_kernel "a tiny region; no tool" native kernel idle 1200000000

echo
echo "Seconds and stepcount's peak resident KiB, then the same for ten times the work"
scale "tree nodes, from 800,000" kernel trees 800000
scale "calls, from 600,000" kernel calls 600000
