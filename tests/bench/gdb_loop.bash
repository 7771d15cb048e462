# The step engine against what it replaces: a GDB script that shows each instruction and steps.
# shellcheck disable=SC2154 # tests/bench/run sets $work

steps=50000

# The same instructions as stepcount's: from the function's first, with symbols already bound.
cat >"$work/loop.gdb" <<END
set environment LD_BIND_NOW=1
run
display/i \$pc
set \$steps = 0
while \$steps++ < $steps
    si
end
kill
END

plain_loop() {
    gdb -batch -nx -iex 'set debuginfod enabled off' -ex "tbreak *$kernel" -x "$work/loop.gdb" \
        --args "${program[@]}"
}

# NAME [OPTION]...
trace() {
    killing "$STEPCOUNT" --engine step --func "$kernel" --max-instructions "$steps" --kill \
        -o "$work/$1.json" "${@:2}" "${program[@]}"
}

full() {
    trace full
}

counts_only() {
    trace counts_only --counts-only
}

# FUNCTION EXAMPLE SIZE
compare() {
    kernel=$1 program=("$EXAMPLES/$2" "$3")
    race plain_loop full counts_only
    expect "the loop's count" "$(grep -c '^=> ' "$work/plain_loop.log")" "$steps"
    expect "stepcount's count" "$(instructions_in "$work/full.json")" "$steps"
    expect "the count with --counts-only" "$(instructions_in "$work/counts_only.json")" "$steps"

    echo "The first $steps instructions of $kernel in '$2 $3'"
    row "" seconds speed
    speed_row "GDB: display/i \$pc, and si in a loop" plain_loop plain_loop
    speed_row "stepcount --engine step" full plain_loop
    speed_row "stepcount --engine step --counts-only" counts_only plain_loop
}

compare matmul matmul 48
echo
compare tally hash_table 1000
