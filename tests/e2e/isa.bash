# Loaded, after helpers.bash, by the files that trace other processors' programs. They run once,
# and skip where a tool is missing. Each run uses both engines and compares their profiles, unless a
# test picks one.
# shellcheck disable=SC2034 # helpers.bash reads TRACER

TRACER=("$STEPCOUNT" --verify)
declare -gA TRIPLES=([aarch64]=aarch64-linux-gnu [arm]=arm-linux-gnueabihf
                     [riscv64]=riscv64-linux-gnu [riscv32]=riscv64-linux-gnu)

use_engine() {
    TRACER=("$STEPCOUNT" --engine "$1")
}

needs_isa() {
    needs_tool gdb-multiarch
    needs_tool "qemu-$1"
    needs_tool "${TRIPLES[$1]}-gcc"
}

# cross ISA NAME ARG...: makes $BIN/NAME, unless it is there. Debian has no C library for riscv32, so
# there a program gets isa/start.c instead.
cross() {
    local bare=()
    needs_isa "$1"
    [[ $1 != riscv32 ]] ||
        bare=(-march=rv32gc -mabi=ilp32d -static -nostdlib -ffreestanding -mno-relax isa/start.c)
    [ -e "$BIN/$2" ] || build "$2" "${TRIPLES[$1]}-gcc" -g "${@:3}" "${bare[@]}"
}

# emulate ISA ARG...: runs QEMU by itself, with no lookups of symbols for its log to hold.
emulate() {
    local options=(-L "/usr/${TRIPLES[$1]}")
    [[ $1 != aarch64 ]] || options+=(-cpu neoverse-n1)
    LD_BIND_NOW=1 setarch -R "qemu-$1" "${options[@]}" "${@:2}"
}

# The options that make QEMU write each instruction that it executes to qemu.log.
logging_options() {
    case $("$1" --help) in
    *-one-insn-per-tb*) echo -one-insn-per-tb ;;
    *one-insn-per-tb=on*) echo -accel tcg,one-insn-per-tb=on ;;
    *) echo -singlestep ;;
    esac
    echo -d exec,nochain -D qemu.log
}

# FUNCTION CALLER: how often QEMU's log has each instruction, from the first of FUNCTION until CALLER
# runs again. The last three digits of an address name it, as they are the same in the file.
# QEMU logs an instruction beforehand, and takes that back if it then attends to something else.
logged_counts() {
    awk -v first="$1" -v caller="$2" '
        $1 == "Trace" && $NF == first { inside = 1 }
        $1 == "Trace" && $NF == caller { inside = 0 }
        $1 == "Trace" && inside { split($4, part, "/"); count[at = substr(part[2], length(part[2]) - 2)]++ }
        $1 == "Stopped" && inside { count[at]-- }
        END { printf "{"; for (at in count) printf "%s\"%s\": %d", n++ ? "," : "", at, count[at]; print "}" }
        ' qemu.log
}

agrees_with_log() {
    expect '.instructions | by(.offset | "000" + .[2:] | .[-3:]; .count)' "$(logged_counts "$@")"
}
