#!/usr/bin/env bats
# Keys are typed into an interactive Bash, which then shows the words that the line has become.
# shellcheck disable=SC2016 # the dollars are for that Bash

load helpers
load once

ODD_NAMES=($'run$(touch made)`touch made`; x' $'quote\'s "both" \\ !! {a,b} \'' $'double "'
           $'\'$(touch made)')

setup_file() {
    build app g++ -O0 -g completed.cpp
    objcopy --redefine-sym "odd_1=${ODD_NAMES[0]}" --redefine-sym "odd_2=${ODD_NAMES[1]}" \
        --redefine-sym "odd_3=${ODD_NAMES[2]}" --redefine-sym "odd_4=${ODD_NAMES[3]}" \
        --redefine-sym $'odd_5=escape\e[2J\nline' "$BIN/app"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BIN/app" .
}

# KEYS: leaves the words in the file `words`, and what Bash displayed in `screen`.
press() {
    rm -f words
    printf '%b\n' "source '$BATS_TEST_DIRNAME/../../packaging/completion.bash'" \
        'show() { printf "%s\\n" "${@:2}" >words; }' "stepcount $1\001show " |
        PATH=${STEPCOUNT%/*}:$PATH HOME=$PWD INPUTRC=/dev/null TERM=dumb \
            limited setsid --wait bash --norc -i &>screen
}

# KEYS WORD...: \t is Tab, \e* inserts every choice, and \002 goes back by one character.
gives() {
    press "$1"
    holds words "${@:2}" || fail "after: $1" "$(cat screen)"
}

# KEYS: presses them with the cursor before the text ' ./app'.
before_app() {
    gives " ./app\002\002\002\002\002\002$1" "${@:2}" ./app
}

@test "subcommands, and each one's own options" {
    gives '\e*' diff merge models report sweep
    gives 'rep\t' report
    gives '--max-i\t' --max-instructions
    gives '--f\e*' --fields --follow-children --format --from --func
    gives 'diff --f\e*' diff --fail-if --format --func
    gives 'report run.json --an\t' report run.json --annotate
    gives 'sweep --p\e*' sweep --page-size --param --plot --pool-alloc --pool-free --predict
    gives 'models -\t' models --help
}

@test "formats, tables, models and engines" {
    gives '--format ma\t' --format markdown
    gives '--format=cs\t' --format=csv
    gives '--engine \e*' --engine auto fast step
    gives '--table summary,opc\t' --table summary,opcodes
    gives 'report --table=anno\t' report --table=annotate
    gives 'diff --table ene\t' diff --table energy
    gives 'sweep --table pre\t' sweep --table predictions
    gives 'sweep --format js\t' sweep --format json
    gives '--model asic-7nm,cor\t' --model asic-7nm,cortex-m4
    gives 'models fp\t' models fpga-zynq7
}

@test "files, folders and programs" {
    mkdir charts
    touch 'my run.json' mine.model chapter
    gives 'report my\t' report 'my run.json'
    gives '--output=my\t' '--output=my run.json'
    gives '--model min\t' --model mine.model
    gives '--plot cha\t' --plot charts/
    gives '--self ./ap\t' --self ./app
    gives '--self sha256s\t' --self sha256sum
    gives '--top my\t' --top my
}

@test "what follows the program is the program's" {
    touch input.dat
    gives './app --max-i\t' ./app --max-i
    gives './app --format in\t' ./app --format input.dat
}

@test "functions come from the program, which is not run" {
    before_app '--func mai\t' --func main
    before_app '-f only\t' -f only_inlined
    before_app '--top 3 --skip=fop\t' --top 3 --skip=fopen
    before_app '--pool-alloc mai\t=64' --pool-alloc main=64
    before_app 'sweep --param n=1 -f mai\t --' sweep --param n=1 -f main --
    before_app '--func dsp::\e*\027\027\027\027\027--func dsp::p\t' --func dsp::pick
    mv app 'my app'
    gives " ~/'my app'\001\ef -f mai\t" -f main "$PWD/my app"
    [ ! -e ran ]
}

@test "nor is the dynamic linker that it names" {
    printf '#!/bin/sh\ntouch ran\n' >linker
    chmod +x linker
    g++ -o app "$PROGRAMS/completed.cpp" "-Wl,--dynamic-linker=$PWD/linker"
    before_app '--func mai\t' --func main
    [ ! -e ran ]
}

@test "diff takes functions from the profiles before the cursor" {
    exits 137 stepcount --func main -o run.json --max-instructions 5 --kill ./app
    gives 'diff run.json --func ma\t' diff run.json --func main
}

@test "C++ names, across colons and within quotes" {
    local long='dsp::filter(char const*, unsigned long)'
    before_app '--func dsp::fi\t' --func dsp::filter
    before_app '--func dsp::fi\t\\(c\t' --func "$long"
    before_app "--func 'dsp::filter(c\t" --func "$long"
    before_app "--func 'dsp::filter(c'\002\t" --func "$long"
    gives "-- ./app\001\ef --func 'dsp::filter(i\t" --func 'dsp::filter(int)' -- ./app
    before_app '--func="dsp::filter(char const*, u\t' "--func=$long"
    before_app '--func dsp::pick\\<\t' --func 'dsp::pick<int>(int*)'
    before_app '--func dsp::G\t<\t' --func 'dsp::Gain::operator<<'
    before_app '--func oper\t' --func 'operator"" _volts'
    press '--func dsp::filter ./app\002\002\002\002\002\002\t\t'
    has screen 'dsp::filter\(char const\*, unsigned long\)' 'dsp::filter\(int\)'
}

@test "a name is text, in any quoting" {
    local quote
    for quote in '' "'" '"'; do
        before_app "--func ${quote}ru\t" --func "${ODD_NAMES[0]}"
        before_app "--func ${quote}quo\t" --func "${ODD_NAMES[1]}"
        before_app "--func ${quote}dou\t" --func "${ODD_NAMES[2]}"
        before_app "--func \\\\'$quote\t" --func "${ODD_NAMES[3]}"
    done
    [ ! -e made ]
}

@test "so is the line" {
    # Ctrl-U drops it.
    press '--$(touch made) `touch made` "$(touch made)"\001\ef --func \t\005 \t\025'
    [ ! -e made ]
}

@test "every name that is offered chooses a function" {
    local name prefix
    for prefix in '' dsp::filter 'dsp::pick<' 'dsp::Gain::operator()('; do
        exits 0 "$STEPCOUNT" --complete "$prefix" ./app
        has out .
        cat out >>names
    done
    lacks names escape
    while IFS= read -r name; do
        exits 0 "$STEPCOUNT" --list "$name" ./app
        holds err
    done <names
}

@test "a file that has no names offers none" {
    mkfifo pipe
    echo text >notes
    refuses 125 "no program or profile './pipe'" --complete '' ./pipe
    refuses 125 "no program or profile 'missing'" --complete '' missing
    gives ' ./notes\001\ef --func no\t' --func no ./notes
    lacks screen 'stepcount: '
}
