#!/usr/bin/env bats
# Bad input gives one message and a status, prints no tables and spoils no file. The program prints
# "finished", so `refuses` also shows that it did not run.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load once

setup_file() {
    build app gcc -O1 -g finding/main.c finding/fir.c
    cd "$BIN" && trace --func fir_low ./app
}

# REGEX ARG...: the program ran, but there was nothing to count.
counts_nothing() {
    echo precious | tee profile.json >tables
    exits 125 stepcount -o profile.json --report tables --plot charts "${@:2}" || return
    : >out
    one_message "$1" && holds profile.json precious && holds tables precious && [ ! -e charts ]
}

# REGEX FILE ARG...
report_refuses() {
    refuses 125 "$1" report "${@:2}"
}

# mock_gdb ACTION: a GDB that agrees to everything until it is asked to attach.
mock_gdb() {
    cat >gdb <<END
#!/bin/bash
while read -r line; do
    token=\${line%%-*}
    if [[ \$line == *-target-attach* ]]; then
        echo "\${line##* }" >attached
        $1
    else
        echo "\$token^done"
    fi
done
END
    chmod +x gdb
}

@test "an unknown function gets near names" {
    counts_nothing "no function 'fir_lwo' in .*app; did you mean 'fir_low'" -f fir_lwo "$BIN/app"
    counts_nothing "no function 'zzz\*' in .*--list" --func 'zzz*' "$BIN/app"
}

@test "a name in a stripped program" {
    strip -o app "$BIN/app"
    counts_nothing 'stripped.*--list' --func fir_low ./app
}

@test "an address that is no function's" {
    counts_nothing "no function '0xfffffff'" --func 0xfffffff "$BIN/app"
}

@test "a function that was never entered" {
    counts_nothing "'unused' was never entered" --func unused "$BIN/app"
}

@test "an inlined function without debug information" {
    strip --strip-debug -o app "$BIN/app"
    counts_nothing "no function 'melted' .*if it was inlined, a build with -g" --func melted ./app
}

@test "a region that --skip leaves empty" {
    counts_nothing 'nothing was counted: --skip' --func fir_low --skip fir_low "$BIN/app"
}

@test "a function's name is never a command to GDB" {
    local name=$'x"\n-interpreter-exec console "shell touch made'
    counts_nothing 'no function' --func "$name" "$BIN/app"
    [ ! -e made ]
}

@test "a missing program" {
    refuses 127 'cannot run ./absent: no such file' ./absent
    refuses 127 "no program 'absent' on the PATH" absent
    cp "$BIN/app" forgot-the-dot
    refuses 127 'did you mean \./forgot-the-dot' forgot-the-dot
    refuses 125 'no program to run' --func main
}

@test "a file that is no program" {
    printf '#!/bin/sh\necho finished\n' >script
    echo words >text
    touch empty
    head -c 200 "$BIN/app" >truncated
    gcc -c -o object "$PROGRAMS/finding/fir.c"
    chmod +x script text empty truncated object
    install -m 644 "$BIN/app" unmarked
    mkdir folder
    refuses 126 './script is a script.*--follow-children' ./script
    refuses 126 './text is not an ELF' ./text
    refuses 126 './empty is empty' ./empty
    refuses 126 './truncated is truncated' ./truncated
    refuses 126 './object is not a program' ./object
    refuses 126 'chmod \+x' ./unmarked
    refuses 126 './folder.* (directory|folder)' ./folder
}

@test "a program for a processor that has no decoder" {
    cp "$BIN/app" power
    printf '\025' | dd of=power bs=1 seek=18 conv=notrunc status=none # e_machine = EM_PPC64
    refuses 126 './power is built for ppc64.*x86-64, aarch64, arm, riscv32 and riscv64' ./power
    as --32 -o old.o <<<'.globl _start; _start: ret'
    ld -m elf_i386 -o old old.o
    refuses 126 './old is built for .*x86-64' ./old
}

@test "a program whose dynamic linker is missing" {
    gcc -o app "$PROGRAMS"/finding/{main,fir}.c -Wl,--dynamic-linker=/absent/ld.so
    refuses 127 'dynamic linker' --func main ./app
}

@test "a program whose library is missing" {
    gcc -shared -fPIC -o libfir.so "$PROGRAMS/finding/fir.c"
    gcc -o app "$PROGRAMS/finding/main.c" -L. -lfir
    exits 125 stepcount --func main ./app
    has err 'libfir\.so: cannot open' '^stepcount: .*status 127'
    lacks err Summary
}

@test "bad options" {
    refuses 125 'unknown option --fnuc; --help' --fnuc main "$BIN/app"
    refuses 125 'missing argument for --func' --func
    refuses 125 'cannot be empty' --func '' "$BIN/app"
    refuses 125 "'0xg' is not an address" --func 0xg "$BIN/app"
    refuses 125 "no engine 'slow'.*step" --engine slow "$BIN/app"
    refuses 125 "no format 'xml'.*csv" --format xml "$BIN/app"
    refuses 125 "no table 'heaps'.*allocations" --table summary,heaps "$BIN/app"
    refuses 125 '--self needs --func' --self "$BIN/app"
    refuses 125 '--calls needs --func' --calls 1 "$BIN/app"
    refuses 125 '--kill needs a limit' --kill --func main "$BIN/app"
}

@test "bad numbers" {
    local number
    for number in 0 -1 1.5 1,0 ten '' 99999999999999999999; do
        refuses 125 "--calls takes a whole number.*'$number'" -f main --calls "$number" "$BIN/app"
    done
    refuses 125 '--max-instructions takes' --max-instructions 0 "$BIN/app"
    refuses 125 '--top takes' --top -1 "$BIN/app"
}

@test "--help and --version are no errors" {
    exits 0 stepcount --help
    has out '--func=NAME' '--plot=DIR'
    exits 0 stepcount report --help
    has out '--annotate'
    exits 0 stepcount --version
    has out '^stepcount [0-9]+\.[0-9]+'
}

@test "an output that cannot be written is found before the run" {
    mkdir folder
    touch file
    refuses 125 'cannot write absent/p.json: No such file' -o absent/p.json "$BIN/app"
    refuses 125 'cannot write folder: Is a directory' -o folder "$BIN/app"
    refuses 125 'cannot write file/tables: Not a directory' --report file/tables "$BIN/app"
    refuses 125 'cannot write file: Not a directory' --plot file "$BIN/app"
    refuses 125 'empty name' -o '' "$BIN/app"
}

@test "a read-only output is left alone" {
    echo precious >kept
    chmod 444 kept
    [ ! -w kept ] || skip "this user may write any file"
    refuses 125 'cannot write kept: Permission denied' -o kept "$BIN/app"
    holds kept precious
}

@test "an output may not replace an input or another output" {
    cp "$BIN/app" "$BIN/profile.json" .
    refuses 125 'also the program' -o app ./app
    refuses 125 'also the profile' -o same --report ./same ./app
    report_refuses 'also the profile' profile.json --report profile.json
    cmp app "$BIN/app"
    cmp profile.json "$BIN/profile.json"
}

@test "a full disk fails the run, but the tables are still shown" {
    exits 125 stepcount --func fir_low -o /dev/full "$BIN/app"
    has err '^stepcount: cannot write /dev/full: No space' '^Summary'
}

@test "a profile that is missing, truncated or foreign" {
    echo precious >tables
    head -c 500 "$BIN/profile.json" >cut.json
    touch empty.json
    echo '{"traceEvents": []}' >foreign.json
    jq '.version = 99' "$BIN/profile.json" >newer.json
    jq '.functions[0].module = 99' "$BIN/profile.json" >damaged.json
    report_refuses 'absent\.json.*No such file' absent.json
    report_refuses 'cut\.json is .*not a whole one' cut.json --report tables --plot charts
    report_refuses 'empty\.json is empty' empty.json
    report_refuses 'foreign\.json is JSON, but not a stepcount profile' foreign.json
    report_refuses 'app is not a stepcount profile' "$BIN/app"
    report_refuses 'version 99.*newer stepcount' newer.json
    report_refuses '\.functions\[0\]\.module is out of range' damaged.json
    report_refuses 'cannot read \.: it is a folder' .
    report_refuses 'standard input is .*not a whole one' - <cut.json
    report_refuses 'takes one profile' cut.json empty.json
    holds tables precious
    [ ! -e charts ]
}

@test "a table that the run would not record is refused before it" {
    refuses 125 "'sites'.*without --no-heap" --no-heap --table summary,sites "$BIN/app"
    refuses 125 "'memory'.*without --counts-only" --counts-only --table memory "$BIN/app"
}

@test "a table that a profile lacks is refused by name, and noted under 'all'" {
    trace --no-heap --func fir_low "$BIN/app"
    report_refuses "'allocations'.*without --no-heap" profile.json --table allocations --format csv
    exits 0 stepcount report profile.json --table all
    has out '^Memory traffic' "'allocations' was not recorded"
}

@test "without gnuplot, the tables, the profile and the scripts are still written" {
    WRAPPER=(env PATH=/absent)
    trace -125 --gdb "$GDB" --func fir_low --plot charts --report tables "$BIN/app"
    : >out
    one_message 'install gnuplot'
    has tables '^Summary'
    (cd charts && printf '%s\n' *) >files
    holds files {functions,mix,operations}.{dat,gp}
}

@test "a missing GDB" {
    refuses 125 "cannot run GDB as './absent'.*install GDB" --gdb ./absent "$BIN/app"
    WRAPPER=(env PATH=/absent)
    refuses 125 "cannot run GDB as 'gdb'.*install GDB" --gdb gdb "$BIN/app"
}

@test "a program that is no GDB" {
    refuses 125 "'false' is not a working GDB.*--gdb PATH" --gdb false "$BIN/app"
}

@test "a GDB that is refused ptrace" {
    # shellcheck disable=SC2016
    mock_gdb 'echo "$token^error,msg=\"ptrace: Operation not permitted.\""'
    refuses 125 'Operation not permitted.*SYS_PTRACE.*ptrace_scope' --gdb ./gdb "$BIN/app"
    [ ! -e "/proc/$(cat attached)" ]
}

@test "a GDB that dies as it attaches" {
    mock_gdb 'echo "out of luck"; exit 1'
    refuses 125 'GDB ended unexpectedly .*out of luck.*--gdb PATH' --gdb ./gdb "$BIN/app"
    [ ! -e "/proc/$(cat attached)" ]
}

@test "a program with a subcommand's name is traced after --" {
    exits 125 "$STEPCOUNT" diff
    one_message 'diff'
    exits 0 stepcount --counts-only --max-instructions 10 -- diff /dev/null /dev/null
    has err 'Program +diff /dev/null /dev/null'
}
