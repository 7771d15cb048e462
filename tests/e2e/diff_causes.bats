#!/usr/bin/env bats
# The causes that `diff` names for the pairs of diff/causes.c, with both compilers at two levels.

load helpers
load once

TURNS=32768
WORDS='chain|Mispredicted|prefetcher|TLB|locked|store forwarding|denormal|false sharing|that divide'

# The threads get a run of their own, as a critical path is that of one thread.
setup_file() {
    local compiler level name pairs=()
    for name in chain forward lock branch denormal tlb prefetch list gather divide hidden; do
        pairs+=(--func "${name}_*")
    done
    for compiler in gcc clang; do
        command -v "$compiler" >/dev/null || continue
        for level in -O0 -O2; do
            name=$compiler$level
            build "$name" "$compiler" $level -g -fno-tree-vectorize -fno-tree-slp-vectorize -pthread \
                "$([ $compiler = gcc ] && echo -fno-ipa-icf || echo -w)" diff/causes.c
            cd "$BIN" || return
            exits 0 stepcount --engine fast --all-analyses -o "$name.pairs.json" "${pairs[@]}" "./$name"
            exits 0 stepcount --engine fast --all-analyses -o "$name.threads.json" --func 'share_*' "./$name"
        done
    done
}

# FILE PAIR ARG...: leaves the diff where `expect` reads it, and its sentences in `said`.
compare() {
    exits 0 limited "$STEPCOUNT" diff --format json "$1" --func "$2_fast" --func "$2_slow" "${@:3}" &&
        mv out profile.json && query '.explanation[]' >said
}

# PAIR CAUSE WORDS [SENTENCE]...: that cause comes first, with a line, and no other is named.
names() {
    local file runs=pairs
    [ "$1" != share ] || runs=threads
    for file in "$BIN"/*."$runs".json; do
        echo "${file##*/}"
        compare "$file" "$1"
        expect '.causes[0] | [.name, .change > 0, (.detail | test("^causes.c:[0-9]+$"))]' "[\"$2\", true, true]"
        grep -oE "$WORDS" said | sort -u >words
        holds words "$3"
        has said 'may cost about' "${@:4}"
    done
}

@test "a dependence chain" {
    names chain 'dependence chain' chain
}

@test "mispredictions" {
    names branch mispredictions Mispredicted
}

@test "dependent misses that no prefetcher hides" {
    names prefetch 'cache misses' prefetcher '^Dependent misses, .* to 32,[67][0-9]{2}\b'
}

@test "a list's misses are dependent even if they fall on a node's value, and a gather's are not" {
    names list 'cache misses' prefetcher '^Dependent misses, .* to 32,[67][0-9]{2}\b'
    names gather 'cache misses' prefetcher
    lacks said Dependent
}

@test "divisions that form no chain" {
    names divide divisions 'that divide' 'from 0 to 32,768\.'
}

@test "a chain that a counter's hides on one side is no cause" {
    compare "$BIN/gcc-O2.pairs.json" hidden
    expect .causes '[]'
}

@test "the first touches of data that two functions of one run share are no cause" {
    trace --engine fast --cache --func 'order_*' "$BIN/gcc-O2"
    mv profile.json order.json
    compare order.json order
    expect .causes '[]' '.summary[] | select(.name == "ll_misses") | .new - .old >= 32000' true
}

@test "TLB misses" {
    names tlb 'TLB misses' TLB
}

@test "false sharing" {
    names share 'false sharing' 'false sharing'
}

@test "locked instructions" {
    names lock 'locked instructions' locked 'from 0 to 32,768\.'
    expect '.causes[0].detail' "\"causes.c:$(line_of diff/causes.c '"lock addq')\""
}

# The first load has no store before it.
@test "failed store forwarding" {
    names forward 'store forwarding' 'store forwarding' 'from 0 to 32,767\.'
}

@test "denormal operands" {
    names denormal denormals denormal 'from 0 to 32,768\.'
}

@test "the table of causes has their likely cycles, 15 for each locked instruction" {
    exits 0 limited "$STEPCOUNT" diff "$BIN/gcc-O2.pairs.json" --func lock_slow --func lock_fast --table causes
    has out "^ +locked instructions .* 491,520 +0 +-491,520"
}

@test "functions that patterns chose are compared with each other" {
    trace --engine fast --func 'branch_f*' "$BIN/gcc-O2"
    mv profile.json fast.json
    trace --engine fast --func 'branch_s*' "$BIN/gcc-O2"
    exits 0 limited "$STEPCOUNT" diff fast.json profile.json --table functions
    has out '^ +branch_fast -> branch_slow '
}

@test "misses are compared by line" {
    compare "$BIN/gcc-O2.pairs.json" gather
    expect '[.miss_lines[] | select(.name | test("causes.c")) | .detail] | length > 0' true
}

@test "where nothing explains a difference, diff says what was not looked at" {
    trace --engine fast --branch --func 'denormal_*' "$BIN/gcc-O2"
    mv profile.json plain.json
    compare plain.json denormal
    expect .causes '[]'
    has said '^Nothing that was recorded explains' '^Not looked at: .*--cache.*--stalls.* --all-analyses'
    lacks said --branch
}

# On Skylake a division of doubles takes 13 or 14 cycles, and a new one can start every 4.
@test "--cpu compares the cycles on a processor, and a gate can test them" {
    needs_tool llvm-mca
    compare "$BIN/gcc-O2.pairs.json" chain --cpu skylake
    expect ".summary[] | select(.name == \"cpu_cycles\") | [.old, .new] | map(. / $TURNS / 4 | round) |
        .[0] <= 5 and .[1] >= 13 and .[1] <= 14" true
    exits 1 limited "$STEPCOUNT" diff "$BIN/gcc-O2.pairs.json" --func chain_fast --func chain_slow \
        --cpu skylake --fail-if 'cpu_cycles>100%'
    exits 125 limited "$STEPCOUNT" diff "$BIN/gcc-O2.pairs.json" --func chain_fast --func chain_slow \
        --fail-if 'cpu_cycles>100%'
    one_message 'need --cpu'
}
