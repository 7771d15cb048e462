#!/usr/bin/env bats
# --verify. See fickle.c, which adds a byte to the file `runs` each time that it runs.

load helpers
load engines

setup_file() {
    build fickle gcc -O1 -g fickle.c
}

# STATUS MODE [OPTION]...
verify() {
    rm -f runs
    exits "$1" stepcount --verify --func work "${@:3}" "$BIN/fickle" "$2"
}

ran() {
    [ "$(wc -c <runs)" = "$1" ] || fail "$(wc -c <runs) runs, not $1"
}

# FIRST SECOND: the line that names the loop's instruction, with those counts and their labels.
names_loop() {
    local place offset
    place="fickle\.c:$(line_of fickle.c 'loop 1b')"
    offset=$(nm "$BIN/fickle" | sed -n 's/^0*\(.*\) t turn$/\1/p')
    has err "fickle\+0x$offset in work at $place, 'loop [^']*': count is $1 and $2\$"
}

@test "agreement: one line, then the usual output, report and status" {
    exits 3 stepcount --func work "$BIN/fickle" steady </dev/null
    mv err usual
    verify 3 steady -o profile.json </dev/null
    ran 2
    holds out 'to standard output'
    sed -n 2p err >verdict
    holds verdict \
        "stepcount: verified: both engines give the same profile of $(query .totals.instructions) instructions"
    sed 2d err | diff -u usual -
}

@test "output and error that go to one place keep their order" {
    stepcount --verify --func work --report tables "$BIN/fickle" steady </dev/null &>both || true
    head -n 2 both >first
    holds first 'to standard error' 'to standard output'
}

@test "what stdio executes is the same in both runs, and the blocks are written once" {
    exits 3 stepcount --verify --func puts --allocations-csv blocks.csv "$BIN/fickle" steady </dev/null
    has err '^stepcount: verified'
    [ "$(grep -c ',malloc,' blocks.csv)" = 1 ] # the buffer of stdout
}

@test "output that varies is remarked on, and is no failure" {
    verify 0 prints_run </dev/null
    holds out 'run 1'
    has err '^stepcount: verified' 'printed something else when stepped'
}

@test "engines that disagree: the first instruction is named, and nothing is saved" {
    echo precious | tee profile.json >blocks.csv
    verify 125 spies -o profile.json --allocations-csv blocks.csv </dev/null
    ran 4
    names_loop '5 when stepped' '6 with the fast engine'
    has err '^stepcount: the engines disagree'
    lacks err 'Instructions|verified'
    holds profile.json precious
    holds blocks.csv precious
}

@test "a block that differs is named when no instruction does" {
    verify 125 spies_on_heap </dev/null
    has err "block [0-9]+ of 8 bytes from fickle\.c:$(line_of fickle.c '= malloc('): size is 8 when stepped and 9 with"
}

@test "a function that only one engine sees entered" {
    verify 125 spies_and_hides </dev/null
    has err 'in work .*count is 1 when stepped and 0 with the fast engine' 'the engines disagree'
}

@test "a program that varies by itself is not blamed on an engine" {
    verify 125 counts_runs </dev/null
    ran 3
    names_loop '2 when stepped' '1 with the fast engine'
    names_loop '2 in one run' '3 in the next'
    has err 'not verified: the program varies by itself'
    lacks err disagree
}

@test "nor is one whose first run alone is different" {
    verify 125 warms_up </dev/null
    ran 4
    has err 'two stepped runs agree, but two fast runs differ' 'what its first run left behind'
    lacks err disagree
}

@test "a file is read again from where it stood" {
    printf 'skipped\n1234\n' >input
    { read -r && verify 0 reads; } <input
    holds out 'read 5'
    has err '^stepcount: verified'
    lacks err 'something else'
}

@test "input that is closed, or a pipe at its end, needs no replay" {
    verify 0 reads <&-
    holds out 'read -1'
    exec 8< <(:)
    wait $!
    verify 0 reads <&8
    holds out 'read 0'
}

@test "a pipe that has data, or may get some, is refused and not read" {
    local remedy="cannot replay its standard input, which is a pipe; add '< FILE', or '< /dev/null'"
    echo data | { verify 125 reads && cat >rest; }
    one_message "$remedy"
    holds rest data
    mkfifo silent
    verify 125 reads <>silent
    one_message "$remedy"
    [ ! -e runs ]
}

@test "a terminal is refused" {
    needs_tool script
    exits 125 on_terminal --verify --func work "$BIN/fickle" steady </dev/null
    has out 'cannot replay its standard input, which is a terminal'
}

@test "conflicting options, and an unknown function" {
    refuses 125 'leave out --engine' --verify --engine fast "$BIN/fickle"
    refuses 125 'leave out --aslr' --verify --aslr "$BIN/fickle"
    refuses 125 "no function 'wrok'" --verify --func wrok "$BIN/fickle" quiet </dev/null
}

@test "an interrupt while stepping leaves the fast engine's counts, unverified" {
    verify 143 interrupts -o profile.json </dev/null
    has err 'not verified: interrupted by SIGTERM'
    expect .engine '"fast"' .complete true
}
