#!/usr/bin/env bats
# --ranges: values read off ranges.c, whose main() gives the inputs, and off operands.c.
# shellcheck disable=SC2016 # jq's variables

load helpers
load engines

KERNELS=(--func 'multiply_*' --func '*_shorts' --func subtract_longs --func 'divide_*')

setup_file() {
    build ranges gcc -O2 -g ranges.c
    build operands gcc -O1 operands.c
}

# COMMENT OP: a filter for the ranges of that operation, on the line with that comment.
at() {
    echo "[.ranges[] | select(.line == $(line_of ranges.c "/* $1 */") and .op == \"$2\")]"
}

# A compiler may swap two factors, and unroll a loop. So this takes the narrower and the wider factor
# over all instructions, and then their results.
WIDEST='[(map(.bits | min) | max), (map(.bits | max) | max), (map(.result.min) | min), (map(.result.max) | max)]'
EXPONENTS='map(.result) | [(map(.min_exponent | values) | min), (map(.max_exponent | values) | max),
    any(.has_nan), any(.has_infinity)]'

# The factors of ints are from -8 to 7 (4 bits) and from -2,000 to 3,080 (13). The extremes are
# 2,800 * -8 at i = 240, and 2,780 * 7 at i = 239. Those of shorts are from -11 to 20 (6) and from -200
# to 55 (9), with the extremes -169 * 20 and -200 * -11.
products_follow_source() {
    expect "$(at 'int product' mul) | $WIDEST" '[4, 13, 2800 * -8, 2780 * 7]' \
        "$(at 'int product' mul) | map(.count) | add" 255 \
        "$(at 'widened product' mul) | $WIDEST" '[6, 9, -169 * 20, -200 * -11]' \
        "$(at 'short product' mul) | $WIDEST" '[6, 9, -169 * 20, -200 * -11]' \
        "$(at 'dot product' mul) | $WIDEST" '[6, 9, -169 * 20, -200 * -11]' \
        "$(at 'dot product' mul) | map(.count) | add" 256 \
        "$(at 'long difference' sub) | map(.result.max) | max" '"9223372036854775806"' \
        "$(at 'long difference' sub) | map(.bits) | unique" '[[64, 2]]' \
        "$(at 'float product' mul) | $EXPONENTS" '[-3, 4 + 10, false, false]' \
        "$(at 'float product' mul) | map(.result.min) | min" '255 / 8 * -1024' \
        "$(at 'double quotient' div) | $EXPONENTS" '[-1070 - 1, 0, true, true]'
}

# COMPILER FLAG...
ranges_follow_source() {
    needs_tool "$1"
    "$@" -g -o ranges "$PROGRAMS/ranges.c"
    trace --engine fast --ranges "${KERNELS[@]}" ./ranges
    products_follow_source
    expect "$(at quotient div) | $WIDEST" '[3, 13, -1980 / 1, 3100 / 1]'
}

@test "ranges: gcc -O0" { ranges_follow_source gcc -O0; }
@test "ranges: gcc -O2" { ranges_follow_source gcc -O2; }
@test "ranges: gcc -O3, with pmuludq" { ranges_follow_source gcc -O3; }
@test "ranges: gcc -O3 -march=native" { ranges_follow_source gcc -O3 -march=native; }
@test "ranges: clang -O0" { ranges_follow_source clang -O0; }
@test "ranges: clang -O2" { ranges_follow_source clang -O2; }
@test "ranges: clang -O3 -march=native" { ranges_follow_source clang -O3 -march=native; }

# ISA COMPILER FLAG...
emulated_ranges_follow_source() {
    needs_tool "$2"
    needs_tool "qemu-$1"
    needs_tool gdb-multiarch
    # shellcheck disable=SC2034 # helpers.bash reads it; the native GDB may know no other processor
    local TRACER=("$STEPCOUNT")
    "${@:2}" -g -o ranges "$PROGRAMS/ranges.c"
    trace --engine fast --ranges "${KERNELS[@]}" ./ranges
    products_follow_source
    trace --verify --ranges --func dot_shorts --func multiply_floats --max-instructions 300 ./ranges
}

@test "ranges: AArch64" { emulated_ranges_follow_source aarch64 aarch64-linux-gnu-gcc -O3; }
@test "ranges: Arm" { emulated_ranges_follow_source arm arm-linux-gnueabihf-gcc -O3 -mfpu=neon; }
@test "ranges: RISC-V" { emulated_ranges_follow_source riscv64 riscv64-linux-gnu-gcc -O2; }

# Each range, as its opcode and the least and greatest of its inputs and its result.
BOUNDS='. as $all | .ranges[] | [$all.instructions[.instruction].opcode, ((.inputs[], .result) | .min, .max)]'

@test "both engines capture registers of each kind, and memory of each size" {
    needs_cpu avx2 fma
    natively "$BIN/operands"
    engines_agree --ranges --func in_places "$BIN/operands"
    cp fast.json profile.json
    expect "$BOUNDS" '["imul", 5, 5, -3, -3, -15, -15], ["sub", -15, -15, 77, 77, -92, -92],
        ["imul", 2, 2, 700, 700, 1400, 1400], ["sub", -100, -100, 1, 1, -101, -101],
        ["paddd", -3, 1, -3, 1, -6, 2], ["vpmulld", -3, 700, -3, 700, 1, 700 * 700],
        ["vpsubd", -3, 700, 1, 490000, 700 - 490000, 0], ["vpabsd", -489300, 0, 0, 489300],
        ["vpmaxsd", 0, 489300, -3, 700, 1, 489300], ["vpminsd", -489300, 0, -3, 700, -489300, 0]'
}

@test "both engines capture the conditions, masks and indexes that --dataflow needs" {
    needs_cpu avx2 fma
    natively "$BIN/operands"
    engines_agree --dataflow --func choosing "$BIN/operands"
    cp fast.json profile.json
    expect '.instructions[] | select(.opcode | test("mul")) | [.data_operations[].count] | add // 0' \
        '1, 0, 1, 1'
}

@test "a fault in an operand is the program's own, and a cut basic block keeps its values" {
    needs_cpu avx2 fma
    natively "$BIN/operands"
    engines_agree --ranges --func faulting "$BIN/operands"
    cp fast.json profile.json
    expect "$BOUNDS" '["imul", 9, 9, -2, -2, -18, -18], ["add", 1000, 1000, -18, -18, 982, 982],
        ["sub", -3, -3, 982, 982, -985, -985]'
    trace --engine fast --ranges --func in_places --max-instructions 2 "$BIN/operands"
    expect "$BOUNDS" '["imul", 5, 5, -3, -3, -15, -15]'
}

@test "lanes that nothing uses are left out, and a fused sum sees all of its product" {
    needs_cpu avx2 fma
    trace --engine fast --ranges --func horizontal_sum "$BIN/operands"
    expect "$BOUNDS" '["paddd", 4, 4, 5, 5, 9, 9]' '.ranges[].count' 1
    # (1 + 2^-30) * (1 - 2^-30) - 1 is -2^-60, though the product alone rounds to 1.
    trace --engine fast --ranges --func cancelling "$BIN/operands"
    expect '.ranges[] | [.op, .result.max_exponent]' '["add", -60], ["mul", 0]'
}

@test "what cannot be captured has a blank row and a note" {
    trace --engine fast --ranges --func square_extended --table ranges "$BIN/ranges"
    expect '.ranges[] | [.op, .type, .count, .inputs, .result.min]' '["mul", "f80", 1, [], null]'
    has err 'values of 1 operation could not be captured'
}

@test "a sum of profiles covers them all, and a saved one reads back the same" {
    trace --engine fast --ranges "${KERNELS[@]}" "$BIN/ranges"
    mv profile.json small.json
    trace --engine fast --ranges "${KERNELS[@]}" "$BIN/ranges" -100
    mv profile.json large.json
    exits 0 "$STEPCOUNT" merge -o profile.json small.json large.json
    # The second run has 254 products, of factors from -306,000 (20 bits) to 200,000.
    expect "$(at 'int product' mul) | $WIDEST" '[4, 20, -278000 * 7, -280000 * -8]' \
        "$(at 'int product' mul) | map(.count) | add" '255 + 254' \
        "$(at 'long difference' sub) | map(.bits) | unique" '[[64, 3]]'
    exits 0 stepcount report small.json --format json
    diff small.json out
}

@test "the estimate scales a multiplier by the product of its widths, for this input only" {
    trace --engine fast --ranges --func multiply_ints "$BIN/ranges"
    mv profile.json saved.json
    exits 0 stepcount report saved.json --model asic-45nm
    has out '^ +mul +i32 +255 +13 x 4 ' 'for this input only'
    exits 0 stepcount report saved.json --model cortex-m4 --format json
    lacks out narrowing
    stepcount report saved.json --model asic-45nm --format json >profile.json
    # The model's 32 x 32 multiplier takes 3.1 pJ and 3,495 um2.
    expect '.estimate.narrowing.units[0] | .op, .bits, (.narrow | .energy_pj, .area_um2 | . * 100 | round)' \
        '"mul", [13, 4], (255 * 3.1, 3495 | . * 13 * 4 / 32 / 32 * 100 | round)' \
        .estimate.narrowing.is_data_path false
}

@test "with --dataflow, only the data path is narrowed" {
    trace --engine fast --ranges --dataflow --func dot_shorts "$BIN/ranges"
    mv profile.json saved.json
    stepcount report saved.json --model asic-45nm --format json >profile.json
    # The sum of the 256 products is -61,696, which takes 17 bits. The pointers' sums are left out.
    expect '.estimate.narrowing | .is_data_path, (.units[] | [.op, .type, .bits])' \
        'true, ["mul", "i16", [9, 6]], ["add", "i32", [17]]'
}

@test "--ranges needs addresses, and is no part of --all-analyses" {
    refuses 125 '--ranges needs the addresses' --ranges --counts-only "$BIN/ranges"
    trace --engine fast --all-analyses --func square_extended "$BIN/ranges"
    expect .ranges null
}

@test "--help says that --all-analyses leaves out --ranges" {
    exits 0 "$STEPCOUNT" --help
    has out '--all-analyses  *Turn on all the analyses but --ranges and'
}
