#!/usr/bin/env bats
# Where a region starts and ends, and how its cost is shared among functions. See control.s.

load helpers

setup_file() {
    build control gcc control.s run_cases.c
    build whole gcc -nostdlib -static whole.s
}

@test "a counted loop" {
    trace --func counted_loop "$BIN/control"
    counts totals 'instructions=2+3*10+1 loads=1 bytes_read=8 branches=10 branches_taken=9' \
        opcodes 'mov=1 xor=1 add=10 dec=10 jne=10 ret=1' \
        classes 'move=2 integer=2*10 branch=10 return=1' \
        operations 'add.i64=10 sub.i32=10'
    expect '[.format, .version, .complete, .arch, .calls]' \
        '["stepcount-profile", 1, true, "x86-64", 1]'
}

@test "a branch to the function's first instruction is no new call" {
    trace --func countdown "$BIN/control"
    counts totals 'instructions=2*(5+3+2)+3 loads=3 bytes_read=3*8
                   branches=5+3+2 branches_taken=4+2+1' \
        entries 'countdown=3'
    expect .calls 3
}

@test "functions of one and two bytes, side by side" {
    trace --func lone_return --func after_lone_return "$BIN/control"
    counts self_costs 'lone_return=1 after_lone_return=2'
    expect .calls 2
}

@test "loop and jrcxz are conditional branches" {
    trace --func loop_instruction "$BIN/control"
    counts totals 'instructions=1+2*4+2 loads=1 bytes_read=8 branches=2*4+1 branches_taken=3+1' \
        operations ''
}

@test "a branch to the next instruction is taken if its condition holds" {
    trace --func branch_to_next "$BIN/control"
    counts totals 'instructions=4 loads=1 bytes_read=8 branches=2 branches_taken=1'
}

@test "a long run without a branch" {
    trace --func straight_line "$BIN/control"
    counts opcodes 'inc=200 ret=1'
}

@test "recursion is one call, and counts once in the inclusive cost" {
    trace --func fibonacci "$BIN/control"
    # fibonacci(6) has 13 leaves of 3 instructions and 12 inner calls of 9.
    counts totals 'instructions=13*3+12*9 loads=25+12 bytes_read=8*(25+12)
                   stores=12*3 bytes_written=8*12*3 branches=25 branches_taken=13' \
        entries 'fibonacci=25'
    expect .calls 1 'function("fibonacci").inclusive | cost' totals
}

@test "mutual recursion counts once in each inclusive cost" {
    trace --func call_ping "$BIN/control"
    counts self_costs 'call_ping=3 ping=3*4+3 pong=3*2' \
        inclusive_costs 'call_ping=3+15+6 ping=15+6 pong=15+6-4' \
        entries 'call_ping=1 ping=4 pong=3'
}

@test "direct and indirect tail calls are inside the region" {
    trace --func tail_first "$BIN/control"
    counts self_costs 'tail_first=2 tail_second=2 tail_third=3' \
        inclusive_costs 'tail_first=2+2+3 tail_second=2+3 tail_third=3'
}

@test "a region may begin with a tail call" {
    trace --func tail_second "$BIN/control"
    counts self_costs 'tail_second=2 tail_third=3'
}

@test "an indirect jump that pops the frame ends the region" {
    trace --func return_by_jump "$BIN/control"
    counts opcodes 'pop=1 jmp=1'
}

@test "a return that does not pop the frame does not end the region" {
    trace --func false_returns "$BIN/control"
    counts opcodes 'call=1 pop=1 lea=1 push=1 ret=2 nop=1' inclusive_costs 'false_returns=7'
}

@test "a long jump ends every frame that it passes" {
    trace --func abandon "$BIN/control"
    counts inclusive_costs 'abandon=4+1+3 abandoned=1+3 long_jump=3'
    trace --func abandoned "$BIN/control"
    counts self_costs 'abandoned=1 long_jump=3'
}

@test "a jump table loads its targets, and is no branch" {
    trace --func jump_table "$BIN/control"
    counts totals 'instructions=2+4+3+2 loads=3+1 bytes_read=4*8' \
        'global("targets")' 'loads=3 bytes_read=3*8'
}

@test "self and inclusive costs" {
    trace --func outer "$BIN/control"
    counts self_costs 'outer=4 middle=2*3 leaf=3*5' \
        inclusive_costs 'outer=4+6+15 middle=2*(3+5) leaf=3*5' \
        entries 'outer=1 middle=2 leaf=3' \
        'function("middle").inclusive' 'instructions=16 loads=4 bytes_read=32
                                        stores=2 bytes_written=16'
    expect '[.call_edges[] | [.count, .inclusive.instructions]] | sort' \
        '[[1, 5], [1, 8], [1, 8], [2, 10]]'
}

@test "a chosen function that another calls starts nothing new" {
    trace --func middle --func leaf "$BIN/control"
    counts self_costs 'middle=2*3 leaf=3*5'
    expect .calls '2 + 1'
}

@test "--self leaves out callees, but not chosen ones" {
    trace --self --func outer "$BIN/control"
    counts totals 'instructions=4 loads=1 bytes_read=8 stores=3 bytes_written=3*8'
    trace --self --func outer --func leaf --func tail_first "$BIN/control"
    counts self_costs 'outer=4 leaf=3*5 tail_first=2'
}

@test "--skip leaves out a function and what it calls" {
    trace --func outer --skip middle "$BIN/control"
    counts self_costs 'outer=4 leaf=5' inclusive_costs 'outer=4+5 leaf=5'
    trace --counts-only --func outer --func tail_first --skip leaf --skip tail_second "$BIN/control"
    counts self_costs 'outer=4 middle=2*3 tail_first=2'
}

@test "--calls counts the first calls, and marks the profile" {
    trace --func countdown --calls 2 "$BIN/control"
    expect '[.calls, .totals.instructions, .complete]' '[2, 2 * (5 + 3) + 2, false]'
    has err '^INCOMPLETE RUN: .*--calls 2'
}

@test "--max-instructions stops at that very instruction" {
    trace --func counted_loop --max-instructions 10 "$BIN/control"
    counts opcodes 'mov=1 xor=1 add=3 dec=3 jne=2' \
        totals 'instructions=10 branches=2 branches_taken=2'
    expect .complete false
    has err '^INCOMPLETE RUN: .*--max-instructions 10'
}

@test "limits that are not reached leave the profile complete" {
    trace --func countdown --calls 4 --max-instructions 24 "$BIN/control"
    expect '[.calls, .totals.instructions, .complete]' '[3, 23, true]'
}

@test "without --func, the program is counted from its entry to its exit" {
    trace -3 "$BIN/whole"
    counts self_costs '_start=1+2*4+2 finish=3' system_calls 'exit_group=1'
    expect '[.complete, .run.exit_status]' '[true, 3]'
}

@test "a function that never returns is counted to the program's exit" {
    trace -3 --func finish "$BIN/whole"
    counts opcodes 'mov=2 syscall=1'
    expect .complete true
}

@test "an instruction that faults is not counted, and those before it are" {
    trace -139 --func fault "$BIN/whole" crash
    counts totals 'instructions=2 stores=1 bytes_written=8' 'globals(.stores)' 'word_before_fault=1'
    expect .complete false
    has err 'SIGSEGV in fault'
}

@test "--counts-only agrees on control flow" {
    counts_only_agrees --func main "$BIN/control"
}
