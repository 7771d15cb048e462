#!/usr/bin/env bats
# What a run prints, and what `stepcount report` makes of its profile. The region is axpy of
# kernels.c: 64 times y[i] += a * x[i].

load helpers
load once

SAVED=$BIN/profile.json
CHARTS=(allocations functions mix operations)

# The source and the program are gone by the time that the profile is shown.
setup_file() {
    build control gcc -g control.s run_cases.c
    cd "$BIN" || return
    cp "$PROGRAMS/kernels.c" .
    gcc -O0 -g -fno-math-errno -o gone kernels.c
    trace --func axpy ./gone
    mv err screen
    rm gone kernels.c
}

report() {
    exits 0 stepcount report "$SAVED" "$@" && holds err
}

# Traces a function called $1. Its program and source have an @ too, which would end a symbol.
trace_named() {
    cp "$PROGRAMS/kernels.c" "@$1.c"
    gcc -O1 -g -fno-math-errno -c -o named.o "./@$1.c"
    objcopy --redefine-sym "axpy=$1" named.o
    gcc -o "./@$1" named.o
    trace --func "$1" "${@:2}" "./@$1"
}

@test "the default screen" {
    grep -oE '^[A-Z][a-z]+( [a-z]+)*' "$BIN/screen" >titles
    holds titles Findings Summary 'Operations by type' 'Instruction classes' 'Instructions by function' \
        'Memory traffic' 'Most accessed allocations' 'More with'
    has "$BIN/screen" '^  Counted +axpy$' '^  Calls +1 .* FLOPs +128$' ' Opcodes$' \
        '^  mul +64 +64 ' '^  heap +128 +64 +[0-9.]+% +1,024 +512$' \
        "^ +2 +512 +64 +64 .* kernels\.c:$(line_of kernels.c '*y = calloc') +main$"
    lacks "$BIN/screen" $'\033|.{101}| $'
    (($(wc -l <"$BIN/screen") <= 55))
}

@test "with all analyses, findings lead and the tables keep to two screens" {
    build particles gcc -O2 -g ../../examples/particles.c
    trace --all-analyses --func simulate "$BIN/particles"
    (($(wc -l <err) <= 110))
    # Each of 1,000 particles has three hot lines, which miss in each of 10 steps.
    head -4 err >findings
    has findings '^Findings$' '30,00[0-9] D1 misses, .* particles.c:[0-9]+ +--table strides' \
        'Rearranging struct particle .* --table layout'
    has err '^More with .* opcodes,'
    exits 0 stepcount report profile.json --top 8
    has out ' Opcodes$' '^Layout of struct particle'
    exits 0 stepcount report profile.json --format csv
    lacks out 'findings|Rearranging'
}

@test "report shows the same screen, on standard output" {
    report
    diff -u "$BIN/screen" out
}

@test "--format json gives the profile back" {
    report --format json
    cmp "$SAVED" out
}

@test "--format csv" {
    report --format csv --table operations
    has out '^op,type,count,percent$' '^mul,f64,64,' '^add,f64,64,'
    report --format csv --table allocations
    cut -d, -f1-5 out >columns
    holds columns id,size,accesses,loads,stores 2,512,128,64,64 1,512,64,64,0
}

@test "FLOPs per byte" {
    report --format csv --table summary
    has out ",128,$(jq '.totals | 128 / (.bytes_read + .bytes_written)' "$SAVED" |
        LC_ALL=C xargs printf %.4f)$"
}

@test "CSV of several tables is one rectangle, as SQLite reads it" {
    needs_tool sqlite3
    report --format csv --table all --annotate
    mv out all.csv
    exits 0 sqlite3 :memory: '.import --csv all.csv t' \
        "select count from t where \"table\" = 'operations' and op = 'mul' and type = 'f64'"
    holds out 64
    holds err
}

@test "--format markdown" {
    report --format markdown
    has out '^## Summary' '^\| FLOPs \| 128 \|$' '^\| heap \| 128 \| 64 \|.*\| 1,024 \| 512 \|$'
}

@test "counts by source line" {
    report --table lines
    has out " 128  kernels\.c:$(line_of kernels.c 'y[i] +=') +y\[i\] \+= a \* x\[i\];$"
}

@test "--table shows those tables, in that order" {
    report --table memory,functions --table sites
    grep '^[A-Z]' out >titles
    holds titles 'Memory traffic' 'Instructions by function' 'Allocations by site'
}

@test "--top cuts a list, and says how to see the rest" {
    local opcodes
    opcodes=$(jq '.opcodes | length' "$SAVED")
    report --table opcodes --top 2
    has out "\.\.\. $((opcodes - 2)) more .*--top 0"
    [ "$(grep -c '%$' out)" = 2 ]
    report --table opcodes --top 0
    [ "$(grep -c '%$' out)" = "$opcodes" ]
}

@test "--annotate puts the source beside the instructions" {
    report --annotate
    has out '^Summary' '^ +64 .* mulsd ' 'y\[i\] \+= a \* x\[i\];' \
        '^ +65 +98\.5% +0x[0-9a-f]+ +jle ' # 64 of 65 tests go round again
}

@test "--annotate has counts, loads and objdump's offsets" {
    trace --func counted_loop --report - --format csv --table annotate "$BIN/control"
    tail -n +2 out | cut -d, -f3-6 >columns
    holds columns 1,0,0, 1,0,0, 10,0,0, 10,0,0, 10,0,0,90.0000 1,1,0,
    diff <(tail -n +2 out | cut -d, -f7) \
        <(objdump --disassemble=counted_loop "$BIN/control" | sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p')
}

@test "--report and -o replace their files, and leave the program's streams alone" {
    echo old | tee tables >saved
    ln -s saved link
    exits 0 stepcount --func counted_loop --report tables -o link "$BIN/control"
    holds out
    holds err
    has tables '^  Instructions +33 ' # 2 + 3 * 10 + 1
    [ -L link ]
    [ "$(jq .totals.instructions saved)" = 33 ]
}

@test "-o - writes the profile to standard output" {
    exits 0 stepcount --func counted_loop -o - "$BIN/control"
    mv out profile.json
    expect .totals.instructions '2 + 3 * 10 + 1'
}

@test "every format says that a run was incomplete" {
    trace --func countdown --calls 1 "$BIN/control"
    local format
    for format in text csv markdown json; do
        exits 0 stepcount report profile.json --format "$format" --table opcodes
        has out '--calls 1'
    done
}

@test "colour appears on a terminal, unless NO_COLOR is set" {
    needs_tool script
    exits 0 on_terminal --func counted_loop "$BIN/control" </dev/null
    has out $'\033\\[[0-9;]+m'
    NO_COLOR=1 exits 0 on_terminal --func counted_loop "$BIN/control" </dev/null
    has out '^Summary'
    lacks out $'\033'
}

@test "--plot draws four charts, which their scripts draw again anywhere" {
    needs_tool gnuplot
    report --plot new/charts
    mv new/charts moved
    local chart
    for chart in "${CHARTS[@]}"; do
        has "moved/$chart.svg" '</svg>' 'Counted: axpy\. Program: gone'
        [ "$(head -c 4 "moved/$chart.png")" = $'\x89PNG' ]
    done
    has moved/operations.dat $'mul.*\t64(\t|$)'
    cd moved
    mv mix.svg first.svg
    limited gnuplot mix.gp
    cmp first.svg mix.svg
}

@test "a chart's PDF is one page with the SVG's size, and its text is as large" {
    needs_tool gnuplot
    needs_tool pdftotext
    report --plot charts
    pdfinfo charts/mix.pdf >about
    # 800 pixels at 96 to the inch are 600 points.
    has about '^Pages: +1$' '^Page size: +600 x '
    pdftotext -bbox charts/mix.pdf words
    # A line of 12 pixels, or 9 points, is 1 to 1.4 times that high.
    awk -F'"' '/>Counted:</ { height = $8 - $4 } END { exit !(height >= 9 && height < 9 * 1.4) }' words
}

# TERMINALS: puts a gnuplot on the PATH that knows none of the terminals that this pattern matches.
hide_terminals() {
    mkdir -p bin
    : "${real_gnuplot:=$(command -v gnuplot)}"
    # shellcheck disable=SC2016 # the script expands it
    printf '#!/bin/sh\nsed -E "s/%s/absent/" "$2" | %q\n' "$1" "$real_gnuplot" >bin/gnuplot
    chmod +x bin/gnuplot
    PATH=$PWD/bin:$PATH
}

@test "a gnuplot without a terminal says so once, and draws the other formats" {
    needs_tool gnuplot
    report --plot charts
    hide_terminals pdfcairo
    exits 0 stepcount report "$SAVED" --plot charts
    has err '^stepcount: the charts are not written as PDF, since this gnuplot has no pdfcairo'
    [ "$(wc -l <err)" = 1 ]
    local chart
    for chart in "${CHARTS[@]}"; do
        has "charts/$chart.svg" '</svg>'
        [ -s "charts/$chart.png" ]
        [ ! -e "charts/$chart.pdf" ]
    done
    hide_terminals '(pdf|png)cairo'
    exits 0 stepcount report "$SAVED" --plot charts
    has err 'not written as PNG or PDF'
    has charts/operations.svg '</svg>'
}

@test "a run without the heap removes an earlier run's chart of it" {
    needs_tool gnuplot
    mkdir charts
    touch charts/allocations.{svg,png,pdf,gp,dat} charts/mine.svg
    trace --no-heap --func counted_loop --plot charts "$BIN/control"
    (cd charts && printf '%s\n' *.svg allocations*) >files
    holds files functions.svg mine.svg mix.svg operations.svg 'allocations*'
}

@test "names stay text in gnuplot's scripts" {
    needs_tool gnuplot
    # shellcheck disable=SC2016
    local name='a`touch made`"; b_c^{d} <&>'\'
    trace_named "$name" --plot "$name charts"
    [ -z "$(find . -name made)" ]
    needs_tool xmllint
    xmllint --nonet --xpath 'string(/)' "$name charts/functions.svg" >text
    sed 's/^[[:space:]]*//' text | grep -qxF -- "$name"
}

@test "names stay text in CSV, and cannot drive a terminal" {
    trace_named $'+1,"a"\n\033c'
    lacks err $'\033'
    expect '[.functions[].name]' '["+1,\"a\"\n\u001bc"]'
    exits 0 stepcount report profile.json --format csv --table functions
    [ "$(wc -l <out)" = 2 ]
    has out '^"'\''\+1,""a""\\n\\x1bc",[0-9]+,100\.0000,'
}

@test "a profile on standard input" {
    report
    stepcount report - < <(cat "$SAVED") | diff out -
}
