#!/usr/bin/env bats
# stepcount sweep, on the examples, whose operations follow from their sizes.
# shellcheck disable=SC2016 # $name is jq's

load helpers
load engines

setup_file() {
    build matmul gcc -O2 -g ../../examples/matmul.c
    build fft gcc -O2 -g ../../examples/fft.c -lm
    build point gcc -O1 -g sweep_point.c
}

sweep() {
    limited "$STEPCOUNT" sweep ${STEPCOUNT_GDB:+--gdb "$GDB"} "$@"
}

# STATUS ARG...: leaves the results in profile.json.
swept() {
    exits "$1" sweep --format json "${@:2}" && cp out profile.json
}

# MEASURE
law() {
    echo ".fits[] | select(.measure == \"$1\") | [.fit, .law]"
}

# REGEX ARG...
is_refused() {
    exits 125 sweep "${@:2}" && one_message "$1"
}

@test "a matrix product multiplies n^3 times, also where that passes 64 bits" {
    printf 'stepcount-model: 1\nmul f64: energy_pj 2.5\n' >my.model
    swept 0 -j2 --param n=32,8,16 --predict 3000000 --model my.model --plot charts --func matmul -- "$BIN/matmul" '{n}'
    expect '[.points[] | [.value, .measures.mul_f64, .measures.energy_pj]]' \
        '[8, 16, 32] | map([., . * . * ., 2.5 * . * . * .])' \
        "$(law mul_f64)" '["exact", "n^3"]' \
        '.predictions[] | select(.measure == "mul_f64").digits' '"27000000000000000000"' \
        '.notes | any(test("energy .* is too low"))' true
    has charts/growth.svg 'flops = 2 n\^3'
    # As many additions as multiplications: the two lines coincide, and so look the same.
    has charts/growth_operations.svg 'lines coincide'
    [ "$(sed -n 's/.* with \(.*\) title "[a-z]* f64 = n^3".*/\1/p' charts/growth_operations.gp |
        uniq -c | awk '{ print $1 }')" = 2 ]
    [ "$(head -c 4 charts/growth.pdf)" = %PDF ]
}

@test "an FFT multiplies 2 n log2 n times" {
    exits 0 sweep -j 2 --param 'size=8..64*2' --counts-only --func fft "$BIN/fft" '{size}'
    has out 'mul f64 +2 size log2 size +exact'
    lacks out 'first' # what the program prints
}

@test "a chart marks a law that missed its check" {
    # 11, 22, 33 and then 1,010 multiplications, where the line says 110.
    exits 0 sweep --param n=1,2,3,10 --counts-only --plot charts --func work "$BIN/point" '{n}{n}'
    has charts/growth.svg 'flops: about 11 n \(a poor fit\)'
}

@test "a point that fails loses no other" {
    swept 1 --param n=0,2,3,4 -o kept --func matmul "$BIN/matmul" '{n}'
    has err '^stepcount: no counts for 1 of 4 points; n=0: '
    expect .complete false '[.points[].status]' '["failed", "ok", "ok", "ok"]' "$(law mul_f64)" '["exact", "n^3"]'
    ls -A kept >files
    holds files n-2.json n-3.json n-4.json
}

@test "values need not be numbers, and stay text" {
    swept 0 --param 'note=a b,$(touch ran)' --func matmul env 'X={note}' "$BIN/matmul" 2
    expect '[.points[] | [.value, .measures.mul_f64]]' '[["a b", 8], ["$(touch ran)", 8]]' .fits '[]'
    [ ! -e ran ]
}

@test "an interrupted sweep shows the points that were done, and leaves nothing" {
    mkdir scratch
    TMPDIR=$PWD/scratch "$STEPCOUNT" sweep --param n=2,3000,3001 -o kept --format json \
        --func matmul "$BIN/matmul" '{n}' >profile.json 2>err 3>&- &
    job=$!
    await test -e kept/n-2.json
    kill -TERM "$job"
    ends_with $((128 + 15))
    expect '[.points[].status]' '["ok", "failed", "failed"]'
    find kept scratch -mindepth 1 >files
    holds files kept/n-2.json
}

@test "a sweep that cannot work is refused before it starts" {
    is_refused 'put \{n\} where its value goes' --param n=1,2 "$BIN/matmul" 4
    is_refused 'the value 8 twice' --param n=8,8 "$BIN/matmul" '{n}'
    is_refused 'at most 1000 values' --param n=1..999999999999 "$BIN/matmul" '{n}'
    is_refused '--trace .* one run' --param n=1,2 --trace t "$BIN/matmul" '{n}'
    is_refused '--cpu.* one profile' --param n=1,2 --cpu skylake "$BIN/matmul" '{n}'
    is_refused 'not a possible cache' --param n=32,48 --d1 '{n}K,8,64' "$BIN/matmul"
}

@test "a crash and an exit status are each a point's reason, and no point gets our input" {
    echo 'not for the program' >input
    swept 1 --param n=5..7,13,20 -j 2 --func work "$BIN/point" '{n}' <input
    expect '[.points[].measures.mul_f64]' '[5, 6, null, null, 20]' \
        '.points[2].reason' '"the program exited with status 3 after saying: seven is unlucky"' \
        '.points[3].reason | test("SIGABRT")' true "$(law mul_f64)" '["exact", "n"]'
}

@test "a value stays text in a file name and in CSV" {
    exits 0 sweep --param 'v=2/../x y,=1+1' -o kept --format csv --func work "$BIN/point" '{v}'
    has out '^value,status,reason,instructions,' '^2/\.\./x y,ok,,' "^'=1\+1,ok,,"
    [ -f 'kept/v-2%2F..%2Fx%20y.json' ]
}

@test "a chart that spans one power of ten has ticks only at its ends" {
    exits 0 sweep --param n=2,8,32 --counts-only --plot charts --func matmul "$BIN/matmul" '{n}'
    sed -i 's/^set yrange .*/set yrange [1e3:1e4]/' charts/growth.gp
    (cd charts && gnuplot growth.gp)
    grep -oE '[0-9]e\+[0-9]+' charts/growth.svg >ticks
    holds ticks 1e+03 1e+04
}
