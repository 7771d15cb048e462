#!/usr/bin/env bats
# --format html. Chromium is slow to start, so it opens one page, once, and html.js writes down what
# it sees there. The profile is that of examples/particles.c, 10 steps of 1,000 particles, with odd
# names and more rows put in.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load engines

ODD="</script><!--<i>\"'&lt;"
VELOCITY='particles[i].velocity += particles[i].force / particles[i].mass;'

# jq would round the counts above 2^53, so they are strings until it is done.
embellish() {
    jq --arg odd "$ODD" '
        .complete = false | .incomplete_reason = "why" + $odd | .notes = ["note" + $odd]
        | .run.command = ["app"] | .run.functions = [$odd] | .functions[0].name = $odd
        | .files[0].path = "/src/<i>.c" | (.files[0].lines[] | select(.line == 40)).text = $odd
        | .layouts[0].name = $odd | .layouts[0].members[0].name = $odd
        | .opcodes = [range(40) | {name: "op\(.)", count: (100 - .)}]
        | .opcodes += [{name: "undecoded", count: 1}]
        | (.functions | length) as $long
        | .functions += [{name: "long_one<\("argument, " * 20)last>", instructions: 2}]
        | .instructions += [range(2000) | {module: 0, function: $long, offset: "0x\(10000 + .)",
                                           text: "nop", count: (if . == 1234 then 7 else 1 end)}]
        | .functions += [range(1; 1201) | {name: "small_\(.)", instructions: 1}]
        | .functions += [["a", "=9007199254740992"], ["b", "=9007199254740993"], ["c", 999],
                         ["d", "=10000000000000000"] | {name: "huge_\(.[0])", instructions: .[1]}]
        ' "$1" | sed -E 's/"=([0-9]+)"/\1/'
}

browse() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --user-data-dir="$PWD/browser")
    ((EUID != 0)) || flags+=(--no-sandbox)
    cat "$1" <(echo '<script>') "$BATS_TEST_DIRNAME/html.js" <(echo '</script>') >tested.html
    TIMEOUT=$((5 * TIMEOUT)) limited chromium "${flags[@]}" --window-size=500,800 \
        --virtual-time-budget=60000 --dump-dom "file://$PWD/tested.html" >dom 2>browser.log
    printf '%b\n' "$(sed 's/%/\\x/g' dom)" >seen
}

setup_file() {
    build particles gcc -O2 -g ../../examples/particles.c
    build point gcc -O1 -g sweep_point.c
    cd "$BIN" || return
    trace --engine fast --func simulate --fields --cache ./particles
    embellish profile.json >odd.json
    "$STEPCOUNT" models asic-45nm | sed '/^name/d' >"x<i>'&lt;.model"
    stepcount report odd.json --model "x<i>'&lt;.model,cortex-m4,asic-7nm" --format html >odd.html
    if command -v chromium >/dev/null && command -v gnuplot >/dev/null; then
        browse odd.html
    fi
}

# saw LINE...
saw() {
    needs_tool chromium
    needs_tool gnuplot
    local line
    for line; do
        grep -qxF -- "$line" "$BIN/seen" ||
            fail "not seen: $line" "$(grep -E "^(${line%%:*}|error):" "$BIN/seen")" || return
    done
}

@test "the page has every table, fits a narrow window, and shows only the start of long tables" {
    saw 'notice of no script: 0' 'narrow: true | true' 'rows on show: true' 'dead links: 0'
    local id
    for id in summary charts lines sites cache strides layout estimate source annotate; do
        has "$BIN/seen" "^sections:.* $id( |$)"
    done
    lacks "$BIN/seen" '^error:'
}

@test "the page names nothing outside itself" {
    grep -oE '(src|href)=[^ >]*|url\([^)]*|@import' "$BIN/odd.html" >references
    has references 'href=#summary'
    lacks references '^(src|@)|(=|\()"?[^"#]'
}

@test "names, paths and source stay text" {
    saw 'intruders: 0' "odd function: $ODD" "odd line: <i>.c | $ODD" \
        "layout: Layout of $ODD | $ODD" "estimate: Estimate for x<i>'&lt;.model"
    grep '^labels:' "$BIN/seen" | grep -qF "| $ODD |"
}

@test "an incomplete run and its notes are at the top, in the contents and in the title" {
    saw "title: INCOMPLETE: Profile of app, counting $ODD - stepcount" "alarm: INCOMPLETE RUN | INCOMPLETE RUN: why$ODD"
    grep -qF "notes: note$ODD | This is a first-order estimate" "$BIN/seen"
}

@test "the charts are drawn, each with its own ids" {
    saw 'charts: 10' 'repeated ids: 0' "markers are their chart's own: true"
}

@test "counts beyond 2^53 are shown, sorted and found exactly" {
    local low=9,007,199,254,740,992 high=9,007,199,254,740,993 top=10,000,000,000,000,000
    saw "descending: $top | $high | $low | 999" "ascending: 999 | $low | $high | $top" \
        'found by count: huge_b'
}

@test "sorting, filtering and paging cover the rows that are not on show" {
    saw 'by name: small_9 | small_10 | small_11 | Rows 1 to 15 of 1,200 that match' \
        'last page: small_1200 | Rows 1,001 to 1,200 of 1,200 that match' \
        'opcodes: op14 | undecoded'
}

@test "a figure with a unit sorts by its value" {
    saw "most energy: cortex-m | x<i>'&lt | asic-7nm" "least energy: asic-7nm | x<i>'&lt | cortex-m"
}

@test "source, disassembly and layouts have heat, and lead to the hottest row" {
    saw "hot source:             $VELOCITY" "hot members: $ODD | velocity" \
        "listing: <i>.c:39  $VELOCITY | 10,000" 'followed: long_one<...>' 'hottest: 7 | 0x11234'
}

@test "long names before the numbers share the room, and stay whole for the pointer" {
    jq '.fields[0] |= (.type = "struct map<\("argument, " * 5)last>" | .field = "outer." * 9 + "end")' \
        "$BIN/profile.json" >long.json
    exits 0 stepcount report long.json --format html --table fields
    has out 'argument, last&gt;">struct map&lt;\.\.\.&gt;<td class=c title="(outer\.){9}end">[^<]{33}end<td'
}

@test "without gnuplot, the page says so once" {
    mkdir scratch
    WRAPPER=(env PATH=/nonexistent TMPDIR="$PWD/scratch")
    exits 0 stepcount report "$BIN/profile.json" --format html
    holds err
    [ "$(grep -o 'install gnuplot' out | wc -l)" = 1 ]
    has out '<dt>FLOPs</dt><dd>30,000</dd>' # an add, a divide and an add for each of 10,000
    lacks out '<svg'
    rmdir scratch
}

@test "a gnuplot that fails, or writes no SVG, leaves a notice" {
    mkdir bin
    WRAPPER=(env PATH="$PWD/bin")
    printf '#!/bin/sh\necho "no <b>fonts" >&2; exit 1\n' >bin/gnuplot
    chmod +x bin/gnuplot
    exits 0 stepcount report "$BIN/profile.json" --format html
    has out 'gnuplot failed: no &lt;b&gt;fonts'
    printf '#!/bin/sh\necho "<svg><g>" >chart.svg\n' >bin/gnuplot
    exits 0 stepcount report "$BIN/profile.json" --format html
    has out 'cannot read what gnuplot drew'
    lacks out '<svg'
}

@test "--table leaves out the other tables, and the charts" {
    exits 0 stepcount report "$BIN/profile.json" --format html --table memory,source
    grep -o '<section id=[a-z]*' out >sections
    holds sections '<section id=memory' '<section id=source'
}

@test "--table source has each file's lines in order" {
    exits 0 stepcount report "$BIN/profile.json" --format csv --table source
    has out '^file,instructions,' "particles\.c,[0-9]+,[0-9.]+,[0-9]+,10000,.*,39,\"? {12}particles"
    exits 0 stepcount report "$BIN/profile.json" --table source --top 0
    grep -oE ' (3[6-9]|40) +[{fp]' out | tr -dc '0-9\n' >numbers
    holds numbers 36 37 38 39 40
}

@test "a run writes the page to --report, whose name can choose the format" {
    exits 0 stepcount --engine fast --func work --report page.html "$BIN/point" 5 </dev/null
    holds out 'product 7.59375'
    holds err
    has page.html '^<!DOCTYPE html>' '<h1>Profile of point, counting work</h1>' '<dt>FLOPs</dt><dd>5</dd>'
}

@test "a page for a terminal is refused before the run" {
    needs_tool script
    exits 125 on_terminal --format html --func work "$BIN/point" 5 </dev/null
    has out 'terminal.*--report page\.html'
    lacks out product
}

@test "a diff" {
    needs_tool gnuplot
    trace --engine fast --func simulate "$BIN/particles" 1500
    exits 0 limited "$STEPCOUNT" diff "$BIN/profile.json" profile.json --format html
    has out '<h1>Diff of ' '>FLOPs<td>30,000<td>45,000<td>15,000<td>50\.0' 'The biggest changes'
}

@test "a sweep, with a point that failed" {
    needs_tool gnuplot
    exits 1 limited "$STEPCOUNT" sweep --param n=2,4,7,8,16 --predict 1000 --format html \
        --func work "$BIN/point" '{n}'
    has out '<h1>Sweep of n: work in ' 'INCOMPLETE RUN:</b> no counts for 1 of 5 points' \
        '<li>n=7: .*unlucky' '<section id=points-2>' 'Growth of the operations' \
        '>mul f64<td data-v="1000"> *1,000<'
}
