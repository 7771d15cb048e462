# Loaded by every test file. The environment chooses what is tested:
#   STEPCOUNT         the binary; build/stepcount by default
#   STEPCOUNT_ENGINE  step by default
#   STEPCOUNT_GDB     the GDB on the PATH by default
#   STEPCOUNT_TIMEOUT seconds after which a run counts as hung

bats_require_minimum_version 1.5.0

PROGRAMS=$(realpath "$BATS_TEST_DIRNAME/../programs")
STEPCOUNT=$(realpath "${STEPCOUNT:-$BATS_TEST_DIRNAME/../../build/stepcount}")
BIN=$BATS_FILE_TMPDIR
TIMEOUT=${STEPCOUNT_TIMEOUT:-60}
GDB=$(command -v "${STEPCOUNT_GDB:-gdb}")
[[ $GDB == /* ]] || GDB=$PWD/$GDB
TRACER=("$STEPCOUNT" --engine "${STEPCOUNT_ENGINE:-step}" ${STEPCOUNT_GDB:+--gdb "$GDB"})
WRAPPER=() # a command, such as env, through which a test has stepcount run

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -c 0
    unset LD_BIND_NOW NO_COLOR
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

needs_cpu() {
    local feature
    for feature; do
        grep -qw "$feature" /proc/cpuinfo || skip "this processor has no $feature"
    done
}

needs_tool() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# build NAME COMPILER ARG...: makes $BIN/NAME. Sources are named from tests/programs.
build() {
    (cd "$PROGRAMS" && "${@:2}" -o "$BIN/$1")
}

# line_of FILE TEXT: the number of the one line of a test program that holds TEXT.
line_of() {
    [ "$(grep -cF -- "$2" "$PROGRAMS/$1")" = 1 ] || fail "not one line of $1 has '$2'" || return
    grep -nF -- "$2" "$PROGRAMS/$1" | cut -d: -f1
}

# address_of FILE SYMBOL: written as stepcount writes it.
address_of() {
    nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "0x", $1); print $1 }'
}

limited() {
    timeout --foreground --kill-after 5 "$TIMEOUT" "$@" 3>&-
}

stepcount() {
    if [ "${1-}" = report ]; then
        limited "${WRAPPER[@]}" "$STEPCOUNT" "$@"
    else
        limited "${WRAPPER[@]}" "${TRACER[@]}" "$@"
    fi
}

# exits STATUS COMMAND...: leaves the command's output in the files out and err.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [ "$status" = "$1" ] || fail "status $status, not $1, from: ${*:2}" "$(cat err)"
}

# trace [-STATUS] ARG...: records profile.json, whose parts must add up to its totals.
trace() {
    local status=0
    if [[ $1 == -[0-9]* ]]; then
        status=${1#-}
        shift
    fi
    rm -f profile.json
    exits "$status" stepcount -o profile.json "$@" && expect discrepancies '[]'
}

# query FILTER: the filter may use the definitions in profile.jq.
query() {
    jq -rcS -L "$BATS_TEST_DIRNAME" "include \"profile\"; $1" profile.json
}

# expect FILTER VALUE [FILTER VALUE]...: both are jq expressions. jq is slow to start, hence pairs.
expect() {
    local checks=() filter='' differences
    while (($#)); do
        filter+="${filter:+,} ([$1] as \$got | [$2] as \$wanted | select(\$got != \$wanted)
            | \$ARGS.positional[${#checks[@]}], \"  expected \\(\$wanted[])\", \"  got      \\(\$got[])\")"
        checks+=("$1")
        shift 2 || return
    done
    differences=$(jq -r -L "$BATS_TEST_DIRNAME" "include \"profile\"; $filter" profile.json \
        --args "${checks[@]}") || return
    [ -z "$differences" ] || fail "$differences"
}

# counts FILTER 'KEY=SUM...' [FILTER 'KEY=SUM...']...: every key that is not named must be zero.
counts() {
    local pairs=() words word object
    while (($#)); do
        read -ra words <<<"${2//$'\n'/ }"
        object=
        for word in "${words[@]}"; do
            object+="${object:+,}\"${word%%=*}\": $((${word#*=}))"
        done
        pairs+=("$1 | nonzero" "{$object} | nonzero")
        shift 2 || return
    done
    expect "${pairs[@]}"
}

# has FILE REGEX...
has() {
    local pattern
    for pattern in "${@:2}"; do
        grep -qE -- "$pattern" "$1" || fail "no '$pattern' in $1:" "$(cat "$1")" || return
    done
}

lacks() {
    [ -f "$1" ] || fail "there is no file $1" || return
    if grep -E -- "$2" "$1" >&2; then
        fail "'$2' is in $1"
    fi
}

# holds FILE LINE...: and nothing else.
holds() {
    diff -u <((($# == 1)) || printf '%s\n' "${@:2}") "$1"
}

# one_message REGEX: stepcount said that, on one line, and printed nothing else.
one_message() {
    has err "^stepcount: .*$1" || return
    [ "$(wc -l <err)" = 1 ] || fail "more than one line:" "$(cat err)" || return
    holds out
}

# refuses STATUS REGEX ARG...
refuses() {
    exits "$1" stepcount "${@:3}" && one_message "$2"
}

# --counts-only must agree with a full run, which other tests check against the source.
counts_only_agrees() {
    local parts='[totals, opcodes, classes, operations, self_costs, system_calls, .calls]' full
    trace "$@" || return
    full=$(query "$parts") || return
    trace --counts-only "$@" && expect "$parts" "$full" '[.areas, .allocations]' '[null, null]'
}

# await COMMAND...
await() {
    local deadline=$((SECONDS + TIMEOUT))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.05
    done
}

# Sets program_pid, stepcount_pid and gdb_pid once endless.c has written them to the file `ready`.
await_ready() {
    await test -e ready && read -r program_pid stepcount_pid gdb_pid <ready
}

# STATUS: of the run that a test started in the background, whose id is in $job.
ends_with() {
    local status=0
    wait "${job:?}" || status=$?
    [ "$status" = "$1" ] || fail "status $status, not $1" "$(cat err)"
}

nothing_left() {
    local pid
    for pid in "$program_pid" "$stepcount_pid" "$gdb_pid"; do
        [ ! -e "/proc/$pid" ] || fail "left behind: $(cat "/proc/$pid/stat")" || return
    done
}

# on_terminal ARG...: runs stepcount on a terminal of its own, which is fed from standard input.
on_terminal() {
    local command
    printf -v command '%q ' "${WRAPPER[@]}" "${TRACER[@]}" "$@"
    SHELL=$BASH TERM=xterm limited script -qefc "stty cols 100; exec $command" /dev/null
}
