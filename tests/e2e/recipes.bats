#!/usr/bin/env bats
# The commands of docs/recipes.md work, and print the lines that the page shows.

load helpers
load once

ROOT=$BATS_TEST_DIRNAME/../..

# read_recipe HEADING [PAGE]: writes the recipe's commands to the file `commands`, and its output to `shown`.
# An empty heading takes the whole page.
read_recipe() {
    awk -v heading="## $1" '
        /^## / { inside = $0 == heading || heading == "## " }
        /^```/ { fenced = !fenced; next }
        inside && fenced && /^\$ / { print substr($0, 3) >"commands"; next }
        inside && fenced && $0 != "..." { print >"shown" }' "$ROOT/docs/${2:-recipes.md}"
}

# run_recipe HEADING [PAGE]: runs the recipe's commands, and leaves their output in the file `out`.
run_recipe() {
    mkdir build
    ln -s "$STEPCOUNT" build/stepcount
    ln -s "$GDB" build/gdb
    ln -s "$ROOT/examples" examples
    # shellcheck disable=SC1090 # the page's opening commands
    source <(sed -n '/^## /q; s/^    //p' "$ROOT/docs/recipes.md")
    read_recipe "$@"
    limited bash -e commands &>out || fail "$(cat commands out)"
}

# Checks that the recipe printed every line that the page shows. Another compiler makes other code,
# so the test is then reported as skipped; call this last, after the checks that always hold.
output_matches_page() {
    local line compiler
    compiler="$(cc -dumpversion) on $(uname -m)"
    [ "$compiler" = "12 on x86_64" ] ||
        skip "the recipe works, but the page shows the output of GCC 12 on x86_64, and cc is $compiler"
    [ -s shown ] || fail "the recipe shows no output" || return
    while IFS= read -r line; do
        grep -qxF -- "$line" out || fail "not printed: $line" "$(cat out)" || return
    done <shown
}

@test "every recipe is tested" {
    diff <(sed -n 's/^## //p' "$ROOT/docs/recipes.md") \
        <(sed -n "s/^    run_recipe '\(.*\)'$/\1/p" "$BATS_TEST_FILENAME")
}

@test "a hardware estimate" {
    run_recipe 'Operations for a hardware estimate'
    has out 'mul +f32 +2,048' # 32 samples by 64 taps
    output_matches_page
}

@test "from C source to a chosen design" {
    run_recipe '' hardware.md
    has out '\* +[0-9]+ .* mul.f32=4 add.f32=4' # 2,048 of each in 640 cycles
    output_matches_page
}

@test "accesses per heap block" {
    run_recipe 'Accesses per heap block'
    [ "$(wc -l <blocks.csv)" = $((1 + 50 + 2)) ] # the heading, an entry for each key, the table and the keys
    output_matches_page
}

@test "hot fields" {
    run_recipe 'Hot fields'
    has out '20,000 .* position ' # read and written, for 1,000 particles in 10 steps
    output_matches_page
}

@test "misses and mispredictions" {
    run_recipe 'Cache misses and mispredicted branches'
    has out 'walks grid with stride (2,048|4,096)' # a row is 512 * 4 bytes; Clang takes two at a time
    output_matches_page
}

@test "two functions" {
    run_recipe 'Why one function is slower than another'
    has out 'D1 misses +16,38[0-9] +262,14[0-9] ' # 512 * 512 * 4 / 64 lines, against every load
    output_matches_page
}

@test "the worst call" {
    run_recipe 'The worst call, without the warm-up'
    has out 'counts the worst call alone'
    output_matches_page
}

@test "callers and the stack" {
    run_recipe 'Who called it, and how deep the stack went'
    [ "$(awk '{ sum += $NF } END { print sum }' tally.folded)" = "$(jq .totals.instructions tally.json)" ]
    output_matches_page
}

@test "constant time" {
    run_recipe 'Constant time'
    has out '^status 1$' 'All 3 calls ran the same'
    output_matches_page
}

@test "a phase" {
    run_recipe 'Work that is handed to other threads'
    has out 'Calls +2 .*FLOPs +16,384'
    output_matches_page
}

@test "a running process" {
    run_recipe 'A process that is already running'
    # Each of the 100 calls loads 256 bytes and its return address.
    has out 'Calls +100 +Loads +25,700 '
    output_matches_page
}

@test "a budget" {
    run_recipe 'An instruction budget in CI'
    has out '^over budget: status 1$'
    output_matches_page
}

@test "other formats" {
    run_recipe 'Handing results on'
    has tally.html find_or_add
    has callgrind.out.tally '^events: Ir '
    jq -e '.dhatFileVersion == 2' dhat.out.tally
}
