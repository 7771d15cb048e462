# Peak resident memory as the number of steps grows tenfold.
# shellcheck disable=SC2154 # tests/bench/run sets $work

declare -A own largest
for steps in 50000 500000; do
    command=("$STEPCOUNT" --engine step --func matmul --max-instructions "$steps" --kill
             -o "$work/memory.json" "$EXAMPLES/matmul" 48)

    own[$steps]=$(own_peak "${command[@]}")
    expect "stepcount's count" "$(instructions_in "$work/memory.json")" "$steps"

    quietly largest killing env time --quiet -f %M -o "$work/peak" "${command[@]}"
    largest[$steps]=$(<"$work/peak")
done

echo "Peak resident memory in KiB, stepping matmul in 'matmul 48'"
row "" "50000 steps" "500000 steps" growth
row "stepcount" "${own[50000]}" "${own[500000]}" "$(ratio "${own[500000]}" "${own[50000]}")"
row "the largest process (GDB)" "${largest[50000]}" "${largest[500000]}" \
    "$(ratio "${largest[500000]}" "${largest[50000]}")"
