#!/usr/bin/env bats
# Which libraries --list shows. Those that it should are those that the dynamic linker finds.
# shellcheck disable=SC2034,SC2016 # helpers.bash reads WRAPPER; the linker reads $ORIGIN

load helpers
load isa

# FILE OPTION...: a library with the function `marked`.
library() {
    mkdir -p "$(dirname "$1")"
    "${CC:-gcc}" -shared -fPIC -Wl,--no-as-needed -o "$@" -x c - <<<'int marked(void) { return 0; }'
}

# FILE OPTION...
program() {
    "${CC:-gcc}" -Wl,--no-as-needed -o "$@" -x c - <<<'int main(void) { return 0; }'
}

# PROGRAM FILE...: --list and ldd both find `marked` in just these.
finds() {
    exits 0 stepcount --list marked "$1"
    holds err
    grep '^/' out >listed
    holds listed "${@:2}"
    "${WRAPPER[@]}" ldd "$(realpath "$1")" | grep -o "$PWD/[^ ]*" | xargs realpath -s >loaded
    holds loaded "${@:2}"
}

@test "nothing is executed, not even the dynamic linker" {
    gcc -static -o linker -x c - <<<$'#include <fcntl.h>\nint main(void) { creat("ran", 0600); }'
    library libone.so
    program app -L. -lone -Wl,-rpath,'$ORIGIN' -Wl,--dynamic-linker="$PWD/linker"
    exits 0 stepcount --list ./app
    has out "^$PWD/libone\.so$" ' marked$'
    [ ! -e ran ]
}

@test "LD_LIBRARY_PATH comes after DT_RPATH, and before DT_RUNPATH" {
    library own/libone.so
    library other/libone.so
    program old -Lown -lone -Wl,--disable-new-dtags,-rpath,'${ORIGIN}/own'
    program new -Lown -lone -Wl,--enable-new-dtags,-rpath,'/absent:$ORIGIN/own'
    finds ./new "$PWD/own/libone.so"
    WRAPPER=(env LD_LIBRARY_PATH="$PWD/other")
    finds ./old "$PWD/own/libone.so"
    finds ./new "$PWD/other/libone.so"
}

@test "the libraries of libraries, each once, and what is preloaded" {
    library lib/deep/libthree.so
    library lib/libtwo.so -Llib/deep -lthree -Wl,-rpath,'$ORIGIN/deep'
    library lib/libone.so -Llib -ltwo -Llib/deep -lthree
    library first.so
    mkdir bin elsewhere
    program bin/app -Llib -lone -ltwo -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib:$ORIGIN/../lib/deep'
    ln -s ../bin/app elsewhere/link
    WRAPPER=(env LD_PRELOAD="$PWD/first.so")
    finds elsewhere/link "$PWD"/{first,lib/libone,lib/libtwo,lib/deep/libthree}.so
}

@test "the system's libraries are those that ldd names" {
    local pair
    program app -lm -lz
    for pair in qsort:libc cbrt:libm deflate:libz; do
        exits 0 stepcount --list "${pair%:*}" ./app
        grep '^/' out >listed
        holds listed "$(ldd ./app | grep -o "/[^ ]*/${pair#*:}\.so[^ ]*")"
    done
}

@test "a library that is missing is named, and the rest is listed" {
    library away/libone.so
    program app -Laway -lone
    exits 0 stepcount --list ./app
    has out ' main$'
    has err '^stepcount: cannot read the library libone\.so, .*LD_LIBRARY_PATH'
}

@test "another processor's libraries, under its sysroot and not those of this one" {
    needs_tool aarch64-linux-gnu-gcc
    library native/libone.so
    CC=aarch64-linux-gnu-gcc library root/usr/lib/libone.so
    CC=aarch64-linux-gnu-gcc program app -Lroot/usr/lib -lone
    exits 0 stepcount --list qsort ./app
    has out '^/usr/aarch64-linux-gnu/lib/libc\.so\.6$'
    LD_LIBRARY_PATH=$PWD/native exits 0 stepcount --sysroot root --list marked ./app
    has out "^$PWD/root/usr/lib/libone\.so$"
    lacks out native
}
