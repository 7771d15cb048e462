# A 250 x 250 matrix product on other processors, against QEMU by itself.
# shellcheck disable=SC2154 # tests/bench/run sets $work

alone() {
    "${emulator[@]}"
}

default() {
    "$STEPCOUNT" --func matmul -o "$work/profile.json" "${traced[@]}"
}

counts_only() {
    "$STEPCOUNT" --func matmul --counts-only "${traced[@]}"
}

# NAME
compare() {
    race alone default counts_only
    expect "the number of FLOPs" "$(jq .totals.flops "$work/profile.json")" $((2 * 250 ** 3))
    row "$1" "$(instructions_in "$work/profile.json")" "${seconds[alone]}" \
        "${seconds[default]}" "$(ratio "${seconds[default]}" "${seconds[alone]}")" \
        "${seconds[counts_only]}" "$(ratio "${seconds[counts_only]}" "${seconds[alone]}")"
}

echo "A matrix product under QEMU: instructions, and seconds alone, by default and with --counts-only"
for triple in aarch64-linux-gnu arm-linux-gnueabihf riscv64-linux-gnu; do
    traced=("$work/matmul" 250)
    emulator=("qemu-${triple%%-*}" -L "/usr/$triple" "${traced[@]}")
    if command -v "${emulator[0]}" >/dev/null &&
        "$triple-gcc" -O2 -g -o "$work/matmul" examples/matmul.c 2>/dev/null; then
        compare "${triple%%-*}"
    else
        row "$triple: left out, as docs/targets.md's tools are not all there"
    fi
done

traced=(--machine mps2-an386 "$work/matmul.elf")
emulator=(qemu-system-arm -machine mps2-an386 -display none -semihosting -kernel "$work/matmul.elf")
sed 's/LENGTH = 64K/LENGTH = 4M/' examples/cortex_m4/board.ld >"$work/board.ld"
if command -v "${emulator[0]}" >/dev/null &&
    arm-none-eabi-gcc -O2 -g -mcpu=cortex-m4 -mfloat-abi=hard -nostartfiles --specs=nano.specs \
        --specs=rdimon.specs -T "$work/board.ld" -o "$work/matmul.elf" \
        tests/bench/programs/firmware.c 2>/dev/null; then
    compare "Cortex-M4 firmware, single precision"
else
    row "firmware: left out, as docs/targets.md's tools are not all there"
fi

stepped() {
    "$STEPCOUNT" --engine step --func fir -o "$work/profile.json" "$work/fir" 80
}

if command -v gdb-multiarch >/dev/null &&
    aarch64-linux-gnu-gcc -O2 -g -o "$work/fir" examples/fir.c 2>/dev/null; then
    race stepped
    row "A FIR filter on AArch64, stepped" "$(instructions_in "$work/profile.json")" "${seconds[stepped]}"
fi
