#!/bin/bash
# Builds firmware.c, starts it on an emulated Cortex-M4, and costs two calls of its filter.
#
#     examples/cortex_m4/run.sh [OPTION]...     the options are stepcount's
#
# It needs gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
set -euo pipefail
here=$(dirname "$0")
stepcount=${STEPCOUNT:-$(PATH=$here/../../build:$PATH command -v stepcount)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

arm-none-eabi-gcc -O2 -g -mcpu=cortex-m4 -mfloat-abi=hard -nostartfiles \
    --specs=nano.specs --specs=nosys.specs -T "$here/board.ld" -o "$work/firmware.elf" "$here/firmware.c"

# For a real board, --remote and its probe's GDB server take the place of --machine.
"$stepcount" --machine mps2-an386 --func fir --calls 2 --model cortex-m4 "$@" "$work/firmware.elf" \
    >"$work/serial" # The firmware sends raw bytes.
