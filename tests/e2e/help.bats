#!/usr/bin/env bats
# --help, --version and the man page.

load helpers
load once

setup_file() {
    install_tested "$BIN/prefix"
    groff -man -Tascii -P-cbou -rLL=200n "$BIN/prefix/share/man/man1/stepcount.1" >"$BIN/page"
    # The page's examples begin with the commands that build the programs.
    page_examples | grep -v '^ *\(stepcount\|--\)' | (cd "$BIN" && bash -e)
}

page_examples() {
    sed -n '/^EXAMPLES/,/^[A-Z]/s/^ \{9,\}//p' "$BIN/page"
}

subcommands() {
    "$STEPCOUNT" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# Prints a line for each option in the help of stepcount, or of the given subcommand, such as
# "-f --func NAME".
help_options() {
    "$STEPCOUNT" "$@" --help | sed -En 's/^  ((-[a-z]), )?(--[a-z0-9-]+)(=([^ ]+))? .*/\2 \3 \5/p' |
        sed 's/^ //; s/ $//' | sort
}

# Prints the same lines for the sections of the man page that have the given headings. In
# "--a, --b X", both options take X.
page_options() {
    local IFS='|'
    sed -e 's/\\f[BIR]//g' -e 's/\\-/-/g' "$BATS_TEST_DIRNAME/../../packaging/stepcount.1" |
        awk -v wanted="^[.]SS ($*)\$" '
            /^\.S[HS] / { inside = $0 ~ wanted }
            inside && previous == ".TP" {
                sub(/^-[a-z], /, substr($0, 1, 2) "@")
                count = split($0, tags, ", ")
                last = tags[count]
                sub(/^[^ ]*/, "", last)
                for (i = 1; i <= count; i++) {
                    tag = tags[i] (tags[i] ~ / / ? "" : last)
                    sub(/@/, " ", tag)
                    print tag
                }
            }
            { previous = $0 }' | sort
}

# Runs the commands on standard input in a new folder that holds only the example programs.
run_examples() {
    cd "$(mktemp -dp "$BATS_TEST_TMPDIR")" && cp "$BIN"/{fir,matmul,particles} . && cat >script &&
        has script '^stepcount ' &&
        PATH=$BIN/prefix/bin:${GDB%/*}:$PATH exits 0 limited bash -ex script
}

@test "the help lists the subcommands, and each has its own" {
    local name
    diff <(subcommands) <(printf '%s\n' report diff sweep merge models)
    for name in $(subcommands); do
        exits 0 "$STEPCOUNT" "$name" -h
        has out "^  stepcount $name \[OPTION" '^Examples:' "^  stepcount $name( [^[]|$)"
        holds err
        has "$BIN/page" "^ +stepcount $name " "^   $name$"
    done
}

@test "'help' is --help, of stepcount or of a subcommand" {
    local name
    for name in '' $(subcommands); do
        exits 0 "$STEPCOUNT" help ${name:+"$name"}
        diff out <("$STEPCOUNT" ${name:+"$name"} --help)
    done
    exits 125 "$STEPCOUNT" help dif
    one_message "no subcommand 'dif'; the subcommands are report, diff, "
    exits 127 "$STEPCOUNT" -- help
    one_message "no program 'help'"
}

@test "one of our options after the program is the program's, and is mentioned" {
    local count=(--counts-only --max-instructions 1 --report /dev/null)
    exits 0 stepcount "${count[@]}" /bin/echo --fun --func=f --self
    holds out '--fun --func=f --self'
    has err '^stepcount: --func goes to /bin/echo, .*before the program'
    [ "$(grep -c 'goes to' err)" = 1 ]
    exits 0 stepcount "${count[@]}" /bin/echo x --cache
    has err '^stepcount: --cache goes to'
    exits 0 stepcount "${count[@]}" -- /bin/echo --func f
    holds out '--func f'
    lacks err 'goes to'
    exits 0 stepcount "${count[@]}" /bin/echo --fun --funcs --f.nc -f func -- $'--a\xff('
    lacks err 'goes to'
    exits 0 limited "$STEPCOUNT" sweep --gdb "$GDB" --param n=1,2 --func fir "$BIN/fir" '{n}' --predict
    has err '^stepcount: --predict goes to .*/fir,'
}

@test "the man page has each command's options, and no others" {
    local all=('General options' 'Output options') one='Options for one profile'
    diff <(help_options) <(page_options "${all[@]}" "$one" 'Recording options' \
        'Options of a single run')
    diff <(help_options report) <(page_options "${all[@]}" "$one" report)
    diff <(help_options diff) <(page_options "${all[@]}" diff)
    diff <(help_options sweep) <(page_options "${all[@]}" 'Recording options' sweep)
    diff <(help_options merge) <(page_options "${all[@]}" "$one" merge)
    diff <(help_options models) <(page_options 'General options' models)
    help_options >options
    has options '^-f --func NAME$' '^--self$'
}

@test "the man page names every format, engine and model" {
    local list name
    exits 0 "$STEPCOUNT" --help
    for list in Formats:format Engines:engine Models:model; do
        has out "^${list%:*}: "
        sed -n "/^ *--${list#*:} [A-Z]/,/^$/p" "$BIN/page" >entry
        for name in $(sed -n "s/^${list%:*}: //p" out | tr -d ,); do
            has entry " ${name}[ ,.]"
        done
    done
}

@test "the man page is well formed, and filled in" {
    exits 0 groff -man -ww -z "$BIN/prefix/share/man/man1/stepcount.1"
    holds err
    lacks "$BIN/page" '@[A-Z]+@'
    has "$BIN/page" "^$("$STEPCOUNT" --version | sed -n 1p) "
}

@test "the examples in each help work" {
    local name
    for name in '' $(subcommands); do
        "$STEPCOUNT" ${name:+"$name"} --help | sed -n '/^Examples:/,/^$/s/^  //p' | run_examples
    done
}

@test "the examples in the man page work" {
    page_examples | grep '^ *\(stepcount\|--\)' | run_examples
}

@test "--version gives GDB's and Capstone's" {
    local version
    version=$("$GDB" -nx -batch -ex "output \$_gdb_major")
    exits 0 "$STEPCOUNT" --version --gdb "$GDB"
    [[ $(head -n 1 out) =~ ^stepcount\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    has out "^GDB $version\.[^ ]+ \($GDB\)$" '^Capstone [4-9]\.[0-9]+$'

    mkdir tools
    printf '#!/bin/sh\necho "GNU gdb (Some Maker 1.2) 99.3"\necho "Copyright 2030"\n' >tools/gdb
    chmod +x tools/gdb
    PATH=$PWD/tools:$PATH exits 0 "$STEPCOUNT" --version
    has out "^GDB 99\.3 \($PWD/tools/gdb\)$"
}

@test "--version says so if there is no GDB" {
    exits 0 env PATH=/nowhere "$STEPCOUNT" --version
    has out '^stepcount ' "^GDB not found as 'gdb'; install it" '^Capstone '
    exits 0 "$STEPCOUNT" --gdb /bin/true --version
    has out '^GDB not working: /bin/true ' '^Capstone '
}
