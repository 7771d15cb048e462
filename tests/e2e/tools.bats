#!/usr/bin/env bats
# What the environment says to the program's dynamic linker or interpreter reaches the program, and
# not the tools that stepcount starts.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers
load isa

setup_file() {
    build app gcc -O1 print_environment.c
    build fatal.so gcc -shared -fPIC fatal_to_tools.c
    # Each tool needs one of these, and stepcount none.
    mkdir "$BIN/broken"
    touch "$BIN"/broken/{libtinfo.so.6,libreadline.so.8,libcairo.so.2,libgnutls.so.30}
}

SETTINGS=("LD_LIBRARY_PATH=$BIN/broken" PYTHONHOME=/absent 'PYTHONPATH=/a,b' MALLOC_PERTURB_=7
          GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

# PROGRAM OPTION...
gets_settings() {
    WRAPPER=(env "${SETTINGS[@]}")
    trace --func kernel "${@:2}" "$1" "${SETTINGS[@]%%=*}"
    holds out "${SETTINGS[@]}"
    expect .calls 1
}

# Prints the environment to the file NAME.env, and then runs the tool.
spy_on() {
    mkdir -p spies
    printf '#!/bin/bash\nenv >%q\nexec %q "$@"\n' "$PWD/$1.env" "${2:-$(command -v "$1")}" >"spies/$1"
    chmod +x "spies/$1"
}

@test "a native program gets the variables that would break GDB" {
    gets_settings "$BIN/app" --gdb "$GDB"
    exits 0 stepcount --gdb "$GDB" --version
    has out '^GDB [0-9]'
}

@test "an emulated program gets them too" {
    cross aarch64 emulated -O1 print_environment.c
    gets_settings "$BIN/emulated"
}

@test "a library that is preloaded for an emulated program is not loaded into QEMU" {
    cross aarch64 emulated -O1 print_environment.c
    cross aarch64 foreign.so -shared -fPIC fatal_to_tools.c
    # The name stands for a library of each processor, so that stepcount can load it as well.
    mkdir native foreign
    cp "$BIN/fatal.so" native
    cp "$BIN/foreign.so" foreign/fatal.so
    WRAPPER=(env LD_LIBRARY_PATH="$PWD/native:$PWD/foreign" LD_PRELOAD=fatal.so)
    trace --func check_name "$BIN/emulated" LD_PRELOAD
    holds out LD_PRELOAD=fatal.so
    expect .calls 1
}

@test "GDB, gnuplot and llvm-mca get none of the dynamic linker's variables, and all others" {
    local tool
    needs_tool gnuplot
    needs_tool llvm-mca
    spy_on gdb "$GDB"
    spy_on gnuplot
    spy_on llvm-mca
    SETTINGS+=("LD_PRELOAD=$BIN/fatal.so" LD_AUDIT= OLD_SETTING=kept "PATH=$PWD/spies:$PATH")
    gets_settings "$BIN/app" --plot charts --cpu skylake
    [ -s charts/mix.png ]
    for tool in gdb gnuplot llvm-mca; do
        has "$tool.env" '^OLD_SETTING=kept$'
        lacks "$tool.env" '^(LD_|GLIBC_TUNABLES|MALLOC_)'
    done
    lacks gdb.env '^PYTHON'
}
