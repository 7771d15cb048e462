#!/usr/bin/env bats
# --units, --ports and --explore, against schedules that are worked out by hand. In asic-45nm a load
# or store takes 1 cycle; in f32, a multiplication takes 4, an addition 5 and a division 16.
# shellcheck disable=SC2016 # jq's variables

load helpers
load once

N=256

setup_file() {
    local compiler level
    for compiler in gcc clang; do
        command -v "$compiler" >/dev/null || continue
        for level in -O0 -O2 '-O3 -march=native'; do
            # shellcheck disable=SC2086 # the flags are separate words
            build "build-$compiler${level%% *}" "$compiler" $level -g schedules.c -lm
        done
    done
    cd "$BIN" && record products "$BIN/build-gcc-O2" && mv saved.json products.json
}

# FUNCTION PROGRAM [OPTION]...
record() {
    exits 0 stepcount --engine fast --func "$1" --dataflow -o saved.json "${@:3}" "$2"
}

# OPTION...: the saved profile's estimate, in profile.json.
estimate() {
    stepcount report saved.json --format json --model asic-45nm "$@" >profile.json
}

# FUNCTION CHECK: runs the check on the function's profile from each build.
in_all_builds() {
    local program
    for program in "$BIN"/build-*; do
        echo "${program##*/}"
        record "$1" "$program"
        "$2"
    done
}

check_products() {
    estimate --units mul.f32=4 --clock 500MHz --rate 10M --explore
    # The last of N / k rounds takes 1 + 4 + 1 cycles. In 50 cycles, k = 6 is the least.
    expect '.estimate.schedule | .cycles, .limited_by, .fits' "$N / 4 + 5, [\"mul.f32\"], false" \
        .estimate.schedule.area_um2 "4 * 7700 + 2 * ($N * 4 * 4 + 3 * 691)" \
        '.estimate.schedule.energy_pj * 100 | round' "$N * (370 + 2 * 4 * 46)" \
        '[.estimate.designs[].cycles]' "[($N / (1, 2, 3, 4) | ceil) + 5]" .estimate.chosen null \
        '.estimate.sizing | .fits, .call_cycles, .units[0].needed, .design.ports' \
        'true, 6, 6, {x: 6, y: 6}'
}

@test "independent products share the multipliers" {
    in_all_builds products check_products
}

@test "a call lasts while its units are busy" {
    cp "$BIN/products.json" saved.json
    printf 'stepcount-model: 1\nmul f32: cycles 0\n' >instant.model
    stepcount report saved.json --format json --model instant.model --units mul=2 >profile.json
    expect '.estimate.schedule | .cycles, .units[0].utilization' "$N / 2, 1"
    # In 100 cycles a multiplier has time for 12 products. The result of a 13th would be ready, but
    # the next call would find the multiplier busy.
    printf 'stepcount-model: 1\nmul f32: cycles 2 interval 8\n' >slow.model
    stepcount report saved.json --format json --model slow.model --units mul=20 --clock 100M \
        --rate 1M >profile.json
    expect '.estimate.schedule | .cycles, .fits' '13 * 8, false' \
        '.estimate.sizing | .fits, .units[0].needed' "true, ($N / 12 | ceil)"
}

@test "the first calls of a long run prove no fit, but --calls judges them" {
    cat >late.c <<'END'
float x[500], z[1000];
__attribute__((noinline)) void late(int distance)
{
    for (int i = 500; i < 1000; i++)
        z[i] = z[i - distance] * x[i - 500] + 1;
}
int main(int argc, char **argv)
{
    for (int call = 0; call < 20000; call++)
        late(call < 3000 ? 500 * argc : argc);
}
END
    gcc -O1 -g late.c -o late
    record late ./late
    # The graph has 250,000 operations, which are 250 calls of 1 + 4 + 5 + 1 cycles. The later calls
    # have the same work, but take 500 times as long.
    estimate --clock 100M --rate 100k
    expect '.estimate | .sizing.fits, .schedule.fits' 'null, null' \
        '.estimate.sizing.verdict | test("250 of the 20,000 calls. These first calls fit.* --calls 250 ")' true
    estimate --clock 100M --rate 10M
    expect .estimate.sizing.fits false
    record late ./late --calls 250
    estimate --clock 100M --rate 100k
    expect '.estimate.sizing | .fits, .call_cycles' 'true, 1 + 4 + 5 + 1'
}

check_serial_sum() {
    estimate --units add.f32=8
    expect '.estimate.schedule | .cycles, .limited_by, .memories[0].ports' \
        "1 + $N * 5, [\"dependences\"], 1"
}

@test "a serial sum gains nothing from more adders" {
    in_all_builds serial_sum check_serial_sum
}

check_tree() {
    estimate --units add.f32=1
    # On one adder, the last of the first level's four sums starts 3 cycles late.
    expect '.estimate.schedule | .critical_path_cycles, .cycles' '1 + 3 * 5, 1 + 3 + 3 * 5'
}

@test "a tree takes its depth" {
    in_all_builds tree check_tree
}

check_integer_sum() {
    estimate --ports whole=8
    # Eight values arrive in each cycle. The last meet in 3 levels, and then join what the
    # earlier ones have left, which takes another.
    expect .estimate.schedule.cycles "$N / 8 + 3 + 1"
}

@test "an integer sum is the same tree in every build" {
    in_all_builds integer_sum check_integer_sum
}

check_recurrence() {
    estimate --units fma.f32=2
    expect .estimate.schedule.cycles "$N * (4 + 5) + 1"
}

@test "a recurrence takes its latency for each element" {
    in_all_builds recurrence check_recurrence
}

check_halves() {
    estimate --ports x=1
    expect '.estimate.schedule | .cycles, .limited_by' "$N + 5 + 1, [\"x\"]"
    estimate --ports x=2
    expect .estimate.schedule.cycles "$N / 2 + 5 + 1"
}

@test "two ports halve the time of one" {
    in_all_builds halves check_halves
}

check_smooth() {
    estimate --clock 100MHz --rate 10M
    # Three products, a sum and a store; of those, only the sum is on the recurrence, with one product.
    expect '.estimate.schedule | .calls, .cycles, .interval' '24, 3 * 4 + 5 + 1, 4 + 5' \
        '.estimate.sizing | .fits, (.verdict | test("overlap the calls"))' 'false, true'
}

@test "calls can overlap as far as their state allows" {
    in_all_builds smooth check_smooth
}

check_softmax() {
    estimate --clock 500MHz --rate 1k
    expect '[.estimate.schedule.units[] | {(.name): .per_call}] | add' \
        "{\"exp.f32\": $N, \"add.f32\": $N, \"div.f32\": $N}" \
        '.estimate.sizing | .fits, .storage_bytes, (.verdict | test("no cycles for exp f32"))' \
        "null, 2 * $N * 4, true"
    estimate --model ./exp.model --units div=2 --clock 500MHz --rate 1k
    expect '.estimates[0] | .schedule.cycles, .sizing.fits' "1 + 20 + $N * 5 + $N / 2 * 16 + 1, true"
}

@test "exp is one operation, and gives a verdict once the model has its cycles" {
    { "$STEPCOUNT" models asic-45nm && echo 'exp f32: cycles 20'; } >exp.model
    in_all_builds softmax check_softmax
}

check_scratchpad() {
    estimate --clock 500MHz --rate 10k
    expect '.estimate.sizing | .storage_bytes, .fits' '(1024 * 16 + 16 + 16) * 4, true'
}

@test "an array on the stack is a memory, and --cache does not move it off the chip" {
    local power
    in_all_builds scratchpad check_scratchpad
    record scratchpad "$BIN/build-gcc-O2"
    check_scratchpad
    power=$(query .estimate.sizing.power_mw)
    record scratchpad "$BIN/build-gcc-O2" --cache
    check_scratchpad
    expect .estimate.sizing.power_mw "$power"
    record scratchpad "$BIN/build-gcc-O2" --cache --d1 1024,2,64 --ll 2048,2,64
    check_scratchpad
    expect '.estimate.rows | any(.op == "dram")' true
}

@test "a fused multiply-add has its own unit if the model has one" {
    needs_cpu fma
    { "$STEPCOUNT" models asic-45nm && echo 'fma f32: cycles 6 energy_pj 4 area_um2 9000'; } >fma.model
    build fused gcc -O2 -mfma -g schedules.c -lm
    record recurrence "$BIN/fused"
    stepcount report saved.json --format json --model fma.model --units fma.f32=1 >profile.json
    expect .estimate.schedule.cycles "1 + $N * 6 + 1" \
        '[.estimate.rows[] | select(.group == "operation") | .op, .count]' "[\"fma\", $N]"
}

@test "a run explores as a report does, and the chosen design's options give that design" {
    local options explore=(--model fpga-zynq7 --explore --clock 100MHz --rate 2M)
    stepcount report "$BIN/products.json" "${explore[@]}" --format json >profile.json
    # With 2 cycles for a load, 50 cycles leave 44 rounds.
    expect '.estimate.chosen | .cycles, .dsp, .fits' "($N / 6 | ceil) + 6, 6 * 3, true"
    exits 0 stepcount --engine fast --func products --dataflow "${explore[@]}" --table designs \
        --top 0 --report run.txt "$BIN/build-gcc-O2"
    stepcount report "$BIN/products.json" "${explore[@]}" --table designs --top 0 | cmp - run.txt
    read -ra options < <(sed -n 's/.*fast enough (\*) has \(.*\)\.$/\1/p' run.txt)
    stepcount report "$BIN/products.json" --model fpga-zynq7 "${options[@]}" --format json >named.json
    expect '.estimate.chosen | .cycles, .lut' "$(jq '.estimate.schedule | "\(.cycles), \(.lut)"' -r named.json)"
}

@test "the designs are drawn, in files and on the page" {
    needs_tool gnuplot
    exits 0 stepcount report "$BIN/products.json" --model asic-45nm --explore --clock 1G --rate 20M \
        --plot charts --report page.html
    has charts/designs.svg 'Cycles per call' 'Dynamic power' 'Chosen: --units mul.f32=6'
    has page.html 'Chosen: --units mul.f32=6' 'Pareto designs for asic-45nm'
    [ -s charts/designs.png ] && [ -s charts/designs.pdf ]
}

@test "what cannot be scheduled is refused with the reason" {
    local program=$BIN/build-gcc-O2 asic=(--model asic-45nm)
    refuses 125 '--units needs --model too' --dataflow --units mul.f32=2 "$program"
    refuses 125 'and not a CPU' --dataflow --model cortex-m4 --explore "$program"
    refuses 125 'only a run with --dataflow' "${asic[@]}" --explore "$program"
    refuses 125 "no unit 'mult.f32'.* mul, div" --dataflow "${asic[@]}" --units mult.f32=2 "$program"
    exits 125 "$STEPCOUNT" sweep --param n=1,2 --dataflow "${asic[@]}" --explore -- "$program" '{n}'
    one_message 'are for one profile'
    exits 125 stepcount report "$BIN/products.json" "${asic[@]}" --ports z=1
    has err "no memory 'z' for --ports; the data path has x, y"
    exits 0 stepcount report "$BIN/products.json" "${asic[@]}" --units mul.f64=1
    has out 'mul.f64 limits nothing'

    cp "$BIN/products.json" copy.json
    "$STEPCOUNT" merge "$BIN/products.json" copy.json -o sum.json 2>notes
    refuses 125 'as a sum or an old profile does' report sum.json "${asic[@]}" --explore
    jq '.graph.nodes |= .[:20]' copy.json >damaged.json
    exits 125 stepcount report damaged.json "${asic[@]}"
    has err 'graph is damaged'
}
