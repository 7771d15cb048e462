#!/usr/bin/env bats
# libiberty is linked statically, and its files have different licences.

load helpers
load once

@test "the manual and the package name each file that the program takes from libiberty" {
    local checkout=$BATS_TEST_DIRNAME/../.. file
    # An archive's member is in the program if a symbol that it exports is.
    nm --defined-only --just-symbols "$STEPCOUNT" >linked
    nm --defined-only --extern-only --portability --print-file-name \
        "$(gcc -print-file-name=libiberty.a)" 2>/dev/null |
        awk 'NR == FNR { linked[$1]; next } $2 in linked { print $1 }' linked - |
        sed -E 's/.*\[(.*)\.o\]:/\1/' | sort -u >files
    has files '^cp-demangle$'
    while read -r file; do
        has "$checkout/docs/install.md" "\`$file\\.o\`"
        has "$checkout/packaging/notice" " $file\\.c"
    done <files
}
