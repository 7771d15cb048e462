# Loaded, after helpers.bash, by the files that pick their own engines. tests/run runs them once.
# shellcheck disable=SC2034 # helpers.bash reads TRACER

TRACER=("$STEPCOUNT" ${STEPCOUNT_GDB:+--gdb "$GDB"})

# natively PROGRAM ARG...: leaves its output in the file `native`, and sets native_status.
natively() {
    native_status=0
    limited "$@" >native 2>/dev/null </dev/null || native_status=$?
}

# engines_agree ARG...: on all of the profile, and with the last native run on output and status.
engines_agree() {
    local engine
    for engine in step fast; do
        exits "$native_status" stepcount --engine $engine -o $engine.json --table summary \
            "$@" </dev/null &&
            diff -u native out && has $engine.json "^  \"engine\": \"$engine\",\$" ||
            fail "with --engine $engine $*" || return
    done
    diff -U0 -I '^  "engine": ' step.json fast.json >differences ||
        fail "the profiles differ for: $*" "$(head -n 30 differences)"
}

# OPTION... -- PROGRAM ARG...: runs the program natively.
natively_without_options() {
    local command=("$@")
    while [ "${command[0]}" != -- ]; do
        command=("${command[@]:1}")
    done
    natively "${command[@]:1}"
}

# agree_in_all_modes OPTION... -- PROGRAM ARG...
agree_in_all_modes() {
    local mode
    natively_without_options "$@"
    for mode in --counts-only --no-heap ''; do
        engines_agree ${mode:+"$mode"} "$@" || return
    done
}

# agree_stepping_once OPTION... -- PROGRAM ARG...: for a program that takes long to step. The fast
# engine's other modes must have the counts of the one stepped run. Leaves profile.json.
agree_stepping_once() {
    local parts='[totals, opcodes, classes, operations, self_costs, system_calls, .calls]'
    local mode stepped
    natively_without_options "$@"
    engines_agree "$@" && cp step.json profile.json && stepped=$(query "$parts") || return
    for mode in --counts-only --no-heap; do
        trace "-$native_status" --engine fast $mode "$@" </dev/null &&
            diff -u native out && expect "$parts" "$stepped" || return
    done
}
