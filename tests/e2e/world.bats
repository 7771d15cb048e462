#!/usr/bin/env bats
# The program runs as it would without stepcount. See world.c.

load helpers

setup_file() {
    build world gcc -O1 -D_GNU_SOURCE -Wl,-z,lazy world.c
}

# ARG...: the program prints the same, traced or not.
as_native() {
    exits 0 limited "${WRAPPER[@]}" "$BIN/world" "$@" && mv out native || return
    trace --func marker "$BIN/world" "$@" && diff -u native out
}

@test "arguments arrive as they are" {
    # shellcheck disable=SC2016
    as_native arguments '' ' ' 'two words' '"' "'" "\\" '$HOME' '`touch made`' '*' '>made' '~' \
        $'line\nbreak' $'\t\r' $'\xff\xfe' 'größe' "$(printf '%100000s' long)"
    [ ! -e made ]
}

@test "options end at the program's name" {
    trace --func marker "$BIN/world" arguments --help -- --func other -o made
    holds out "[$BIN/world]" '[arguments]' '[--help]' '[--]' '[--func]' '[other]' '[-o]' '[made]'
    expect '.run | [.functions, .command[1:]]' \
        '[["marker"], ["arguments", "--help", "--", "--func", "other", "-o", "made"]]'
}

@test "argv[0] is as typed: found on the PATH, or a link, or after --" {
    mkdir bin
    ln -s "$BIN/world" bin/-odd
    PATH=$PWD/bin:$PATH trace --func marker -- -odd arguments
    holds out '[-odd]' '[arguments]'
}

@test "a program may have any name" {
    local name=$'./a "b" \'c\' $d \\ \n;\xff'
    cp "$BIN/world" "$name"
    trace --func marker "$name" arguments
    holds out "[$name]" '[arguments]'
    counts self_costs 'marker=1'
}

@test "the environment is as it was given" {
    WRAPPER=(env -i "PATH=$PATH" EMPTY= $'ODD=a=b\n\xff' 'not a name=1' LINES=7 SHELL=/none)
    trace --func marker "$BIN/world" environment
    holds out "[PATH=$PATH]" '[EMPTY=]' $'[ODD=a=b\n\xff]' '[not a name=1]' '[LINES=7]' \
        '[SHELL=/none]'
}

@test "descriptors are inherited, and none is added" {
    as_native descriptors 7>>seven 9</dev/null
    holds seven 'to seven' 'to seven'
}

@test "a closed descriptor stays closed" {
    # shellcheck disable=SC2016
    WRAPPER=(sh -c 'exec "$@" <&-' -)
    as_native descriptors 7>seven
    lacks out '^0 '
}

@test "the folder, the umask, and ignored and blocked signals are inherited" {
    umask 027
    WRAPPER=(env --default-signal '--ignore-signal=HUP,PIPE,USR1' --block-signal=USR2)
    as_native inheritance
    holds out 'ignores 1' 'ignores 10' 'blocks 12' 'ignores 13' "umask 27 in $(pwd -P)"
}

@test "input and output pass through the region unchanged" {
    head -c 10000 "$BIN/world" >input
    trace --func copy_input --report tables "$BIN/world" streams <input
    cmp input out
    holds err 'to standard error'
    counts system_calls 'read=3+1 write=3' # of 4,096 bytes at a time
}

@test "the region may wait for its input" {
    trace --func copy_input "$BIN/world" streams < <(
        echo first
        await grep -qs first out
        echo second
    )
    holds out first second
    counts system_calls 'read=2+1 write=2'
}

@test "the program has the terminal" {
    needs_tool script
    exits 0 on_terminal --func marker "$BIN/world" terminal <<<typed
    has out 'terminals 111, foreground 1' 'read typed'
}

@test "the exit status is the program's" {
    trace -42 --func marker "$BIN/world" status 42
    expect '[.complete, .run.exit_status]' '[true, 42]'
    trace -255 --func marker "$BIN/world" status 255
}

@test "death by a signal gives 128 + N" {
    trace -134 --func marker "$BIN/world" die 6
    has err 'killed by SIGABRT'
    trace -137 --func marker "$BIN/world" die 9
    expect '[.totals.instructions, .run.exit_status]' '[1, 128 + 9]'
}

@test "a forked child runs unharmed and uncounted" {
    trace -9 --func marker "$BIN/world" child
    expect '[.calls, .totals.instructions]' '[1, 1]'
}

@test "addresses repeat from run to run" {
    setarch -R true || skip "address randomisation cannot be turned off here"
    trace --func marker "$BIN/world" layout
    mv out first
    trace --func marker "$BIN/world" layout
    has out '^randomised 0$'
    cmp first out
}

@test "--aslr leaves addresses random" {
    [ "$("$BIN/world" layout)" != "$("$BIN/world" layout)" ] || skip "addresses are not random here"
    trace --aslr --func marker "$BIN/world" layout
    has out '^randomised 1$'
    counts self_costs 'marker=1'
}

@test "the dynamic linker is counted only with --lazy-binding" {
    local linker='any(.modules[.functions[].module].path; test("/ld-"))' bound
    LD_BIND_NOW=1 trace --func first_call "$BIN/world" binding
    bound=$(query '[totals, self_costs, inclusive_costs]')
    trace --func first_call "$BIN/world" binding
    expect "$linker" false '[totals, self_costs, inclusive_costs]' "$bound"
    trace --lazy-binding --func first_call "$BIN/world" binding
    expect "$linker" true
    counts system_calls 'getppid=1'
}

@test "a lookup through a PLT of retpolines" {
    needs_tool ld.lld
    build guarded gcc -O1 -D_GNU_SOURCE -fuse-ld=lld -Wl,-z,lazy,-z,retpolineplt world.c
    trace --func first_call "$BIN/guarded" binding
    counts system_calls 'getppid=1'
    expect .complete true 'any(.modules[.functions[].module].path; test("/ld-"))' false
}

@test "calls that the dynamic linker makes for an auditor are counted" {
    build auditor.so gcc -shared -fPIC -D_GNU_SOURCE real/auditor.c
    trace --counts-only --func first_call env "LD_AUDIT=$BIN/auditor.so" "$BIN/world" binding
    counts system_calls 'getppid=1'
    has err 'auditor.so audits calls'
}
