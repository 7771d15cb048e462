#!/usr/bin/env bats
# Loops: entries and iterations read off the source of loops.c.
# shellcheck disable=SC2016 # the dollars are meant for jq

load helpers

# FUNCTION LOOPS: each loop is [depth, entries, iterations], and an outer one comes first.
loops_are() {
    while (($#)); do
        expect "loops_in(\"$1\") | map([.depth, .entries, .iterations])" "$2"
        shift 2
    done
}

# These loops are the same at every level of optimisation.
plain_loops_follow_source() {
    loops_are nest '[[1, 1, 3], [2, 3, 3 * 5], [3, 3 * 5, 3 * 5 * 7]]' \
        search '[[1, 2, 4 + 5]]' \
        inner_first '[[1, 1, 3], [2, 3, 3 * 5]]' \
        calling '[[1, 1, 5]]' \
        recursive '[[1, 1 + 3 + 9, 3 * (1 + 3 + 9)]]' \
        recovering '[[1, 1, 7]]' \
        threaded '[[1, 1, 12]]' \
        scale '[[1, 1, 49]]' \
        delaying '[[1, 1, 7]]'
}

# COMPILER FLAG...
all_loops_follow_source() {
    needs_tool "$1"
    "$@" -O0 -o loops "$PROGRAMS/loops.c"
    trace --func main ./loops
    plain_loops_follow_source
    loops_are triangle '[[1, 1, 7], [2, 7, 6 * 7 / 2]]' \
        at_bottom '[[1, 2, 6 + 5]]' \
        two_conditions '[[1, 2, 5 + 3]]' \
        skipping '[[1, 1, 7]]' \
        bare_nest '[[1, 1, 5], [2, 5, 5 * 3]]' \
        while_first '[[1, 1, 5], [2, 5, 5 * 3]]' \
        always_found '[[1, 1, 4]]' \
        break_last '[[1, 1, 5]]' \
        going_back '[[1, 1, 5]]'
    [ "${2-}" != -g ] || loops_are break_first '[[1, 1, 5 + 1]]'
}

@test "unoptimised loops have the iterations of their source, with GCC" {
    all_loops_follow_source gcc -g
    all_loops_follow_source gcc
}

@test "unoptimised loops have the iterations of their source, with Clang" {
    all_loops_follow_source clang -g
    all_loops_follow_source clang
}

@test "optimised loops nest, and have their lines and their costs per iteration" {
    local compiler line
    line=$(line_of loops.c 'for (int i = 0; i < rows')
    for compiler in gcc 'clang -fno-unroll-loops'; do
        needs_tool "${compiler%% *}"
        $compiler -O2 -g -fno-tree-vectorize -o loops "$PROGRAMS/loops.c"
        trace --func main ./loops
        plain_loops_follow_source
        expect 'loops_in("nest") | map(.line)' "[$line, $line + 1, $line + 2]" \
            '. as $p | loops_in("nest")[1:] | map($p.loops[.parent].line)' "[$line, $line + 1]" \
            'loops_in("nest")[0].parent' null \
            'loops_in("calling")[0].calls' '2 * 5' \
            'loops_in("scale")[0].per_iteration | [.flops, .bytes_read, .bytes_written]' '[2, 4, 4]'
        counts 'loops_in("scale")[0] | operations | floating' 'mul.f32=49 add.f32=49'
    done
}

@test "a loop goes on through an exception that it catches" {
    local build
    for build in 'g++ -O0' 'g++ -O2' 'clang++ -O0' 'clang++ -O2'; do
        needs_tool "${build%% *}"
        $build -g -o loops "$PROGRAMS/loops.cpp"
        trace --self --func catching ./loops
        loops_are catching '[[1, 2, 7 + 3]]'
        expect 'loops_in("catching")[0].line' "$(line_of loops.cpp 'for (int value')"
    done
}

@test "a Fortran loop with a step tests after its body, on its first line" {
    needs_tool gfortran
    printf '%s\n' 'subroutine stride(a, n)' 'integer :: a(n), n, i' 'do i = 1, n, 4' 'a(i) = i' 'end do' 'end' \
        'program main' 'integer :: a(10)' 'call stride(a, 10)' 'end' >stride.f90
    gfortran -O0 -g -o stride stride.f90
    trace --func stride ./stride
    expect '.loops | map([.line, .entries, .iterations])' '[[3, 1, 3]]'
}

@test "the table keeps the costliest loops, as a tree, also of a saved or merged profile" {
    gcc -O0 -g -o loops "$PROGRAMS/loops.c"
    trace --func nest --func triangle ./loops
    local line
    line=$(line_of loops.c 'for (int i = 0; i < rows')
    exits 0 stepcount report profile.json --table loops --top 4
    has out "^  loops.c:$line .* 1 +3 .*nest\$" "^    loops.c:$((line + 1)) .* 3 +15 " \
        "^      loops.c:$((line + 2)) .* 15 +105 " ' 1 +7 .*triangle$' '\.\.\. 1 more; '

    jq 'del(.loops)' profile.json >older.json
    exits 0 "$STEPCOUNT" merge -o profile.json older.json older.json
    loops_are triangle '[[1, 2, 2 * 7], [2, 2 * 7, 6 * 7]]'

    refuses 125 'counts-only' --counts-only --table loops --func nest ./loops
}
