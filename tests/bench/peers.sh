# The commands that the benchmarks race. Each runs the array `program` behind the array `pinned`.
# stepcount gets the array `options`, and Callgrind counts the function `kernel`, or else everything.
# shellcheck shell=bash disable=SC2154 # the benchmarks and tests/bench/run set those, and $work

fast() {
    "${pinned[@]}" "$STEPCOUNT" --engine fast "${options[@]}" "${program[@]}"
}

callgrind() {
    "${pinned[@]}" valgrind --tool=callgrind ${kernel:+"--toggle-collect=$kernel"} --dump-instr=yes \
        --callgrind-out-file="$work/callgrind.out" "${program[@]}"
}

simulating() {
    "${pinned[@]}" valgrind --tool=callgrind ${kernel:+"--toggle-collect=$kernel"} --dump-instr=yes \
        --cache-sim=yes --branch-sim=yes --I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64 \
        --callgrind-out-file="$work/callgrind.out" "${program[@]}"
}

dhat() {
    "${pinned[@]}" valgrind --tool=dhat --dhat-out-file="$work/dhat.out" "${program[@]}"
}

native() {
    "${pinned[@]}" "${program[@]}"
}

comparison_heading() {
    echo "Seconds, and the peer's over ours: on all cores, then on one"
    row "" stepcount peer speed stepcount peer speed
}

# LABEL PEER
compare() {
    local cells=() pin
    for pin in "" "taskset -c $(($(nproc) - 1))"; do
        read -ra pinned <<<"$pin"
        race fast "$2"
        cells+=("${seconds[fast]}" "${seconds[$2]}" "$(ratio "${seconds[$2]}" "${seconds[fast]}")")
    done
    expect "the number of lines of ${program[0]}'s output that the traced run lacks" \
        "$(native | grep -cvxFf "$work/fast.log")" 0
    row "$1" "${cells[@]}"
}
