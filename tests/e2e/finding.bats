#!/usr/bin/env bats
# Naming functions, in every kind of file. Each function of tests/programs/finding has its own
# number of FLOPs, which shows whether it was counted.

load helpers

setup_file() {
    build main.o gcc -O1 -g -fPIC -c finding/main.c
    build fir.o gcc -O1 -g -fPIC -c finding/fir.c
    build pie gcc -pie "$BIN/main.o" "$BIN/fir.o"
    build libfir.so gcc -shared "$BIN/fir.o"
    build shared gcc "$BIN/main.o" -L"$BIN" -lfir -Wl,-rpath,"$BIN"
    build plugin.so gcc -O1 -g -shared -fPIC finding/plugin.c
    build loader gcc finding/loader.c -ldl
    build names g++ -g finding/names.cpp
}

link_with() {
    gcc "$@" -o app "$BIN/main.o" "$BIN/fir.o"
}

# FILE SYMBOL
address_of() {
    nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "0x", $1); print $1 }'
}

finds_fir_low() {
    trace --func fir_low "$1" || return
    counts self_costs 'fir_low=3*(2+1)' flops 'fir_low=3*2' || return
    expect .calls 3 '.instructions[0].offset' "\"$(address_of "${2:-$1}" fir_low)\"" \
        '.modules[function("fir_low").module].path' "\"$(realpath "${2:-$1}")\""
}

# Leaves the names that --list shows in the file `names`.
listed() {
    exits 0 stepcount --list "$@" && awk '$1 ~ /^0x/ { print $3 }' out | sort >names
}

@test "a position-independent executable" {
    finds_fir_low "$BIN/pie"
}

@test "an executable at a fixed address" {
    link_with -no-pie
    finds_fir_low ./app
}

@test "a static executable" {
    link_with -static
    finds_fir_low ./app
}

@test "a static, position-independent executable" {
    link_with -static-pie
    finds_fir_low ./app
}

@test "a shared library" {
    finds_fir_low "$BIN/shared" "$BIN/libfir.so"
}

@test "a stripped shared library, by its exported names" {
    strip -o libfir.so "$BIN/libfir.so"
    gcc -o app "$BIN/main.o" -L. -lfir -Wl,-rpath,"$PWD"
    trace --func fir_high ./app
    expect .totals.flops '4 + 1' 'function("fir_high").flops' 4
}

@test "a stripped executable, by an address that --list shows" {
    local address
    address=$(address_of "$BIN/pie" fir_high)
    strip -o app "$BIN/pie"
    exits 0 stepcount --list ./app
    has out "^ +$address "
    trace --func "$address" ./app
    expect '[.calls, .totals.flops]' '[1, 4 + 1]'
}

@test "a stripped static executable, by address" {
    link_with -static
    strip -o stripped app
    trace --func "$(address_of app fir_low)" ./stripped
    expect '[.calls, .totals.flops]' '[3, 3 * 2]'
}

@test "a stripped executable, through its separate debug file" {
    objcopy --only-keep-debug "$BIN/pie" app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug "$BIN/pie" app
    trace --func fir.c:helper ./app
    counts flops 'helper=1'
}

@test "a function of the C library" {
    trace --func getppid sh -c :
    counts system_calls 'getppid=1'
}

@test "a call into a library passes through its PLT stub" {
    build libcontrol.so gcc -shared -Wl,-Bsymbolic control.s
    build library_user gcc library_user.s run_cases.c -L"$BIN" -lcontrol -Wl,-rpath,"$BIN"
    trace --func call_library "$BIN/library_user"
    counts 'self_costs | del(."counted_loop@plt")' 'call_library=4 counted_loop=2+3*10+1' \
        entries 'call_library=1 counted_loop@plt=1 counted_loop=1'
}

@test "a library that is loaded, unloaded and loaded again" {
    trace --func fir_low "$BIN/loader" "$BIN/libfir.so" fir_low "$BIN/libfir.so" fir_low
    counts flops 'fir_low=2*2'
    expect .calls 2
}

@test "a library that is loaded where another was" {
    trace --func fir_low "$BIN/loader" "$BIN/libfir.so" fir_low "$BIN/plugin.so" fir_low
    expect '[.functions[].flops] | sort' '[2, 64]'
}

@test "a constructor, which runs before dlopen returns" {
    trace --func prepare "$BIN/loader" "$BIN/plugin.so" fir_low
    counts flops 'prepare=128'
}

@test "a constructor, which runs before the program's entry" {
    gcc -o app "$BIN/main.o" "$BIN/fir.o" -Wl,--no-as-needed "$BIN/plugin.so"
    trace --func prepare ./app
    counts flops 'prepare=128'
}

@test "a program that another one executes" {
    trace --func fir_low env "$BIN/pie"
    counts flops 'fir_low=3*2'
}

@test "globs" {
    trace --func 'fir_*' "$BIN/shared"
    counts flops 'fir_low=3*2 fir_high=4 helper=1'
    expect .calls '3 + 1'
    trace -f 'fir_[a-k]???' -f 'h?st' "$BIN/pie"
    counts flops 'fir_high=4 helper=1 host=32'
}

@test "names that overlap count a function once" {
    trace --func fir_low --func 'fir_l*' --func "$(address_of "$BIN/pie" fir_low)" "$BIN/pie"
    expect '[.calls, .totals.flops]' '[3, 3 * 2]'
}

@test "file.c:name tells static functions apart" {
    trace --func helper "$BIN/pie"
    expect '[.functions[].flops] | sort' '[1, 8]'
    has err 'helper \[fir\.c:[0-9]+\]' 'helper \[main\.c:[0-9]+\]'
    trace --func finding/main.c:helper "$BIN/pie"
    counts flops 'helper=8'
}

@test "a C++ name means every overload and instance" {
    trace --func dsp::scale --func dsp::mix "$BIN/names"
    expect '.functions | by(.name | sub("^void "; ""); .flops)' \
        '{"dsp::scale(int)": 1, "dsp::scale(char const*, double)": 2,
          "dsp::mix<int>(int)": 4, "dsp::mix<float>(float)": 4}'
}

@test "one overload, however it is written, and one instance" {
    trace --func 'dsp::scale( const char *,double )' --func 'dsp::mix<float>' "$BIN/names"
    expect '[.calls, .totals.flops]' '[2, 2 + 4]'
}

@test "a mangled name, a constructor and an operator" {
    trace -f _ZN3dsp5scaleEi -f dsp::Filter::Filter -f 'dsp::Filter::operator()' "$BIN/names"
    expect '[.calls, .totals.flops]' '[3, 1 + 16 + 32]'
}

@test "a name without its namespace gets the whole name suggested" {
    refuses 125 "no function 'scale' .*did you mean 'dsp::scale'" --func scale "$BIN/names"
}

@test "a compiler's clones and cold parts belong to their function" {
    gcc -O3 -g -o app "$PROGRAMS/finding/clones.c"
    nm app | grep -q 'shape\.constprop.*\.cold' || skip "this compiler made no such clone"
    trace --func shape ./app
    counts flops 'shape=2*3+10 rare=100' entries 'shape=2 rare=1'
    expect .calls 2
    trace --self --func shape ./app
    counts flops 'shape=2*3+10'
}

@test "one name that was never entered, among others, gets a note" {
    trace --func fir_low --func unused "$BIN/pie"
    counts flops 'fir_low=3*2'
    has err "'unused' was never entered"
}

@test "--self and --skip across a library's boundary" {
    trace --self --func main "$BIN/shared"
    expect 'self_costs | keys' '["main"]' .totals.flops 0
    trace --func main --skip 'fir_l*' --skip fir.c:helper --skip puts "$BIN/shared"
    counts flops 'fir_high=4 helper=8 host=32'
    expect '[.modules[.functions[].module].path | select(test("libc"))]' '[]'
}

@test "after a limit, the program finishes" {
    trace --func fir_low --calls 2 "$BIN/shared"
    holds out finished
    expect '[.calls, .totals.flops, .complete]' '[2, 2 * 2, false]'
}

@test "--kill ends the program at the limit" {
    trace -137 --func fir_low --calls 2 --kill "$BIN/shared"
    holds out
    expect '[.calls, .totals.flops, .complete]' '[2, 2 * 2, false]'
}

@test "--kill does nothing if the limit is not reached" {
    trace --func fir_low --calls 4 --kill "$BIN/shared"
    holds out finished
    expect '[.calls, .complete]' '[3, true]'
}

@test "without --func, a static program is counted from its entry to its exit" {
    TIMEOUT=$((3 * TIMEOUT)) # Debian 13's static start-up takes ten times as many instructions.
    link_with -static
    trace --counts-only ./app
    holds out finished
    counts flops 'fir_low=3*2 fir_high=4 helper=1+8 host=32' \
        'system_calls | {write, exit_group}' 'write=1 exit_group=1'
}

@test "without --func, a dynamic program is counted from its own entry" {
    trace "$BIN/shared"
    holds out finished
    counts flops 'fir_low=3*2 fir_high=4 helper=1+8 host=32' \
        'entries | {_start, main}' '_start=1 main=1' \
        'system_calls | {write, exit_group}' 'write=1 exit_group=1'
    expect .complete true 'function("_start").inclusive | cost' totals
}

@test "--list shows the user's functions as nm does, and runs nothing" {
    local size
    size=$(nm -S "$BIN/libfir.so" | awk '$4 == "fir_low" { print $2 }')
    exits 0 stepcount --list "$BIN/shared"
    has out 'libfir\.so$' ' main  main\.c:' ' unused ' \
        "^ +$(address_of "$BIN/libfir.so" fir_low) +$((16#$size))  fir_low  fir\.c:[0-9]+$"
    lacks out 'finished|libc\.so|@plt'
    holds err
}

@test "--list PATTERN takes a name, a glob, a file or part of a name" {
    listed helper "$BIN/pie"
    holds names helper helper
    listed 'fir_*' "$BIN/shared"
    holds names fir_high fir_low
    listed 'fir.c:*' "$BIN/pie"
    holds names fir_high fir_low helper
    listed ir_lo "$BIN/libfir.so"
    holds names fir_low
    exits 0 stepcount --list dsp::scale "$BIN/names"
    has out ' dsp::scale\(int\) ' ' dsp::scale\(char const\*, double\) '
    refuses 125 "no function 'fir_lwo'.*did you mean 'fir_low'" --list fir_lwo "$BIN/pie"
}

@test "functions that share their code are named, but not mere spellings" {
    cat >shared.c <<'END'
volatile int v;
static __attribute__((noinline)) int kept(int x, int y) { return x * v + y; }
static __attribute__((noinline)) int folded(int x, int y) { return x * v + y; }
__attribute__((noipa)) void plain(void) { v = 1; }
void other(void) __attribute__((alias("plain"))), __plain(void) __attribute__((alias("plain")));
static void variant(void) { v = 2; }
static void *pick_copy(void) { return variant; }
static void *pick_move(void) { return v < 9 ? variant : 0; }
void copy(void) __attribute__((ifunc("pick_copy"))), move(void) __attribute__((ifunc("pick_move")));
int main(void) { plain(); copy(); move(); v = kept(v, 3); v = folded(v, 3); }
END
    gcc -O2 -g -o app shared.c
    trace --func plain --func kept --skip copy ./app
    query '.notes[]' >notes
    has notes "^'plain' shares its code with 'other'; calls of both are counted" \
        "^'kept' may share its code with 'folded'.*-fno-ipa-icf" \
        "^'copy' shares its code with 'move'; calls of both are left out"
    refuses 125 "'folded' \(shared\.c:3\) has no code.*-fno-ipa-icf" --list folded ./app
}

@test "--list gives a function's own line, and says when a name only contains the pattern" {
    printf '%s\n' 'volatile int v; static inline void set(void) { v = 1; }' \
        'int main(void) { set(); return v; }' >first.c
    gcc -O1 -g -o app first.c
    exits 0 stepcount --list mai ./app
    has out ' main  first\.c:2$'
    has err "no function is named 'mai'"
}

@test "a missing .dwo file is named where it may hold the function" {
    echo 'volatile double x; static inline __attribute__((always_inline)) void square(void)
          { x = x * x; } int main(void) { square(); }' >split.c
    gcc -g -O1 -gsplit-dwarf -c split.c
    gcc split.o -o app
    trace --func square ./app
    counts flops 'square=1'
    rm split.dwo
    refuses 125 "no function 'square' in ./app; .*/split\.dwo is missing" --func square ./app
    trace --func main ./app
    expect '[.notes[] | select(test("/split.dwo is missing"))] | length' 1
}
