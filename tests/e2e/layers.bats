#!/usr/bin/env bats
# The includes of the sources keep to the table of layers in docs/architecture.md. A module is a .c
# file together with its header, and with NAME_private.h if it has one.

load helpers
load once

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")

# ROOT: prints each module, and a module that it includes, as paths without an extension.
includes() {
    (cd "$1" && grep -rE --include='*.[chS]' '^#include "[^"]*/' driver mi reports) |
        sed -E 's/\.[chS]:#include "/ /; s/\.h".*//; s/_private\b//g' | awk '$1 != $2' | sort -u
}

# ROOT: prints the includes that the table does not allow. A folder may use what its row names, and
# what those use.
forbidden() {
    includes "$1" | awk -F '|' '
        function layer_of(path,    best, layer) {
            for (layer in layers)
                if (index(path, layer) == 1 && length(layer) > length(best))
                    best = layer
            return best
        }
        function may_use(from, to,    between) {
            if (from == to || (from, "everything") in uses)
                return 1
            for (between in layers)
                if ((from, between) in uses && may_use(between, to))
                    return 1
            return 0
        }
        FILENAME != "-" {
            if (NF != 5 || $2 !~ /^ `[a-z\/]+\/` $/)
                next
            gsub(/[ `]/, "", $2)
            gsub(/[ `]/, "", $4)
            layers[$2]
            for (i = split($4, names, ","); i > 0; i--)
                uses[$2, names[i]]
            next
        }
        {
            split($0, pair, " ")
            from = layer_of(pair[1])
            if (!from || !may_use(from, layer_of(pair[2])))
                print
        }' <(sed -n '/^## Layers/,/^## [^L]/p' "$1/docs/architecture.md") -
}

# ROOT: prints each pair of folders with one parent of which the first includes from the second.
sibling_includes() {
    includes "$1" | awk '{
        a = split($1, from, "/")
        b = split($2, to, "/")
        parent = ""
        for (i = 1; i < a && i < b && from[i] == to[i]; i++)
            parent = parent from[i] "/"
        if (i < a && i < b)
            print parent from[i], parent to[i]
    }'
}

# Reads pairs, and prints the members of their cycles.
cycles() {
    { tsort 2>&1 >/dev/null || true; } | sed -n '/input contains a loop/!s/^tsort: //p' | sort -u
}

# ROOT: prints the folders that have more than 16 modules.
crowded() {
    (cd "$1" && find driver mi reports -name '*.[chS]') | sed 's/\..$//' | sort -u |
        sed 's,/[^/]*$,,' | uniq -c | awk '{ count[$2] += $1 }
            END { for (folder in count) if (count[folder] > 16) print folder }'
}

# A tree that breaks each rule once, so that each check is seen to fail.
setup_file() {
    mkdir -p "$BIN"/{docs,mi,reports/{a,b},driver/{low,middle,high}}
    cd "$BIN" || return
    # shellcheck disable=SC2016 # Markdown's quotes
    printf '%s\n' '## Layers' '| `driver/low/` | job | nothing |' \
        '| `driver/middle/` | job | `driver/low/` |' '| `driver/high/` | job | `driver/middle/` |' \
        '| `reports/` | job | nothing |' >docs/architecture.md
    echo '#include "driver/low/x.h"' >driver/high/x.c
    echo '#include "driver/middle/y.h"' >driver/low/y.c
    echo '#include "reports/b/x.h"' >reports/a/x.c
    echo '#include "reports/a/x.h"' >reports/b/x.h
    touch mi/{1..17}.c driver/high/{1..15}.{c,h}
}

@test "each folder includes only what the table allows" {
    forbidden "$BIN" >found
    holds found 'driver/low/y driver/middle/y'
    forbidden "$ROOT" >found
    holds found
}

@test "no modules include each other" {
    includes "$BIN" | cycles >found
    holds found reports/a/x reports/b/x
    includes "$ROOT" | cycles >found
    holds found
}

@test "no folders with one parent include each other" {
    sibling_includes "$BIN" | cycles >found
    holds found reports/a reports/b
    sibling_includes "$ROOT" | cycles >found
    holds found
}

@test "no folder has more than 16 modules" {
    crowded "$BIN" >found
    holds found mi
    crowded "$ROOT" >found
    holds found
}
