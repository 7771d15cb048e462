#!/usr/bin/env bats
# Entering functions, in every kind of file. Each function of tests/programs/finding has its own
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
}

link_with() {
    gcc "$@" -o app "$BIN/main.o" "$BIN/fir.o"
}

finds_fir_low() {
    trace --func fir_low "$1" || return
    counts self_costs 'fir_low=3*(2+1)' flops 'fir_low=3*2' || return
    expect .calls 3 '.instructions[0].offset' "\"$(address_of "${2:-$1}" fir_low)\"" \
        '.modules[function("fir_low").module].path' "\"$(realpath "${2:-$1}")\""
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

@test "a stripped static executable, by address" {
    link_with -static
    strip -o stripped app
    trace --func "$(address_of app fir_low)" ./stripped
    expect '[.calls, .totals.flops]' '[3, 3 * 2]'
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

@test "a compiler's clones and cold parts belong to their function" {
    gcc -O3 -g -o app "$PROGRAMS/finding/clones.c"
    nm app | grep -q 'shape\.constprop.*\.cold' || skip "this compiler made no such clone"
    trace --func shape ./app
    counts flops 'shape=2*3+10 rare=100' entries 'shape=2 rare=1'
    expect .calls 2
    trace --self --func shape ./app
    counts flops 'shape=2*3+10'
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

@test "without --func, a dynamic program is counted from its own entry" {
    trace "$BIN/shared"
    holds out finished
    counts flops 'fir_low=3*2 fir_high=4 helper=1+8 host=32' \
        'entries | {_start, main}' '_start=1 main=1' \
        'system_calls | {write, exit_group}' 'write=1 exit_group=1'
    expect .complete true 'function("_start").inclusive | cost' totals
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
