#!/bin/bash
# Builds the FIR filter for each processor that there is a compiler for, traces each with the same
# command, and draws what they executed side by side.
#
#     examples/across_processors.sh FOLDER
#
# It needs jq, gnuplot, qemu-user and the compilers named below.
set -euo pipefail
here=$(dirname "$0")
stepcount=${STEPCOUNT:-$(PATH=$here/../build:$PATH command -v stepcount)}
folder=${1:?name a folder for the profiles and the chart}
mkdir -p "$folder"

printf 'processor\tarithmetic\t"moves, loads and stores"\t"compares and branches"\tother\n' >"$folder/processors.tsv"
for triple in x86_64-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf riscv64-linux-gnu; do
    name=$folder/fir-${triple%%-*}
    if ! "$triple-gcc" -O2 -g -o "$name" "$here/fir.c" ||
        ! "$stepcount" --func fir -o "$name.json" --report "$name.txt" "$name" 8 >/dev/null; then
        echo "Leaving out $triple." >&2
        continue
    fi
    jq -r 'def among($names): [.classes[] | select(.name | test($names)) | .count] | add // 0;
           [among("integer|logic|float"), among("move|stack|shuffle"), among("compare|branch")] as $parts
           | [.arch, $parts[], .totals.instructions - ($parts | add)] | @tsv' \
        "$name.json" >>"$folder/processors.tsv"
done

cd "$folder"
cat processors.tsv
gnuplot <<'END'
set datafile separator tab
set style data histograms
set style histogram rowstacked
set style fill solid border rgb "white"
set boxwidth 0.6
set border 3
set tics nomirror
set yrange [0:*]
set key outside right top Left reverse invert
set title "Instructions for 512 multiply-adds of an FIR filter, at -O2"
colours = "0x0072b2 0xe69f00 0xd55e00 0x999999"
do for [kind in "svg pngcairo"] {
    eval "set terminal " . kind . " size 800,420 font 'sans,11' background 'white'"
    set output "processors." . kind[1:3]
    plot for [i=2:5] "processors.tsv" using i:xtic(1) title columnheader(i) lc rgb int(word(colours, i - 1))
}
END
echo "The chart is $folder/processors.svg."
