# How the time grows with the number of threads that are alive at once.
# shellcheck disable=SC2154 # tests/bench/run sets $work

cc -O2 -g -pthread -o "$work/threads" tests/bench/programs/threads.c

traced() {
    "$STEPCOUNT" -o "$work/profile.json" --func kernel "$work/threads" "$count"
}

# GDB is told of each thread's start and end, but stops none of them.
debugged() {
    gdb -batch -nx -iex 'set debuginfod enabled off' -iex 'set sysroot /dev/null' \
        -ex 'set non-stop on' -ex run --args "$work/threads" "$count"
}

echo "Live threads: seconds, milliseconds for each thread, seconds under GDB alone"
for count in 50 500 2000; do
    race traced debugged
    expect "the number of calls" "$(jq .calls "$work/profile.json")" "$count"
    row "$count threads" "${seconds[traced]}" \
        "$(awk "BEGIN { printf \"%.1f\", 1000 * ${seconds[traced]} / $count }")" \
        "${seconds[debugged]}"
done
