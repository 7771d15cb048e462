#!/usr/bin/env bats
# --tlb, --sharing and --reuse, against arithmetic.

load helpers
load once

setup_file() {
    build strided gcc -O1 -g access_models.c
    build sharing gcc -O2 -g -pthread sharing.c
}

@test "pages that fit in the TLB miss once, and more miss in every round" {
    trace --tlb --fields --func 'pages*' "$BIN/strided" 1000 4096
    local line
    line=$(line_of access_models.c 'first of a page')
    # The 8 pages on the stack are new to the TLB, but for the one that the caller's frame may share.
    expect .tlb '{entries: 2048, ways: 16, page_size: 4096}' \
        '[object("fitting", "exceeding").tlb_misses]' '[1000, 3 * 4096]' \
        'object("local").tlb_misses | . == 7 or . == 8' true \
        '[.fields[] | select(.type == "struct page") | .tlb_misses]' \
        '[1000 + 3 * 4096 + object("local").tlb_misses, 0, 0]' \
        "[.instructions[] | select(.line == $line).tlb_misses] | add" \
        '1000 + 3 * 4096 + object("local").tlb_misses' \
        '[function("pages", "pages_on_stack").inclusive.tlb_misses] | add' .totals.tlb_misses \
        '[.objects[].tlb_misses] | add' .totals.tlb_misses
    exits 0 stepcount report profile.json --table tlb,tlb_lines,tlb_objects,tlb_fields
    has out '2,048 +16 +4,096 +8,388,608' "13,29[56] .* access_models.c:$line " \
        '12,288 .* exceeding' '13,29[56] .* struct page +first'
}

@test "the TLB's geometry and page size can be chosen" {
    trace --dtlb 8,8 --page-size 64K --func pages "$BIN/strided" 64 256
    # A page now holds 16 structs.
    expect '[object("fitting", "exceeding").tlb_misses]' '[64 / 16, 3 * 256 / 16]'
    refuses 125 'must be a power of two' --dtlb 3072,16 "$BIN/strided"
    refuses 125 'takes ENTRIES,WAYS' --dtlb 64 "$BIN/strided"
    refuses 125 'takes a size such as 4K' --page-size 3000 "$BIN/strided"
}

# The transfers in tests/programs/sharing.c, where N is 1000, FEW is 10 and LINES is 100.
expect_transfers() {
    expect '[.objects[] | select(.area != "stack" and .false_sharing + .true_sharing > 0)
            | {(.name // "pairs"): [.false_sharing, .true_sharing]}] | add' \
        '{adjacent: [2 * 1000, 0], same: [0, 2 * 1000], polled: [2 * 10, 0], late: [2 * 1000, 0],
          pairs: [8 * 100, 0]}' \
        '.totals | [.false_sharing, .true_sharing]' '[4 * 1000 + 2 * 10 + 8 * 100, 2 * 1000]'
}

@test "sharing is true or false, and only between threads that nothing puts in order" {
    trace --sharing --func 'count_*' "$BIN/sharing"
    expect_transfers
    expect 'function("count_up") | [.false_sharing, .true_sharing, (.inclusive | has("true_sharing"))]' \
        '[4 * 1000, 2 * 1000, false]'
    local line
    line=$(line_of sharing.c 'the update')
    exits 0 stepcount report profile.json --top 0 --table sharing,sharing_lines,sharing_objects
    has out "1,000 +0 .* adjacent +head +update +sharing.c:$line" \
        "1,000 +0 .* adjacent +tail +update +sharing.c:$line" '10 +0 .* polled +head +load' \
        '10 +0 .* polled +tail +store' '400 +0 .* pairs +tail +store' "4,000 +2,000 .* sharing.c:$line"
}

@test "data that is handed over moves once for each time, however often it is accessed" {
    local compiler
    for compiler in 'gcc -O0' 'clang -O2'; do
        # shellcheck disable=SC2086 # the compiler comes with its option
        build handing_over $compiler -g -pthread handing_over.c
        trace --sharing --func 'count_*' "$BIN/handing_over"
        # In each of 4 rounds, a line goes to the second thread and back.
        expect '[object("buffer", "scratch", "message", "state") | .false_sharing, .true_sharing]' \
            '[0, 4 * 2 * 100, 0, 4 * 2 * 100, 0, 4 * 2, 0, 4 * 2]' \
            '[object("racing", "guarded", "total") | .false_sharing, .true_sharing]' \
            '[0, 2 * 1000, 0, 2 * 1000, 0, 2 * 1000]' \
            '[object("own", "by_task") | .false_sharing + .true_sharing, .false_sharing > 7900]' \
            '[4 * 2 * 1000, true, 4 * 2 * 1000, true]'
    done
}

@test "each OpenMP loop hands data over anew, and yielding hands nothing over" {
    # The static C library never has source lines.
    build parallel_rounds gcc -O1 -g -static -fopenmp parallel_rounds.c
    OMP_WAIT_POLICY=passive trace --sharing --func 'count_*' "$BIN/parallel_rounds"
    # In each of 10 rounds, 16 lines go to the reader and back. Each of the 128 stores to `dealt`
    # takes its line from the other thread.
    expect 'object("mirrored") | [.false_sharing, .true_sharing]' '[0, 10 * 16 * 2]' \
        'object("dealt") | [.false_sharing + .true_sharing >= 10 * 128, .true_sharing <= 10 * 16 * 2]' \
        '[true, true]' \
        'object("head") | [.false_sharing, .true_sharing]' '[0, 2 * 1000]'
    exits 0 stepcount report profile.json --table per_call,findings
    has out 'leaves out the work of other threads'
    lacks out 'The worst call takes'
    trace --sharing --func lock_often --table findings "$BIN/parallel_rounds"
    has err 'by true sharing'
    lacks err 'by false sharing'
}

@test "with too many lines to follow, the hot ones are kept, and a note says so" {
    trace --sharing --func count_among_many "$BIN/sharing" many
    expect '.totals | [.false_sharing, .true_sharing]' '[2 * 1000, 0]' \
        '.notes | map(select(test("may be too low"))) | length' 1
}

@test "transfers are counted by field, and merge" {
    trace --sharing --tlb --reuse --fields --func 'count_*' "$BIN/sharing"
    expect_transfers
    local by_field='[.fields[] | select(.type == "struct pair") | [.field, .false_sharing, .true_sharing]]'
    expect "$by_field" '[["head", 2 * 1000 + 10 + 400, 2 * 1000], ["tail", 2 * 1000 + 10 + 400, 0]]'
    mv profile.json one.json
    exits 0 limited "$STEPCOUNT" merge -o profile.json one.json one.json
    local sums='[.totals.tlb_misses, ([.sharing.accesses[].false_sharing] | add), .reuse.distances[].count]'
    expect "$by_field" '[["head", 2 * 2410, 2 * 2000], ["tail", 2 * 2410, 0]]' \
        "$sums" "$(jq -c "$sums | map(2 * .)" one.json)"
}

@test "a loop over N lines has reuse distance N - 1" {
    trace --reuse --fields --func cycles "$BIN/strided" 1 1
    local classes='[.first_touches, .reuses_4k_to_32k, .reuses_32k_to_1m, .reuses_past_1m]'
    # The first of three rounds touches each line. After each loop, the return address has a distance
    # of all its lines, and the next call's, like each store of the loop, has 0.
    expect '[.reuse.distances[] | [.longest, .count]][1:]' \
        '[[100, 2 * 100 + 1], [1000, 2 * 1000 + 1], [20000, 2 * 20000 + 1]]' \
        "object(\"small\") | $classes" '[100, 2 * 100, 0, 0]' \
        "object(\"medium\") | $classes" '[1000, 0, 2 * 1000, 0]' \
        "object(\"large\") | $classes" '[20000, 0, 0, 2 * 20000]' \
        "[.fields[] | select(.type == \"struct line\") | $classes]" \
        '[[21100, 200, 2000, 40000], [0, 0, 0, 0], [0, 0, 0, 0]]' \
        "function(\"cycles\").inclusive | $classes" ".totals | $classes"
    exits 0 stepcount report profile.json --table reuse_lines
    has out "200 +2,000 +40,000 +21,100 .* access_models.c:$(line_of access_models.c 'first of a line')"
}

@test "the curve of misses equals fully associative caches" {
    local lines
    for lines in 4 96 1024; do
        trace --reuse --d1 "$((64 * lines)),$lines,64" --func sort "$BIN/strided" 1 1
        expect ".totals.first_touches + ([.reuse.distances[] | select(.distance >= $lines).count] | add)" \
            .totals.d1_misses
    done
    exits 0 stepcount report profile.json --table miss_curve --format csv
    has out "^65536,1024,$(query .totals.d1_misses),"
    trace --reuse-line 8 --d1 4K,512,8 --func sort "$BIN/strided" 1 1
    expect '.totals | .first_touches + .reuses_4k_to_32k + .reuses_32k_to_1m + .reuses_past_1m' \
        .totals.d1_misses
    refuses 125 'a line must be a power of two' --reuse-line 48 "$BIN/strided"
}
