#!/usr/bin/env bats
# The fields of types that DWARF describes only in part, and the advice on their layout.

load helpers
load once

# TABLE TYPE COLUMN: prints that column of the type's rows, which must come before any with a comma.
column_of() {
    stepcount report profile.json --table "$1" --top 0 --format csv | jq -Rnr --arg type "$2" --arg key "$3" '
        [inputs | split(",")] | (.[0] | index($key)) as $at | map(select(.[0] == $type)[$at]) | join(" ")'
}

# TABLE TYPE COLUMN VALUES
column_is() {
    local got
    got=$(column_of "$1" "$2" "$3")
    [ "$got" = "$4" ] || fail "$3 of $2 in $1 is '$got', not '$4'"
}

c_is_advised() {
    needs_tool "$1"
    "$@" -g -pthread -o advised "$PROGRAMS/layout/advised.c"
    trace --fields --sharing --func 'kernel_*' ./advised
    # The tag is read in one turn of ten, which is 9% of the accesses.
    column_is layout 'struct value' accesses '30 300'
    column_is layout 'struct value' hot 'true true'
    stepcount report profile.json --table fields --top 50 >rows
    has rows 'as\.whole \*'
    lacks rows 'as\.real'
    # The header stays in front of the hot members.
    column_is layout 'struct object' proposed_offset '0 8 16 32 24'
    stepcount report profile.json --table advice --format csv >rows
    has rows '^struct queue,.*,keep,"several threads' '^struct meter,.*,keep,"several threads' \
        '^struct counter,.*,keep,"several threads' '^struct cell,.*,either,' \
        '^struct local,.*,keep,"several threads' '^struct _IO_FILE,.*,none,it belongs to a library' \
        '^struct theirs,.*,none,it belongs to a library' '^struct link,.*,keep,$' \
        '^struct setting,.*,either,' '^struct refilled,.*,keep,"several threads'
}

@test "unions, threads, headers and a library's types: gcc -O0" { c_is_advised gcc -O0; }
@test "unions, threads, headers and a library's types: gcc -O2" { c_is_advised gcc -O2; }
@test "unions, threads, headers and a library's types: clang -O0" { c_is_advised clang -O0; }
@test "unions, threads, headers and a library's types: clang -O2" { c_is_advised clang -O2; }

@test "the heat map names a union's bytes after its first long field" {
    needs_tool gnuplot
    gcc -O2 -g -pthread -o advised "$PROGRAMS/layout/advised.c"
    trace --fields --func kernel_union --plot charts ./advised
    has charts/fields.dat '"as\.whole"'
    lacks charts/fields.dat '"as\.real"'
}

containers_are_counted() {
    local each='price.loads=100 count.loads=100'
    needs_tool "$1"
    "$@" -g -o containers "$PROGRAMS/layout/containers.cpp"
    trace --type "containers.cpp:$(line_of layout/containers.cpp '// list')=Listed" \
        --func 'kernel_*' ./containers
    counts 'fields("struct Diamond") | with_entries(select(.key | test("vptr") | not))' \
        'Base::refs.loads=100 Tail::last.loads=100 Right::right.loads=100 own.loads=100' \
        'fields("struct Listed")' "$each" 'fields("struct Mapped")' "$each" \
        'fields("struct Hashed")' "$each" 'fields("struct Shared")' "$each"
    expect '[.fields[] | select(.field == "Base::refs" or .field == "Tail::last").offset]' "$(./containers)" \
        '.layouts | named("struct Mapped").instances' 100
    column_is layout 'struct Listed' proposed_offset '128 12 0 136 8'
}

@test "virtual bases and containers' elements: g++ -O0" { containers_are_counted g++ -O0; }
@test "virtual bases and containers' elements: g++ -O2" { containers_are_counted g++ -O2; }
@test "virtual bases and containers' elements: clang++ -O0" { containers_are_counted clang++ -O0; }
@test "virtual bases and containers' elements: clang++ -O2" { containers_are_counted clang++ -O2; }

# Prints {TYPE: [misses, those after reordering, those after a split]}.
predictions() {
    stepcount report profile.json --table advice --format csv | jq -Rnc '
        [inputs | split(",")] | map(select(.[0] | test("^struct [A-Z]")) | {(.[0]): (.[-3:]
            | map(tonumber) | [.[0], .[0] - .[1], .[0] - .[2]])}) | add'
}

# COMPILER LEVEL KERNEL TYPES: the types are in the order of their savings.
savings_come_true() {
    local way all=()
    needs_tool "$1"
    for way in SPLIT REORDERED NOW; do
        "$1" "$2" -g -D$way -o savings "$PROGRAMS/layout/savings.cpp"
        trace --fields --cache --func "$3" ./savings
        all=("$(predictions)" "${all[@]}")
    done
    expect "${all[0]} | keys_unsorted | map(ltrimstr(\"struct \")) | join(\" \")" "\"$4\""
    # Each prediction is within a tenth of the present misses.
    # shellcheck disable=SC2016 # the variables are jq's
    expect "[${all[0]}, ${all[1]}, ${all[2]}]"' as $runs | [$runs[0] | to_entries[] | (1, 2) as $way
        | select((.value[$way] - $runs[$way][.key][0] | fabs) > .value[0] / 10)]' '[]'
}

@test "applying the advice saves the predicted misses: g++ -O2" {
    savings_come_true g++ -O2 kernel_large 'InOrder TwoLoops Shuffled Listed'
    # Each loop misses once for each struct, wherever its member is.
    column_is advice 'struct TwoLoops' advice split
    # After reordering, one struct in eight still has its two hot members in different lines.
    column_is advice 'struct Shuffled' advice either
}

@test "the prediction knows when the data comes to fit in D1: clang++ -O0" {
    savings_come_true clang++ -O0 kernel_small Small
}

@test "a cold member that every visit uses is not split off, and a few misses get no advice" {
    g++ -O2 -g -o savings "$PROGRAMS/layout/savings.cpp"
    trace --fields --cache --func kernel_visited ./savings
    column_is layout 'struct visited' hot 'true true false false'
    column_is advice 'struct visited' advice keep
    column_is advice 'struct rare' advice keep
}

@test "the example's prediction is exact" {
    gcc -O2 -g -o particles "$PROGRAMS/../../examples/particles.c"
    trace --fields --cache --func simulate ./particles
    # Each of ten steps then misses one line of each of 1,000 structs, and not three.
    column_is advice 'struct particle' reordered_d1_saved $((10 * 1000 * 2))
}

@test "Fortran's derived types have fields" {
    local level
    needs_tool gfortran
    for level in -O0 -O2; do
        gfortran $level -g -fno-inline -o bodies "$PROGRAMS/layout/bodies.f90"
        trace --fields --func '*weigh*' ./bodies
        counts 'fields("struct bodies::body")' 'mass.loads=20+100 position.loads=10*30'
        expect '[.layouts[].name | select(contains("["))] | length > 0 and all(startswith("descriptor of "))' true
    done
}

@test "Rust's enums and hash tables have fields, and only #[repr(C)] structs are reordered" {
    local level
    rustc --version 2>/dev/null | grep -qE ' 1\.(6[6-9]|[7-9][0-9]|[0-9]{3})' || skip "no rustc 1.66 or later"
    for level in 0 2; do
        rustc --edition 2021 -C opt-level=$level -g -o shapes "$PROGRAMS/layout/shapes.rs"
        trace --fields --func shapes::kernel --func shapes::total ./shapes
        counts 'fields("struct shapes::Shape")' '(tag).loads=100 Circle.r.loads=50 Rect.w.loads=50 Rect.h.loads=50' \
            'fields("struct shapes::Account")' 'balance.loads=110'
        column_is advice 'struct shapes::Free' advice split
        column_is advice 'struct shapes::Fixed' advice either
    done
    rustc --edition 2021 -g --crate-type lib "$PROGRAMS/layout/third_party/theirs.rs"
    rustc --edition 2021 -g --extern theirs=libtheirs.rlib "$PROGRAMS/layout/crates.rs"
    trace --fields --func crates::kernel ./crates
    column_is advice 'struct crates::Mine' advice split
    column_is advice 'struct theirs::Theirs' advice none
}
