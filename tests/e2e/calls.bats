# The cost of each call, the call tree, the stack's peak and --skip-calls. See each_call.s.

load helpers

setup_file() {
    build each_call gcc each_call.s run_cases.c
    build inlined gcc -O1 -g inlined_costs.c
}

@test "each call's cost" {
    trace --func spin --calls 5 "$BIN/each_call"
    expect '.per_call.instructions | del(.histogram)' \
        '{min: 5, median: 14, max: 29, worst_call: 3, is_rounded: false}' \
        '.per_call.instructions.histogram | map([.value, .calls])' '[[5, 1], [8, 1], [14, 1], [29, 2]]' \
        '.per_call | [.calls, (.accesses, .flops | .min, .median, .max)]' '[5, 2, 5, 10, 1, 4, 9]'
    has err 'Instructions +5 +14 +17.0+ +29 +3$' '--skip-calls 2 --calls 1'
    exits 0 stepcount report profile.json --table histogram
    has out 'Instructions +29 +29 +2 +40.0% +#{30}'
    mv profile.json five.json

    trace --func spin --skip-calls 3 --calls 1 "$BIN/each_call"
    counts totals 'instructions=3*2+2 loads=2+1 bytes_read=3*8 branches=2 branches_taken=1 flops=2'
    expect '[.calls, .run.skip_calls, .per_call.instructions.worst_call, function("spin").calls]' '[1, 3, 4, 1]'
    exits 0 limited "$STEPCOUNT" merge -o profile.json profile.json five.json
    expect '.per_call | [.calls, (.instructions | .min, .median, .max)]' '[6, 5, 8, 29]' discrepancies '[]'
}

@test "a call that is cut short is not among them" {
    trace --func spin --max-instructions 20 "$BIN/each_call"
    expect '[.calls, (.per_call | .calls, .instructions.min, .instructions.max)]' '[3, 2, 5, 14]'
    has err 'leaves out 1 call that had not ended'
}

@test "the calls of an inlined function" {
    trace --func store "$BIN/inlined"
    expect '.per_call | [.calls, (.accesses | .min, .median, .max, .worst_call)]' '[6, 1, 3, 6, 6]'
    trace --func store --skip-calls 2 --calls 3 "$BIN/inlined"
    expect '[.calls, .totals.stores, function("store").calls, .per_call.accesses.worst_call]' '[3, 3 + 4 + 5, 3, 5]'
}

@test "skipped calls warm the models" {
    local misses='.totals | [.i1_misses, .d1_misses, .tlb_misses, .first_touches]'
    trace --func sweep --cache --tlb --reuse --branch --skip-calls 11 "$BIN/each_call"
    # By then only the loop's end is mispredicted, which lies beyond the predictor's history.
    expect "$misses" '[0, 0, 0, 0]' '[.calls, .totals.loads, .totals.branch_mispredicts]' '[1, 16 + 1, 1]'
    refuses 125 'leaves out all calls, of which there were 12' --func sweep --skip-calls 12 "$BIN/each_call"
    refuses 125 '--skip-calls needs --func' --skip-calls 1 "$BIN/each_call"
}

@test "the call tree, and callers and callees" {
    trace --func outer "$BIN/each_call"
    exits 0 stepcount report profile.json --format folded
    holds out 'outer 5' 'outer;spin 8' 'outer;middle 6' 'outer;middle;spin 22'
    exits 0 stepcount report profile.json --table call_tree,callers,callees
    has out '^ +28 +68.3% +6 +2 .*    middle$' '^ +22 +53.7% +22 +2 .*      spin$' \
        '^ +2 +22 +73.3% +spin +middle' '^ +2 +28 +68.3% +outer +middle'
    jq '.call_tree[1].parent = 1' profile.json >cyclic.json
    refuses 125 'call_tree\[1\].parent' report cyclic.json

    trace --func outer --func spin --self "$BIN/each_call"
    exits 0 stepcount report profile.json --format folded
    has out '^outer;spin 30$'
    refuses 125 'without --counts-only' --counts-only --format folded "$BIN/each_call"
}

@test "a deep recursion has a bounded tree, and the stack's peak" {
    trace --func deep "$BIN/each_call"
    expect .stack_peak_bytes '8 + 299 * 32 + 24 + 40' \
        '.stack_peak_calls | map([.function, .frames, .bytes])' '[["deep", 1, 8], ["descend", 300, 299 * 32 + 24 + 40]]' \
        '[(.call_tree | length), ([.call_tree[].calls] | add)]' '[128, 301]'
    exits 0 stepcount report profile.json --table stack
    has out '9,640 +9,632 +300 +descend'
    trace --func probe "$BIN/each_call"
    expect .stack_peak_bytes '40 * 256'
}
