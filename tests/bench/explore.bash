# The time that --explore takes on graphs of about a million operations.
# shellcheck disable=SC2154 # tests/bench/run sets $work

exploring() {
    "$STEPCOUNT" report "$work/graph.json" --model asic-45nm --explore --clock 1G --rate 10k \
        --format json --report "$work/designs.json"
}

# This reads the graph too, and schedules it once.
estimating() {
    "$STEPCOUNT" report "$work/graph.json" --model asic-45nm --table estimate
}

# LABEL FUNCTION SIZE: for the example that has that function's name.
measure() {
    quietly record "$STEPCOUNT" --func "$2" --dataflow -o "$work/graph.json" "$EXAMPLES/$2" "$3"
    race exploring estimating
    expect "the graph's scale" "$(jq '.estimate.schedule.scale == 1' "$work/designs.json")" true
    row "$1" "$(jq '[.dataflow.data[].count] | add' "$work/graph.json")" \
        "$(jq '.estimate.designs | length' "$work/designs.json")" "${seconds[exploring]}" \
        "$(ratio "${seconds[exploring]}" "${seconds[estimating]}")"
}

echo "--explore: operations, designs, seconds, time over that of an estimate alone"
measure "80 x 80 matrix product" matmul 80
measure "FIR filter, 8,000 samples" fir 8000
measure "FFT of 16,384 points" fft 16384
