#!/usr/bin/env bats
# Inlined copies, and other code that belongs to a function without lying in it. See inlined/.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers

# This filter gives the functions whose calls are said to be inferred.
INFERRED='.notes[] | capture("calls of .(?<name>\\w+). is inferred").name'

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

# PROGRAM DOUBTFUL COMPILER FLAG...: each kernel has the calls and FLOPs that it has as a real
# function, which are counted with the quickest engine. A kernel that matches the regex DOUBTFUL may
# instead have a note that its calls are inferred.
agrees_with_real_calls() {
    local source=$PROGRAMS/inlined/$1.c doubtful=$2 wanted noted
    local kernels='[.functions[] | select(.name | test("^k_")) | {(.name): [.calls, .flops]}] | add'
    shift 2
    "$@" -g -DCALLED -o called "$source" -lm &&
        "$@" -g -o inlined "$source" -lm &&
        exits 0 limited "$STEPCOUNT" --gdb "$GDB" -o profile.json --func 'k_*' ./called &&
        wanted=$(query "$kernels") &&
        expect "$kernels | length" "$(grep -c '^HOST' "$source")" &&
        trace --func 'k_*' ./inlined &&
        noted=$(query "[$INFERRED | select(test(\"^($doubtful)$\"))]") &&
        expect "$kernels | del(.[${noted}[]])" "$wanted | del(.[${noted}[]])"
}

# No kernel that is called once, or once in each turn of a loop that stays as it is, has a note.
plain_kernels_have_no_note() {
    local plain='roots|smooth|clamp|relax|dot|root|rare|find|pick|horner|step|guarded|chase|odd'
    expect "[$INFERRED | select(test(\"^k_($plain)$\"))]" '[]'
}

@test "inlined kernels count as they do when called: GCC" {
    agrees_with_real_calls kernels '' gcc -O1
    expect "[$INFERRED]" '[]'
    agrees_with_real_calls kernels '' gcc -O2
    plain_kernels_have_no_note
    # GCC 14 leaves no trace of the call of k_case whose loop is empty.
    agrees_with_real_calls kernels k_case gcc -O3 -fno-loop-unroll-and-jam -fno-loop-interchange
}

@test "inlined kernels count as they do when called: Clang" {
    needs_tool clang
    agrees_with_real_calls kernels '' clang -O2
    plain_kernels_have_no_note
    agrees_with_real_calls kernels '' clang -Os
}

@test "calls that the compiler has rearranged are right, or have a note: GCC" {
    agrees_with_real_calls kernels 'k_case|k_repeat|k_threaded' gcc -O3
    agrees_with_real_calls rearranged 'k_triangle' gcc -O2
    agrees_with_real_calls rearranged 'k_triangle|k_square' gcc -O3
}

@test "calls that the compiler has rearranged are right, or have a note: Clang" {
    needs_tool clang
    agrees_with_real_calls rearranged 'k_.*' clang -O2
}

@test "a single call whose entry GCC has dropped gets no note" {
    gcc -O2 -g -xc - -o once <<END
volatile int size = 20;
double table[20][20];
static inline void scale(int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            table[i][j] *= 3;
}
int main(void)
{
    const int n = size;
    if (n > 3)
        scale(n);
}
END
    gives 'scale=20*20' 1 --func scale ./once
    lacks err inferred
}

@test "a vector store in a loop that was not vectorised gets no note" {
    gcc -O2 -g -o hash_table "$PROGRAMS/../../examples/hash_table.c"
    trace --func find_or_add ./hash_table
    expect .calls 200
    lacks err inferred
}

@test "a note names arithmetic that may be the copy's or the host's" {
    needs_tool clang
    local compiler
    for compiler in $(compgen -c clang | grep -xE 'clang(-[0-9]+)?' | sort -u); do
        "$compiler" -O1 -g -o distance "$PROGRAMS/inlined/distance.c" -lm
        trace --func distance ./distance
        [ "$(query .totals.flops)" = $((2 + 1 + 1)) ] ||
            has err "does not say whether the sqrtsd at 0x[0-9a-f]+ belongs to 'distance'"
    done
    clang -O1 -g -fno-math-errno -o distance "$PROGRAMS/inlined/distance.c" -lm
    gives 'distance=2+1+1' 1 --func distance ./distance
    lacks err 'does not say'
}

# LEVEL TYPE EXPRESSION COUNT: traces a function that a loop applies to that many of 400 elements.
trace_mapping() {
    gcc "$1" -g -xc - -o lanes <<END && trace --func map ./lanes
$2 from[400], to[400];
volatile int count = 399;
static inline $2 map($2 v)
{
    return $3;
}
int main(void)
{
    for (int i = 0, n = $4; i < n; i++)
        to[i] = map(from[i]);
}
END
}

@test "a note says that the calls in vector code are inferred" {
    local note="calls of 'map' is inferred, because the optimised code of 'main'"
    trace_mapping -O3 double 'v * v' count
    expect .calls 399
    has err "$note"
    trace_mapping -O3 double 'v * v' 400 # no scalar form
    counts flops 'map=400'
    has err "$note"
    trace_mapping -O3 'unsigned char' '(v >> 1) + 7' '(count + 32) % 64' # unrolled completely
    has err "$note"
    trace_mapping -O1 int 'v * 3 + 1' count # one lea, with two additions
    expect .calls 399
    lacks err "$note"
}

@test "a copy that its host passes by" {
    refuses 125 "'unreached' was never entered, not even where it was inlined into 'passer'" \
        --func unreached "$BIN/copies" passer
}

@test "--list and the near names know inlined functions" {
    local line
    line=$(line_of inlined/copies.c 'INLINE void spin(void)')
    exits 0 stepcount --list "$BIN/copies"
    has out "inlined +$((2 * (5 + 2 + 2)))  spin \[2 copies\]  copies.c:$line\$"
    exits 0 stepcount --list helper "$BIN/copies"
    has out '0x[0-9a-f]+ +[0-9]+  helper ' 'inlined .* helper \[3 copies\]'
    refuses 125 "did you mean 'rarely'" --func rarley "$BIN/copies" split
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

@test "Clang's parallel loops belong to their function" {
    needs_tool clang
    local flags
    WRAPPER=(env KMP_BLOCKTIME=0 OMP_WAIT_POLICY=passive) # waiting threads would spin
    for flags in '-O0 -fno-pic -no-pie' '-O2 -g'; do
        # shellcheck disable=SC2086
        clang $flags -fopenmp -o parallel "$PROGRAMS/inlined/parallel.c" ||
            skip "libomp-dev is not installed"
        trace --func kernel ./parallel
        expect '[.calls, function("kernel").flops, function("kernel").calls]' '[1, 6, 1]' \
            '.threads | length' 2
    done
    trace --self --func melted ./parallel
    counts flops 'melted=6*10'
    expect '[.threads[].flops]' '[30, 30]'
}

@test "--skip leaves out the PLT stub" {
    build libcontrol.so gcc -shared -Wl,-Bsymbolic control.s
    build library_user gcc library_user.s run_cases.c -L"$BIN" -lcontrol -Wl,-rpath,"$BIN"
    trace --func call_library --skip counted_loop "$BIN/library_user"
    counts self_costs 'call_library=4'
    trace --func call_library --skip counted_loop --lazy-binding "$BIN/library_user"
    counts self_costs 'call_library=4'
}
