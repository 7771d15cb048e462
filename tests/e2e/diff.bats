#!/usr/bin/env bats
# `stepcount diff` and `stepcount merge`. Each loop of chains.s is 1 + 1,000 * 6 + 1 instructions.

load helpers
load once

LOOP=6002

# save NAME ARG...: the engines have tests of their own, and stepping these loops is slow.
save() {
    exits 0 limited "$STEPCOUNT" ${STEPCOUNT_GDB:+--gdb "$GDB"} -o "$1.json" "${@:2}"
}

setup_file() {
    build chains gcc -g diff/chains.s
    cd "$BIN" || return
    mkdir here there moved
    cp "$PROGRAMS/diff/walk.c" here
    cp "$PROGRAMS/diff/walk.c" there
    { printf '\n\n\n' && cat here/walk.c; } >moved/walk.c
    (cd here && gcc -g -o walk walk.c)
    (cd there && gcc -g -o renamed walk.c)
    (cd moved && gcc -g -fcf-protection=none -fstack-protector-all -o walk walk.c)
    save loops --func chain_add --func chain_imul --func four_adds --dataflow ./chains
    save main --func main ./chains
    save near --func walk --cache --branch here/walk 1
    save far --func walk --cache --branch there/renamed 64
    save random --func walk --branch moved/walk 1 random
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BIN"/*.json .
}

# compare ARG...: leaves the diff where `expect` reads it, and its sentences in `said`.
compare() {
    exits 0 limited "$STEPCOUNT" diff --format json "$@" && holds err && mv out profile.json &&
        query '.explanation[], .warnings[]' >said
}

rows() {
    echo "[.$1[] | [.name, .detail, .old, .new] | map(values)]"
}

total() {
    echo ".summary[] | select(.name == \"$1\") | [.old, .new]"
}

# fails REGEX ARG...
fails() {
    exits 125 limited "$STEPCOUNT" "${@:2}" && one_message "$1"
}

@test "a chain of imul against one of add, from their critical paths" {
    compare loops.json --func chain_add --func chain_imul
    expect "$(total instructions)" "[$LOOP, $LOOP]" "$(total critical_path)" '[4000, 4000]' \
        "$(rows operations)" '[["mul", "i64", 0, 4000], ["add", "i64", 4000, 0]]' .functions '[]'
    has said 'typical.* from 4,000 to 12,000 cycles .*: its instructions are slower' \
        '4,000 add in 4,000 cycles .* 4,000 imul in 12,000 cycles'
}

@test "a path that was timed by a model is taken as it was recorded" {
    save timed --func chain_add --func chain_imul --dataflow --model asic-45nm "$BIN/chains"
    compare timed.json --func chain_add --func chain_imul
    # The model adds in 1 cycle and multiplies in 3.
    expect "$(total critical_path_cycles)" '[4000, 12000]'
    has said 'latencies of asic-45nm'
    fails 'the same --model' diff timed.json timed.json --model cortex-m4 \
        --fail-if 'critical_path_cycles>0'
}

@test "a chain of imul is found beside a counter's, which has more instructions" {
    gcc -O1 -g -o rounds "$PROGRAMS/diff/rounds.c"
    save rounds -f sum -f power -f shift -f scale --dataflow ./rounds
    local chain
    chain="In power the slower ones form a chain: each imul .rounds.c:$(line_of diff/rounds.c 'x *= step')"
    compare rounds.json -f sum -f power
    has said '1,000 more mul i64 .* 3 cycles against 1' "$chain"
    compare rounds.json -f power -f sum
    has said "$chain"
    compare rounds.json -f shift -f scale
    has said '1,000 more mul i64'
    lacks said 'slower ones form'
}

@test "a longer chain among more instructions says nothing of overlap" {
    save twice --func chain_add --func second --dataflow "$BIN/chains"
    compare twice.json --func chain_add --func second
    # In second, the 1,000 additions to rax in four_adds follow the 4,000 in shared.
    has said 'chain of dependent instructions goes from 4,000 to 5,000 \(\+25.0%\)\.$'
}

@test "without --dataflow, a chain is only a possibility" {
    compare main.json --func four_adds --func chain_imul
    has said '4,000 more mul i64 and 4,000 fewer add i64, which take 3 cycles against 1' \
        'if they form a chain.*--dataflow'
}

@test "one accumulator against four" {
    compare loops.json --func chain_add --func four_adds
    # With four, the counter's chain is the longest: mov, 1,000 dec and jnz.
    expect .operations '[]' "$(total critical_path)" '[4000, 1002]'
    has said 'chain of dependent instructions goes from 4,000 to 1,002 .* more can overlap'
}

@test "equal counts, and other misses" {
    compare near.json far.json
    # 256 bytes lie in 4 lines, or in one each.
    expect .opcodes '[]' "$(rows objects) | map(select(.[1] == \"d1_misses\")[2:])[0]" '[4, 256]'
    has said '^Both run' 'D1 misses go from .* on bytes .*\(\+252\)'
}

@test "lines that have moved are still the same lines" {
    local test made
    test=$(line_of diff/walk.c 'if (bytes')
    made=$(line_of diff/walk.c aligned_alloc)
    compare near.json random.json
    expect '.mispredicts[0].name' "\"walk.c:$test -> walk.c:$((test + 3))\"" \
        "[.sites[].name | select(endswith(\":$made\"))]" '[]' '.left_out | has("misses")' true
    has said "^Mispredicted branches go from" "cycles, most of all at walk.c:$((test + 3))" \
        'Cache misses are left out: random.json was recorded without --cache'
}

@test "callees are included on both sides or on neither" {
    compare main.json --func four_adds --func owner
    expect .scope '"inclusive"' "$(total instructions)" "[$LOOP, $LOOP + 2]"
    compare main.json --func four_adds --func owner --self
    expect .scope '"self"' "$(total instructions)" "[$LOOP, 2]"
    compare main.json --func owner --func second
    expect .scope '"self"' "$(total instructions)" '[2, 3]' \
        "$(total inclusive_instructions)" "[2 + $LOOP, 3 + 2 * $LOOP]"
    has said 'shared ran both for second and for other code'
    fails 'callees cannot be included.*--self' diff main.json -f owner -f second --fail-if 'loads>9'
    exits 1 "$STEPCOUNT" diff main.json -f owner -f second --fail-if 'inclusive_instructions>50%'
}

@test "an estimate is the change in counts times the unit costs" {
    printf '%s\n' 'stepcount-model: 1' 'name: mine' 'add i64: energy_pj 1 assumed cycles 1 assumed' \
        'mul i64: energy_pj 7 assumed cycles 5 assumed' >mine.model
    compare main.json -f four_adds -f chain_imul --model mine.model
    expect "$(rows energy)" '[["mul", "i64", 0, 28000], ["add", "i64", 4000, 0]]'
    has said '5 cycles against 1 with the latencies of mine'
    exits 1 "$STEPCOUNT" diff main.json -f four_adds -f chain_imul --model mine.model \
        --fail-if 'energy>=24000'
    sed -i /^mul/d mine.model
    fails 'does not price mul i64' diff main.json -f four_adds -f chain_imul --model mine.model \
        --fail-if 'energy>0'
}

@test "a gate says which conditions hold" {
    local pair=(diff main.json -f four_adds -f chain_imul)
    exits 0 "$STEPCOUNT" "${pair[@]}" --fail-if 'instructions>0' --fail-if 'mul>4,000'
    holds err
    exits 1 "$STEPCOUNT" "${pair[@]}" --fail-if 'div>0' --fail-if ' MUL.i64 > 900 % '
    holds err "stepcount: limit 'MUL.i64 > 900 %' exceeded: mul.i64 went from 0 to 4,000"
    has out '^From four_adds to chain_imul, with callees$' '^  imul +0 +4,000 +4,000$'
}

@test "the report has each condition's verdict" {
    local format
    for format in text markdown html; do
        exits 1 "$STEPCOUNT" diff main.json -f four_adds -f chain_imul --table summary \
            --format $format --fail-if 'div>0' --fail-if 'mul>0'
        has out 'Passed .*div.*: div went from 0 to 0' 'FAILED .*mul.*: mul went from 0 to 4,000'
    done
}

@test "a long C++ name fits its sentence, and leaves room for the cache in the chart" {
    local side
    for side in near far; do
        jq '(.functions[] | select(.name == "walk").name) = "walk(\("parameter, " * 20)last)"
            | .functions += [{name: "other", instructions: (input_filename | length)}]' \
            $side.json >long-$side.json
    done
    jq '.totals.instructions *= 2 | .functions[0].instructions *= 2' long-far.json >more.json
    compare long-near.json more.json --plot charts
    has said 'biggest change in walk\(\.\.\.\) '
    has charts/diff.dat '^"walk\(\.\.\.\) D1 misses"'
}

@test "the two functions that are compared are not named as the cause of their difference" {
    jq '.functions += [{name: "other", instructions: 1}]' near.json >walk.json
    jq '(.functions[] | select(.name == "walk")) |= (.name = "stroll" | .instructions *= 2)
        | .run.functions = ["stroll"] | .totals.instructions *= 2
        | .functions += [{name: "other", instructions: 2}]' far.json >stroll.json
    "$STEPCOUNT" diff walk.json stroll.json --format json >pair.json
    jq -e '.functions[0].name == "walk -> stroll"' pair.json
    jq -e '.explanation | (.[0] | startswith("Instructions go")) and all(contains("->") | not)' pair.json
}

@test "what cannot be compared says why" {
    jq '.complete = false | .incomplete_reason = "cut"' near.json >cut.json
    jq '.caches.d1.ways = 1 | .arch = "aarch64"' near.json >other.json
    fails 'incomplete run .*cut.json: cut' diff near.json cut.json --fail-if 'loads>1%'
    fails 'caches differ, --d1' diff near.json other.json --fail-if 'd1_misses>1%'
    fails 'random.json was recorded without --cache' diff near.json random.json --table misses
    fails 'quote it' diff near.json far.json --fail-if instructions
    fails "no function 'wlak' .*near.json; it has 'walk'" diff near.json far.json -f wlak
    fails 'two things' diff near.json -f walk
    fails 'cannot read gone.json' diff near.json gone.json
    fails 'it is also a profile' diff near.json far.json --report far.json
    compare near.json other.json
    has said 'other.json for aarch64'
    exits 0 "$STEPCOUNT" diff - cut.json <near.json
    has out '^INCOMPLETE RUN: cut.json: cut'
}

# NAME CALLS ARG...: the program never ends by itself.
save_calls() {
    exits 137 limited "$STEPCOUNT" ${STEPCOUNT_GDB:+--gdb "$GDB"} -o "$1.json" --func sum --calls "$2" \
        --kill "${@:3}"
}

@test "runs that stopped at --calls are judged against as many calls, and so are their sums" {
    build forever gcc -g diff/forever.c
    save_calls one 1 "$BIN/forever"
    save_calls two 2 "$BIN/forever"
    save_calls longer 1 "$BIN/forever" twice
    local gate=(--fail-if 'instructions>2%')
    exits 0 "$STEPCOUNT" diff one.json one.json "${gate[@]}"
    exits 1 "$STEPCOUNT" diff one.json longer.json "${gate[@]}"
    exits 1 "$STEPCOUNT" diff one.json longer.json --func sum "${gate[@]}"
    fails 'as many calls, but one.json has 1 call and two.json has 2' diff one.json two.json "${gate[@]}"

    jq '.complete = true | .incomplete_reason = null' one.json >whole.json
    exits 0 "$STEPCOUNT" diff whole.json one.json "${gate[@]}"
    fails 'as many calls' diff two.json whole.json "${gate[@]}"
    jq '.incomplete_reason = "stopped at --max-instructions 9"' one.json >cut.json
    fails 'cannot be judged .*--max-instructions' diff one.json cut.json "${gate[@]}"

    exits 0 "$STEPCOUNT" merge one.json one.json -o sum.json
    exits 0 "$STEPCOUNT" diff sum.json two.json "${gate[@]}"
    fails 'as many calls' diff sum.json one.json "${gate[@]}"
    exits 0 "$STEPCOUNT" merge sum.json whole.json one.json -o four.json
    exits 0 "$STEPCOUNT" diff four.json four.json "${gate[@]}"
    exits 0 "$STEPCOUNT" merge one.json cut.json -o mixed.json
    fails 'cannot be judged .*cut.json: stopped at --max' diff sum.json mixed.json "${gate[@]}"
    # This sum gives only the reason of its first run.
    jq '.incomplete_reason = "one.json: stopped at --calls 1"' mixed.json >unsure.json
    fails 'merge them again' diff sum.json unsure.json "${gate[@]}"
    exits 0 "$STEPCOUNT" merge sum.json unsure.json -o unsure.json
    fails 'cannot be judged' diff four.json unsure.json "${gate[@]}"
}

@test "CSV, Markdown and the chart" {
    exits 0 "$STEPCOUNT" diff main.json -f four_adds -f chain_imul --table Operations --format csv
    holds out name,detail,old,new,change,percent mul,i64,0,4000,4000, add,i64,4000,0,-4000,-100.0000
    exits 0 "$STEPCOUNT" diff main.json -f four_adds -f chain_imul --format markdown --plot charts
    has out '^\| .imul. \| 0 \| +4,000 \|' 'Both run 6,002'
    has charts/diff.svg '>mul i64<' '>4,000 to 0 \(-100%\)<'
    [ "$(head -c 4 charts/diff.pdf)" = %PDF ]
}

@test "a program that was built and run elsewhere, under another name, sums into the same rows" {
    exits 0 "$STEPCOUNT" merge near.json - -o profile.json <far.json
    holds err
    holds out
    local shape='[.functions, .instructions, .modules, .files, .sites] | map(length)'
    expect discrepancies '[]' .calls 2 "$shape" "$(jq -c "$shape" near.json)" \
        .totals.instructions "$(jq -s 'map(.totals.instructions) | add' near.json far.json)"
}

@test "a sum names the runs that are unlike the first" {
    exits 0 "$STEPCOUNT" merge near.json random.json main.json
    has err 'builds differ: random.json' 'regions differ: main.json counted main, but near.json' \
        'random.json has no cache misses, unlike near.json; likewise for 1 more'
    has out '^  Calls +3 ' 'Note: The builds differ'
    has out 'The sum of 3 processes'
    exits 0 "$STEPCOUNT" merge near.json main.json
    has err 'programs differ: main.json ran chains, but near.json ran walk'
    jq '.arch = "aarch64"' near.json >arm.json
    fails 'near.json is for x86-64 and arm.json for aarch64' merge near.json arm.json -o sum.json
    head -c 100 near.json >short.json
    fails short.json merge near.json short.json -o sum.json
    fails 'merge takes profiles' merge -o sum.json
    [ ! -e sum.json ]
}

@test "the sum may replace an input, unless that would lose a part of it" {
    cp near.json profile.json
    exits 125 "$STEPCOUNT" merge profile.json random.json -o profile.json
    has err 'would lose its cache misses'
    cmp near.json profile.json
    exits 0 "$STEPCOUNT" merge profile.json far.json -o profile.json
    has err 'was also an input'
    expect .calls 2
}

@test "many runs" {
    for i in {1..40}; do
        cp near.json "run$i.json"
    done
    exits 0 "$STEPCOUNT" merge run*.json --allocation-rows 3 -o -
    mv out profile.json
    expect .calls 40 '.allocations | length' 3 .heap.blocks 40 .heap.loads '40 * 256' \
        '[.threads[].number]' '[range(1; 41)]'
}
