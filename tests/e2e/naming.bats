#!/usr/bin/env bats
# The ways to name a function, and --list. Each function of tests/programs/finding has its own number
# of FLOPs, which shows whether it was counted.

load helpers
load once

setup_file() {
    build main.o gcc -O1 -g -fPIC -c finding/main.c
    build fir.o gcc -O1 -g -fPIC -c finding/fir.c
    build pie gcc -pie "$BIN/main.o" "$BIN/fir.o"
    build libfir.so gcc -shared "$BIN/fir.o"
    build shared gcc "$BIN/main.o" -L"$BIN" -lfir -Wl,-rpath,"$BIN"
    build names g++ -g finding/names.cpp
}

# Leaves the names that --list shows in the file `names`.
listed() {
    exits 0 stepcount --list "$@" && awk '$1 ~ /^0x/ { print $3 }' out | sort >names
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

@test "a stripped executable, through its separate debug file" {
    objcopy --only-keep-debug "$BIN/pie" app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug "$BIN/pie" app
    trace --func fir.c:helper ./app
    counts flops 'helper=1'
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

@test "one name that was never entered, among others, gets a note" {
    trace --func fir_low --func unused "$BIN/pie"
    counts flops 'fir_low=3*2'
    has err "'unused' was never entered"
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
