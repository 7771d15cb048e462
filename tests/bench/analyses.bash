# --tlb, --sharing, --reuse and --stalls, each alone, against --cache.
# shellcheck disable=SC2154 # tests/bench/run sets $work

cc -O2 -g -pthread -o "$work/relay" tests/bench/programs/relay.c
for name in compress trees; do
    cc -O2 -g -o "$work/$name" "tests/bench/programs/$name.c" -Wl,--as-needed -lz
done
cc -O2 -g -pthread -o "$work/workers" tests/bench/programs/workers.c
cp "$EXAMPLES/matmul" "$work"

analyse() {
    "$STEPCOUNT" -o "$work/profile.json" "$1" "${arguments[@]}"
}
cache() { analyse --cache; }
tlb() { analyse --tlb; }
sharing() { analyse --sharing; }
reuse() { analyse --reuse; }
stalls() { analyse --stalls; }

# LABEL FUNCTION PROGRAM SIZE
against_cache() {
    local analysis cells=()
    arguments=(--func "$2" "$work/$3" "$4")
    race cache tlb sharing reuse stalls
    for analysis in tlb sharing reuse stalls; do
        cells+=("$(ratio "${seconds[$analysis]}" "${seconds[cache]}")")
    done
    row "$1" "${seconds[cache]}" "${cells[@]}"
}

echo "Seconds with --cache, then the times that of --tlb, --sharing, --reuse and --stalls (at most 2, 2, 5 and 2)"
against_cache "matrix product" matmul matmul 500
against_cache "zlib" kernel compress 4000000
against_cache "800,000 tree nodes" kernel trees 800000
against_cache "four threads with tables" kernel workers 10000000
against_cache "two threads, every line shared" kernel relay 40
