# Peak resident memory as the number of steps grows tenfold.
# shellcheck disable=SC2154 # tests/bench/run sets $work

declare -A own largest
for steps in 50000 500000; do
    command=("$STEPCOUNT" --engine step --func matmul --max-instructions "$steps" --kill
             -o "$work/memory.json" "$EXAMPLES/matmul" 48)

    # A parent is only told the peak of the largest process below it, which is stepcount's GDB. So
    # another GDB holds stepcount at its exit, while its own peak can still be read.
    quietly own gdb -batch -nx -iex 'set debuginfod enabled off' -ex 'catch syscall exit_group' \
        -ex run -ex 'info proc status' --args "${command[@]}"
    expect "stepcount's count" "$(instructions_in "$work/memory.json")" "$steps"
    own[$steps]=$(awk '$1 == "VmHWM:" { print $2 }' "$work/own.log")

    quietly largest killing env time --quiet -f %M -o "$work/peak" "${command[@]}"
    largest[$steps]=$(<"$work/peak")
done

echo "Peak resident memory in KiB, stepping matmul in 'matmul 48'"
row "" "50000 steps" "500000 steps" growth
row "stepcount" "${own[50000]}" "${own[500000]}" "$(ratio "${own[500000]}" "${own[50000]}")"
row "the largest process (GDB)" "${largest[50000]}" "${largest[500000]}" \
    "$(ratio "${largest[500000]}" "${largest[50000]}")"
