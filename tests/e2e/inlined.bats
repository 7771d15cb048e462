#!/usr/bin/env bats
# Inlined copies, and other code that belongs to a function without lying in it. See inlined/.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers

setup_file() {
    build copies gcc -O2 -g -pthread inlined/copies.c
}

# FLOPS-BY-FUNCTION CALLS ARG...
gives() {
    trace "${@:3}" && counts flops "$1" && expect .calls "$2"
}

# COMPILER FLAG...: mixed() has helper inside outer, calls its own code, and calls twice().
copies_and_calls() {
    "$@" -pthread -o copies "$PROGRAMS/inlined/copies.c"
    gives 'helper=4*2 leaf=4*10' 4 --func helper ./copies mixed || return
    counts entries 'helper=4 leaf=4' &&
        expect 'function("helper").inclusive | cost' totals &&
        has err "'helper' is counted with its 3 inlined copies, in 'mixed' and 'twice'"
}

@test "copies and calls both count, with what they call: GCC" {
    copies_and_calls gcc -O2 -gdwarf-5
    copies_and_calls gcc -O2 -gdwarf-4 -no-pie
    copies_and_calls gcc -O0 -g
}

@test "copies and calls both count, with what they call: Clang" {
    needs_tool clang
    copies_and_calls clang -O2 -gdwarf-5
    copies_and_calls clang -O1 -gdwarf-4
}

@test "a loop in a copy is one call, and copies side by side are two" {
    trace --func spin "$BIN/copies" spins
    counts totals 'instructions=5*2*(1+2*4) branches=5*2*4 branches_taken=5*2*3' entries 'spin=5*2'
    expect .calls 10
}

@test "--counts-only finds the same copies" {
    counts_only_agrees --func helper "$BIN/copies" mixed
    counts_only_agrees --func helper --func twice "$BIN/copies" twice
}

@test "a copy in a copy" {
    gives 'outer=200+2 leaf=10' 1 --func outer "$BIN/copies" mixed
    gives 'outer=200 helper=4*2 leaf=4*10' 4 --func outer --func helper "$BIN/copies" mixed
    expect 'function("outer").inclusive.flops' 212
}

@test "a host that is chosen too" {
    gives 'twice=100 helper=2*2 leaf=3*10' 1 --func helper --func twice "$BIN/copies" twice
    counts entries 'twice=1 helper=2 leaf=3'
    gives 'twice=100 helper=4*2 leaf=5*10' 3 --func twice --func helper "$BIN/copies" mixed
}

@test "a copy that calls its own host" {
    # The outermost descend is outside; the two below it are callees.
    gives 'again=3*2 descend=2*20' 1 --func again "$BIN/copies" descend
    counts entries 'again=3 descend=2'
    expect 'function("descend").inclusive.flops' '2 * 20 + 2 * 2'
}

@test "a copy in the cold part of its host" {
    nm "$BIN/copies" | grep -q 'split\.cold'
    gives 'rarely=1 complain=10' 1 --func rarely "$BIN/copies" split
}

@test "longjmp ends a copy" {
    gives 'bail=1' 1 --func bail "$BIN/copies" catcher
}

@test "--self and --skip" {
    gives 'helper=4*2' 4 --self --func helper "$BIN/copies" mixed
    gives 'helper=4*2' 4 --skip leaf --func helper "$BIN/copies" mixed
    gives 'mixed=100+200 twice=100 leaf=10' 1 --func mixed --skip helper "$BIN/copies" mixed
    has err "'helper' is left out with its 3 inlined copies"
    # Only what runs inside a chosen function can be skipped.
    gives 'helper=2*2 leaf=2*10' 2 --func helper --skip twice "$BIN/copies" twice
}

@test "the limits" {
    trace --func spin --calls 3 "$BIN/copies" spins
    expect '[.calls, .totals.instructions, .complete]' '[3, 3 * 9, false]' entries '{spin: 3}'
    gives 'helper=2*2 leaf=2*10' 2 --func helper --calls 2 "$BIN/copies" mixed
    trace --func spin --max-instructions 20 "$BIN/copies" spins
    expect '[.calls, .totals.instructions]' '[3, 20]'
}

@test "blocks that the host makes or touches are not the copy's" {
    trace --func make "$BIN/copies" maker
    expect '[.allocations[] | [.size, .made_in_region, .stores]]' '[[40, false, 1], [24, true, 0]]'
}

@test "each thread has its own calls" {
    gives 'helper=4*2 leaf=4*10' 4 --func helper "$BIN/copies" threads
    expect '[.threads[] | [.calls, .flops]]' '[[2, 24], [2, 24]]' .uncounted_threads 1
}

@test "--calls waits for a call that is among its host's instructions when another begins" {
    gcc -O2 -g -pthread -o interrupted "$PROGRAMS/inlined/interrupted.c"
    gives 'helper=1+10' 1 --func helper --calls 1 ./interrupted
    expect .complete false
}

@test "a copy that its host passes by" {
    refuses 125 "'unreached' was never entered, not even where it was inlined into 'passer'" \
        --func unreached "$BIN/copies" passer
}

# NAME REGEX: the chosen instructions are those of host() that addr2line puts in such a function.
agrees_with_addr2line() {
    local offsets wanted
    trace --func host ./mingled || return
    offsets=$(query '.instructions[].offset' | addr2line -e mingled -aifCp |
        awk -v name="$2" '/^0x/ { at = $1; sub(/^0x0*/, "0x", at); sub(/:/, "", at) }
                          $0 ~ name { print at }' | jq -Rsc 'split("\n")')
    wanted=$(query "[.instructions[] | select(.offset | IN(${offsets}[])) | [.offset, .count]]")
    [ "$wanted" != '[]' ] && trace --func "$1" ./mingled &&
        expect '[.instructions[] | [.offset, .count]]' "$wanted"
}

@test "C++ whose instructions are mingled with the host's: GCC" {
    g++ -O2 -g -o mingled "$PROGRAMS/inlined/mingled.cpp"
    agrees_with_addr2line dsp::Filter::step 'Filter::step'
    expect entries '{"dsp::Filter::step(double)": 12}'
    agrees_with_addr2line 'dsp::clip<double>' 'clip<double>'
    trace --func 'dsp::scale(int)' ./mingled
    has err 'cannot tell its overloads apart'
}

@test "C++ whose instructions are mingled with the host's: Clang" {
    needs_tool clang++
    clang++ -O2 -gdwarf-4 -o mingled "$PROGRAMS/inlined/mingled.cpp"
    agrees_with_addr2line dsp::clip 'dsp::clip<'
    trace --func 'dsp::scale(int)' ./mingled
    expect flops '{"dsp::scale(int)": 1}'
}

@test "--skip leaves out the PLT stub" {
    build libcontrol.so gcc -shared -Wl,-Bsymbolic control.s
    build library_user gcc library_user.s run_cases.c -L"$BIN" -lcontrol -Wl,-rpath,"$BIN"
    trace --func call_library --skip counted_loop "$BIN/library_user"
    counts self_costs 'call_library=4'
    trace --func call_library --skip counted_loop --lazy-binding "$BIN/library_user"
    counts self_costs 'call_library=4'
}
