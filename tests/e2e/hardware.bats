#!/usr/bin/env bats
# --model, sizing and `stepcount models`, on the example that docs/hardware.md works through.
# shellcheck disable=SC2016 # the backticks are meant for gnuplot

load helpers
load engines

setup_file() {
    build fir gcc -O2 -g ../../examples/fir.c
    cd "$BIN" && stepcount --func fir --dataflow --model asic-45nm --clock 200MHz --rate 312.5k \
        -o saved.json --format json --report shown.json ./fir 32 >/dev/null
}

# ARG...: the saved profile, costed again, in profile.json.
recost() {
    stepcount report "$BIN/saved.json" --format json "$@" >profile.json
}

@test "the FIR filter is priced and sized" {
    cp "$BIN/shown.json" profile.json
    # 32 samples of 64 taps. Each tap reads two floats, and each sample writes one. The three
    # memories are smaller than the model's smallest SRAM.
    local taps=$((32 * 64)) bytes=$((32 * 64 * 8 + 32 * 4))
    expect '[.estimate.rows[] | [.op, .type, .count]]' \
        "[[\"mul\", \"f32\", $taps], [\"d1\", \"byte\", $bytes], [\"add\", \"f32\", $taps]]" \
        '.estimate.energy_pj * 1000 | round' "$((taps * (3700 + 900) + bytes * 329))" \
        '.estimate.sizing | .budget_cycles, .fits, [.units[].needed]' '640, true, [4, 4, 4]' \
        '.estimate.sizing | .call_cycles, .design.ports' '1 + 4 + 64 * 5 + 1, {taps: 4, in: 4, out: 1}' \
        '.estimate.sizing.area_um2' "$((4 * 7700 + 4 * 4184 + (64 + 96 + 33) * 4 * 4 + 2 * 3 * 691))"
    lacks "$BIN/saved.json" '"estimate'
}

@test "a printed model is the built-in one, until it is edited" {
    "$STEPCOUNT" models >list
    has list '^asic-45nm ' '^asic-7nm ' '^fpga-zynq7 ' '^cortex-m4 '
    "$STEPCOUNT" models asic-45nm >'a,b.model'
    recost --model 'a,b.model' --clock 2e8 --rate 312,500
    cmp profile.json "$BIN/shown.json"

    sed '/^mul f32/s/3\.7/4.7/' 'a,b.model' >my.model
    recost --model my.model,asic-45nm --model CORTEX-M4
    expect '.estimate.model, .estimates[].model' '"asic-45nm (edited)", "asic-45nm", "cortex-m4"' \
        '.estimate.energy_pj - .estimates[0].energy_pj | round' $((32 * 64))
}

@test "the charts of estimates keep a model's name as text" {
    "$STEPCOUNT" models asic-7nm | sed 's/^name:.*/name: `touch ran`"@x/' >my.model
    exits 0 stepcount report "$BIN/saved.json" --model my.model,cortex-m4 --plot charts
    has out 'first-order estimate' 'another ISA' '^Models side by side'
    has charts/energy.svg 'mul f32' '`touch ran`'
    has charts/models.svg '`touch ran`' cortex-m4
    has charts/roofline.svg 'd1: 8 bytes a cycle'
    lacks charts/roofline.gp 'with labels' # the key names the points, which often coincide
    [ ! -e charts/ran ]
}

@test "the roofline's ticks are at powers of ten, though its axes are short" {
    exits 0 stepcount report "$BIN/saved.json" --model asic-45nm --plot charts
    grep -oE '>[0-9.]+<' charts/roofline.svg | tr -d '<>' >ticks
    has ticks '^0\.1$' '^1$'
    lacks ticks '[2-9]|1.*1'
}

@test "a bad model or rate is refused before the run" {
    printf 'stepcount-model: 1\nadd f32: energy_pj -1\n' >bad.model
    refuses 125 'bad.model:2: energy_pj cannot be negative' --model bad.model "$BIN/fir"
    refuses 125 "no model 'asic'.*asic-45nm" --model asic "$BIN/fir"
    refuses 125 'too large for a model' --model /dev/zero "$BIN/fir"
    refuses 125 'cannot read the model .*directory' --model . "$BIN/fir"
    refuses 125 "--clock takes .* not 'fast'" --model asic-7nm --clock fast --rate 1 "$BIN/fir"
    refuses 125 'sizing needs --rate' --model asic-7nm --clock 1G "$BIN/fir"
    refuses 125 "'estimate' needs a report with --model" --table estimate "$BIN/fir"
    "$STEPCOUNT" models asic-7nm >my.model
    refuses 125 'the model' --model my.model --report my.model "$BIN/fir"
    exits 125 "$STEPCOUNT" models asic
    one_message "no built-in model 'asic'"
}

@test "a call takes as long when other threads make calls beside it" {
    gcc -O1 -pthread -o sized "$PROGRAMS/sized.c"
    trace --func chain --dataflow --model asic-45nm ./sized
    stepcount report profile.json --model asic-45nm --clock 300MHz --rate 1M --format json >out
    mv out profile.json
    # 100 additions of 5 cycles, and at most a load before them.
    expect .calls '4 * 2' '.estimate.sizing | (.call_cycles / 5 | floor), .fits' '100, false'
    exits 0 stepcount report profile.json --table parallelism
    has out 'Instructions per call +10[0-9]\.' 'Cycles per call +50[0-4]\.'
}

# FUNCTION RATE FITS REASON: at 500 MHz.
verdict_is() {
    trace --func "$1" --dataflow --model asic-45nm ./verdicts
    stepcount report profile.json --model asic-45nm --clock 500MHz --rate "$2" --format json >out
    mv out profile.json
    expect ".estimate.sizing.fits" "$3" ".estimate.sizing.verdict | test(\"$4\")" true
}

@test "a verdict follows from the algorithm, in any build" {
    local compiler level
    for compiler in gcc clang; do
        needs_tool "$compiler"
        for level in -O0 -O2 '-O3 -march=native'; do
            # shellcheck disable=SC2086 # the flags are separate words
            "$compiler" $level -g -o verdicts "$PROGRAMS/verdicts.c"
            # Each of 256 symbols needs a product, a difference and a test: 10 cycles, or 2,560 in all.
            verdict_is equalise 250k false 'does not allow'
            verdict_is equalise 10k true 'allows'
            # Nothing takes longer than one load, product and store.
            verdict_is scale 5M true 'it takes 6 cycles'
            # The 256 additions of 5 cycles are one chain, after a load.
            verdict_is sum 400k false 'at least 1,281 cycles'
        done
    done
}

@test "the arrays on the stack are measured" {
    local compiler level
    for compiler in gcc clang; do
        needs_tool "$compiler"
        for level in -O0 -O2 '-O3 -march=native'; do
            # shellcheck disable=SC2086 # the flags are separate words
            "$compiler" $level -g -o verdicts "$PROGRAMS/verdicts.c"
            trace --func reverse_sums --dataflow ./verdicts
            expect .stack_array_bytes '256 * 4'
        done
    done
}

@test "storage does not grow with the runs that are summed, or with blocks that were freed" {
    local sizing=(--model asic-45nm --clock 1G --rate 1k --format json)
    local storage=.estimate.sizing.storage_bytes
    cp "$BIN/saved.json" one.json
    "$STEPCOUNT" merge one.json "$BIN/saved.json" -o two.json
    "$STEPCOUNT" merge one.json two.json "${sizing[@]}" >profile.json
    expect .run.summed 3 "$storage" '(64 + 96 + 33) * 4'

    trace --func fir --cache "$BIN/fir" 4
    mv profile.json one.json && cp one.json two.json
    "$STEPCOUNT" merge one.json two.json "${sizing[@]}" >profile.json
    # The taps, the samples under them, the results and the return address.
    expect "$storage" '(64 + 63 + 4 + 4) * 4 + 8'

    gcc -O1 -pthread -o sized "$PROGRAMS/sized.c"
    stepcount --func scratch --self "${sizing[@]}" --report profile.json ./sized
    expect .calls 10 "$storage / 100000 | floor" 1
}
