#!/usr/bin/env bats
# --format html. A browser is slow to start, so each starts once, and html.js writes down what it
# sees in several pages. The main profile is that of examples/particles.c, 10 steps of 1,000
# particles, with odd names and more rows put in. That of call_targets.c is for navigation.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load engines
load browsers

ODD="</script><!--<i>\"'&lt;"
VELOCITY='particles[i].velocity += particles[i].force / particles[i].mass;'
LAYOUTS=(layout:odd.html:{400,800,1400})

# jq would round the counts above 2^53, so they are strings until it is done.
embellish() {
    jq --arg odd "$ODD" '
        .complete = false | .incomplete_reason = "why" + $odd | .notes = ["note" + $odd]
        | .run.command = ["app"] | .run.functions = [$odd] | .functions[0].name = $odd
        | .files[0].path = "/src/<i>.c" | (.files[0].lines[] | select(.line == 40)).text = $odd
        | .layouts[0].name = $odd | .layouts[0].members[0].name = $odd
        | (.layouts | length) as $header | .layouts += [.layouts[0] | .name = "header"]
        | .fields += [.fields[0] | .layout = $header | .member = null | .loads = 5 | .stores = 0]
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

# The twins get one name and lose their lines, so that nothing but their order tells them apart.
# Each ret loses its line too, as some instructions do with Clang.
make_twins() {
    jq '(.functions[] | select(.name | endswith("_twin"))) += {name: "twin", file: null, line: null}
        | (.instructions[] | select(.opcode == "ret")) += {file: null, line: null}' "$1"
}

setup_file() {
    build particles gcc -O2 -g ../../examples/particles.c
    build point gcc -O1 -g sweep_point.c
    build calls gcc -O0 -g call_targets.c
    cd "$BIN" || return
    trace --engine fast --func simulate --fields --cache ./particles
    mv profile.json particles.json
    embellish particles.json >odd.json
    "$STEPCOUNT" models asic-45nm | sed '/^name/d' >"x<i>'&lt;.model"
    stepcount report odd.json --model "x<i>'&lt;.model,cortex-m4,asic-7nm" --format html >odd.html
    trace --engine fast --func top --report /dev/null ./calls
    make_twins profile.json >twins.json
    stepcount report twins.json --format html >calls.html
    mv profile.json calls.json
    mv particles.json profile.json
    stepcount report "$PROGRAMS/../data/saved/analysed.json" --format html >saved.html
    if command -v chromium >/dev/null && command -v gnuplot >/dev/null; then
        browse chromium tables:odd.html:500 navigation:calls.html:500 saved:saved.html:1000 "${LAYOUTS[@]}"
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

@test "the page has every table, and shows only the start of long tables" {
    saw 'notice of no script: 0' 'rows on show: true' 'dead links: 0'
    local id
    for id in summary flame charts lines sites cache strides layout estimate source annotate; do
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
        "layout: Layout of $ODD | Layout of header | $ODD" "estimate: Estimate for x<i>'&lt;.model"
    saw "odd frame: $ODD" "odd view: $ODD | 0"
    grep '^labels:' "$BIN/seen" | grep -qF "| $ODD |"
}

@test "an incomplete run and its notes are at the top, in the contents and in the title" {
    saw "title: INCOMPLETE: Profile of app, counting $ODD - stepcount" "alarm: INCOMPLETE RUN | INCOMPLETE RUN: why$ODD"
    saw "notes: note$ODD"
}

@test "a note is said once, at its table" {
    saw 'repeated notes: 0' 'sections with notes: #estimate | #models' 'caveat: estimate' "type's remark: Layout of header"
}

@test "the layout holds at 400, 800 and 1,400 pixels in Chromium" {
    saw 'faults at '{400,800,1400}': none'
}

@test "the layout holds in Firefox" {
    needs_tool firefox-esr
    needs_tool gnuplot
    cp "$BIN/odd.html" .
    browse firefox "${LAYOUTS[@]}"
    holds seen 'faults at '{400,800,1400}': none'
}

@test "a function's name leads to its view, at a URL of its own" {
    # top calls often three times and seldom once, and each of those calls leaf.
    saw 'names without a link: 0' \
        'view: #function=leaf | leaf | Costs | Callers | Callees | Source | Disassembly | true | 0' \
        'its callers: often 3 | seldom 1' 'its callees: often 3 | seldom 1' \
        'its source: { | for (int i = 0; i < turns; i++) | sum += i; | }' \
        "twin's caller: top 1" "twin's caller: twin [calls] 1" 'unknown function: No such function | 0' \
        'followed: argument, last>'
}

@test "the findings come first, and lead to their function, line and table" {
    has "$BIN/seen" '^sections: findings \| summary \| flame \| charts '
    saw 'finding: #function=leaf | #source=call_targets.c&line=6 | #callers'
}

@test "calls, jumps and lines lead to their targets" {
    saw 'jump: true | true | true' 'call site: top | true' 'targets: #function=leaf' \
        'source line: #source=call_targets.c&line=7 | for (int i = 0; i < turns; i++) | true' \
        'far instruction: 0x11900 | true'
}

@test "Back and Forward bring back the view, its scroll positions and the focus" {
    saw 'back in a view: top | true | true' 'back in the overview: true | true | true' 'forward: leaf'
}

@test "the flame graph zooms by mouse and by keyboard, and leads to functions" {
    local often seldom all
    read -r often seldom all < <(jq -r '[(.functions[] | select(.name == ("often", "seldom"))
        | [.name, .inclusive.instructions])] as $each
        | "\($each | sort | map(.[1]) | join(" ")) \(.totals.instructions)"' "$BIN/calls.json")
    saw 'frames: all | top | often | seldom | leaf | leaf' \
        "width of often: $(((200 * often / all + 1) / 2))" \
        'zoomed: all | top | seldom | leaf | 100 | #flame' 'opened: #function=seldom' \
        'keys: seldom | all | top | often | seldom | often | often | leaf | often | 100' \
        'opened by key: #function=often'
    has "$BIN/seen" "^status: seldom: $seldom instructions .* 1 call$"
}

@test "a profile without a call tree has the views, and says why it has no flame graph" {
    saw 'saved: 0 | true' 'saved view: Costs | Callers | Callees | Source | Disassembly | true'
}

@test "--annotate names the targets of calls and jumps" {
    exits 0 stepcount report "$BIN/calls.json" --table annotate
    has out 'call 0x[0-9a-f]+ <leaf>' ' 3 to <often>$' ' 1 to <seldom>$' \
        "jl 0x[0-9a-f]+ <call_targets.c:$(line_of call_targets.c 'sum += i')>"
    trace --engine fast --counts-only --func top --report - --table annotate "$BIN/calls"
    has out 'call 0x[0-9a-f]+ <leaf>'
}

@test "the keyboard's focus stays through sorting and paging" {
    saw 'focus after sorting: Self' 'focus after more: scroll'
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
        'last page: small_1200 | Rows 1,001 to 1,200 of 1,200 that match | Last' \
        'opcodes: op14 | undecoded'
}

@test "a figure with a unit sorts by its value" {
    saw "most energy: cortex-m | x<i>'&lt | asic-7nm" "least energy: asic-7nm | x<i>'&lt | cortex-m"
}

@test "source, disassembly and layouts have heat, and lead to the hottest row" {
    saw "hot source:             $VELOCITY" "hot members: $ODD | velocity" \
        "listing: <i>.c:39  $VELOCITY | 10,000" 'hottest: 7 | 0x11234'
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
    has out '<h1>Diff of ' '>FLOPs<td>30,000<td>45,000<td>15,000<td data-v=50>50\.0' 'The biggest changes'
}

@test "a diff has once a note that both runs have" {
    jq '.notes = ["alike"]' "$BIN/calls.json" | tee old.json >new.json
    exits 0 limited "$STEPCOUNT" diff old.json new.json --format html --table summary
    grep alike out >notes
    holds notes '<li>old.json and new.json: alike'
}

@test "a diff shows huge growth as a factor, which sorts by its percentage" {
    jq '.instructions[0].count += 1000000000 | .totals.instructions += 1000000000' "$BIN/calls.json" >new.json
    local old times
    old=$(jq .totals.instructions "$BIN/calls.json")
    times=$(((2 * (old + 1000000000) / old + 1) / 2))
    exits 0 limited "$STEPCOUNT" diff "$BIN/calls.json" new.json --format html --table summary
    tr -d , <out >plain
    has plain ">Instructions<td>$old<.*<td data-v=[0-9.]+>$times times$"
    lacks plain '>[0-9]{5,}(\.[0-9]+|%)'
}

@test "a sweep, with a point that failed" {
    needs_tool gnuplot
    exits 1 limited "$STEPCOUNT" sweep --param n=2,4,7,8,16 --predict 1000 --format html \
        --func work "$BIN/point" '{n}'
    has out '<h1>Sweep of n: work in ' 'INCOMPLETE RUN:</b> no counts for 1 of 5 points' \
        '<li>n=7: .*unlucky' '<section id=points-2>' 'Growth of the operations' \
        '>mul f64<td data-v="1000"> *1,000<'
}
