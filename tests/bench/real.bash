# Whole real programs against Valgrind, and the cost of a large profile.
# shellcheck disable=SC2154 # tests/bench/run sets $work

# shellcheck source=peers.sh
source tests/bench/peers.sh

command -v lua5.4 >/dev/null || fail "the benchmark 'real' needs lua5.4"
[[ -x /usr/bin/python3 ]] || fail "the benchmark 'real' needs python3"
export PYTHONHASHSEED=0
# shellcheck disable=SC2046 # the flags are separate words
gcc -E -O2 -I. $(pkg-config --cflags glib-2.0) mi/parser.c -o "$work/parser.i"
lua=(lua5.4 tests/bench/inputs/tables.lua 14)
python=(/usr/bin/python3 -B tests/bench/inputs/records.py 12000)
compiler=("$(gcc -print-prog-name=cc1)" -quiet -O2 "$work/parser.i" -o /dev/null)

# LABEL PROGRAM [ARG]... These runs are long enough for one round to do.
compare_modes() {
    kernel='' program=("${@:2}") pinned=()
    race native
    row "$1, alone" "${seconds[native]}"
    options=(--counts-only) && ROUNDS=1 compare "  --counts-only; Callgrind" callgrind
    options=() && ROUNDS=1 compare "  default; DHAT" dhat
    options=(--cache --branch) && ROUNDS=1 compare "  --cache --branch; Callgrind" simulating
}

comparison_heading
compare_modes Lua "${lua[@]}"
compare_modes Python "${python[@]}"
compare_modes cc1 "${compiler[@]}"

# Debian's Lua has no debug information, so this needs one that was built with -O2 -g.
if [[ ${LUA_WITH_DEBUG_INFO-} ]]; then
    program=("$LUA_WITH_DEBUG_INFO" "${lua[@]:1}") options=(--fields)
    ROUNDS=1 compare "Lua with -O2 -g, --fields; DHAT" dhat
fi

# The interpreter makes its state once, and then allocates for the rest of the run.
program=(lua5.4 tests/bench/inputs/tables.lua 140) options=(--func luaL_newstate)
compare "a tiny region in a Lua run; no tool" native

# LABEL ARG...
time_and_memory() {
    quietly peak /usr/bin/time -o "$work/time" -f '%e %M' "$STEPCOUNT" "${@:2}"
    read -ra cells <"$work/time"
    row "$1" "${cells[@]}"
}

echo
echo "cc1's profile: seconds, and peak resident KiB"
time_and_memory "a run that does not save it" "${compiler[@]}"
time_and_memory "a run that saves it" -o "$work/cc1.json" "${compiler[@]}"
time_and_memory "report, on $(du -m "$work/cc1.json" | cut -f1) MB" report "$work/cc1.json"
