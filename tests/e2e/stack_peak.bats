# The stack's peak, against the stack pointer that the program itself reads.

load helpers
load isa

# PROGRAM: each of its functions has the depth that the program prints.
check_depths() {
    local name
    for name in small large aligned variable allocated nested tail; do
        exits 0 stepcount -o profile.json --func "$name" "$1"
        has out "^$name $(jq .stack_peak_bytes profile.json)$" || return
    done
}

@test "frames of each kind on x86-64" {
    use_engine fast
    local compiler
    for compiler in 'gcc -O0 -fstack-clash-protection' 'clang -O2'; do
        # shellcheck disable=SC2086 # the compiler comes with its option
        build depths $compiler -mno-red-zone stack_depths.c
        check_depths "$BIN/depths"
    done
}

@test "frames of each kind on other processors" {
    use_engine fast
    local isa
    for isa in aarch64 arm riscv64; do
        cross "$isa" "depths-$isa" -O2 -static stack_depths.c
        check_depths "$BIN/depths-$isa"
    done
}
