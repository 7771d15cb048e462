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

@test "an inlined call begins at its first instruction, though only its store shows the call" {
    local compiler
    for compiler in 'gcc -O0' 'clang -O2'; do
        # shellcheck disable=SC2086 # the compiler comes with its option
        build inlined_alike $compiler -g inlined_alike.c
        trace --func scale --constant-time "$BIN/inlined_alike"
        expect '.per_call | [.calls, .accesses.min, .accesses.max]' '[9, 3, 3]'
    done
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
    has out '^ +28 +68.3% +6 +2 .*[0-9]   middle$' '^ +22 +53.7% +22 +2 .*[0-9]    spin$' \
        '^ +2 +22 +73.3% +spin +middle' '^ +2 +28 +68.3% +outer +middle'
    jq '.call_tree[1].parent = 1' profile.json >cyclic.json
    refuses 125 'call_tree\[1\].parent' report cyclic.json

    trace --func outer --func spin --self "$BIN/each_call"
    exits 0 stepcount report profile.json --format folded
    has out '^outer;spin 30$'
    refuses 125 'without --counts-only' --counts-only --format folded "$BIN/each_call"
}

@test "a saved profile is narrowed to one function" {
    trace --func middle "$BIN/each_call"
    local direct
    direct=$(query '[totals, .calls]')
    trace --func outer --branch "$BIN/each_call"
    mv profile.json outer.json
    stepcount report outer.json --func middle --format json >profile.json
    # `outer` calls `spin` too, so its instructions cannot be told apart.
    expect '[totals, .calls]' "$direct" 'self_costs | nonzero' '{middle: 6, "(shared callees)": 22}'
    exits 0 limited "$STEPCOUNT" diff profile.json profile.json --fail-if 'instructions>0'
    exits 125 limited "$STEPCOUNT" diff profile.json profile.json --fail-if 'opcode.addsd>0'
    has err 'shared callees.* are unknown'
    exits 125 limited "$STEPCOUNT" diff profile.json profile.json --fail-if 'div>0'
    has err 'shared callees.* are unknown'
    exits 125 limited "$STEPCOUNT" diff profile.json profile.json --fail-if 'heap_peak_bytes>0'
    has err 'was narrowed'
    exits 0 stepcount report outer.json --func middle --format folded
    holds out 'middle 6' 'middle;spin 22'
    exits 0 stepcount report outer.json --func middle --table findings,summary
    has out 'in \(shared callees\) .*--table call_tree' 'operations of \(shared callees\) are unknown'
    lacks out unclassified
    exits 0 stepcount report outer.json --func spin --table callers,opcodes,lines
    has out '2 +22 +73.3% +spin +middle' '1 +8 +26.7% +spin +outer' 'addsd +8 '
    lacks out '^ +call '
    local format
    for format in text html callgrind csv; do
        exits 0 stepcount report outer.json --func middle --table all --annotate --format "$format"
    done
    refuses 125 'recorded for a whole run' report outer.json --func middle --table memory
    refuses 125 "no function 'nothing' .* 'spin'" report outer.json --func nothing
}

@test "operand forms, gates and sizing" {
    
    trace --func spin "$BIN/each_call"
    exits 0 stepcount report profile.json --table forms,mix
    # Five calls of spin(4, 1, 9, 2, 9), and those of `outer`, make 33 turns in 8 calls.
    has out 'addsd xmm, m64 +33 ' 'lea r64, m +8 ' 'dec r32 +33 ' '286.96 +356.52 +0.00 +115 +\(all\)'
    exits 0 stepcount report profile.json --model cortex-m4 --clock 1MHz --rate 1 --table sizing
    has out 'Instructions, worst call +29'

    trace --func descend "$BIN/each_call"
    mv profile.json deep.json
    trace --func spin "$BIN/each_call"
    local gate
    for gate in 'stack_peak_bytes>9631' 'worst_call_instructions>1000' 'opcode.sub>299'; do
        exits 1 limited "$STEPCOUNT" diff profile.json deep.json --fail-if "$gate"
    done
    exits 0 limited "$STEPCOUNT" diff profile.json deep.json --fail-if 'stack_peak_bytes>9632' \
        --fail-if 'opcode.sub>300' --fail-if 'heap_peak_bytes>0' --fail-if 'opcode.subb>0'
    has err "'opcode.subb>0': neither run has that opcode"
    # A call that exits the program does not end.
    jq '.calls += 1' profile.json >unended.json
    exits 125 limited "$STEPCOUNT" diff profile.json unended.json --fail-if 'worst_call_flops>0'
    has err 'may have been the worst'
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
