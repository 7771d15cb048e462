#!/usr/bin/env bats
# How the calls of inlined copies are found, which is the same for all engines. See inlined/.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER and TRACER

load helpers
load once

# This filter gives the functions whose calls are said to be inferred.
INFERRED='.notes[] | capture("calls of .(?<name>\\w+). is inferred").name'

setup_file() {
    build copies gcc -O2 -g -pthread inlined/copies.c
}

# FLOPS-BY-FUNCTION CALLS ARG...
gives() {
    trace "${@:3}" && counts flops "$1" && expect .calls "$2"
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

@test "--list and the near names know inlined functions" {
    local line
    line=$(line_of inlined/copies.c 'INLINE void spin(void)')
    exits 0 stepcount --list "$BIN/copies"
    has out "inlined +$((2 * (5 + 2 + 2)))  spin \[2 copies\]  copies.c:$line\$"
    exits 0 stepcount --list helper "$BIN/copies"
    has out '0x[0-9a-f]+ +[0-9]+  helper ' 'inlined .* helper \[3 copies\]'
    refuses 125 "did you mean 'rarely'" --func rarley "$BIN/copies" split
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
