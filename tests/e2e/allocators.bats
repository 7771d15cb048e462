#!/usr/bin/env bats
# jemalloc, tcmalloc, mimalloc, musl and a program's own pool. See allocators/.
# shellcheck disable=SC2034 # helpers.bash reads WRAPPER

load helpers

POOL=(--pool-alloc pool_get=arg2 --pool-alloc 'pool_array=arg2*arg3' --pool-alloc pool_node=48
    --pool-free pool_put=arg2)
BLOCKS='[.allocations[] | [.allocator, .size, .stores, .loads, .freed]]'

setup_file() {
    build pool gcc -O1 -g -fno-builtin allocators/pool.c
}

# LIBRARY PACKAGE
needs_library() {
    [[ $(gcc -print-file-name="lib$1.a") == /* ]] || skip "$2 is not installed"
}

family() {
    g++ -O1 -g -fno-builtin -pthread -o family "$PROGRAMS/allocators/family.cpp" "$@"
}

# FUNCTION BLOCKS: leaves out what the allocator makes for itself.
makes() {
    trace --func "$1" ./family &&
        expect "[.sites[].frame.function_name] as \$sites
                | .allocations |= map(select(.made_in_region and \$sites[.site] == \"$1\"))
                | $BLOCKS" "$2"
}

standard_blocks() {
    makes standard '[["malloc", 40, 1, 2, true], ["calloc", 48, 3, 4, true],
                     ["posix_memalign", 56, 5, 6, true], ["operator new", 24, 7, 8, true],
                     ["realloc", 200, 9, 10, true]]' &&
        counts 'area("heap")' 'stores=25 bytes_written=25*8 loads=30 bytes_read=30*8'
}

# NAME MACRO BLOCKS: linked in both ways, and preloaded.
in_every_way() {
    local libraries
    for libraries in "-l$1" "-l:lib$1.a"; do
        family "-D$2" "$libraries" && standard_blocks && makes extended "$3" || return
    done
    # It is preloaded into stepcount too, where a sanitizer would report its start-up as a leak.
    WRAPPER=(env "LD_PRELOAD=$(gcc -print-file-name="lib$1.so")" LSAN_OPTIONS=detect_leaks=0)
    family && standard_blocks && expect "any(.modules[]; .path | test(\"$1\"))" true
}

@test "jemalloc" {
    needs_library jemalloc libjemalloc-dev
    in_every_way jemalloc JEMALLOC '[["mallocx", 40, 1, 2, true], ["rallocx", 200, 3, 4, true],
                                     ["xallocx", 208 + 8, 5, 6, true], ["mallocx", 24, 7, 8, true]]'
}

@test "tcmalloc" {
    needs_library tcmalloc_minimal libgoogle-perftools-dev
    in_every_way tcmalloc_minimal TCMALLOC \
        '[["tc_malloc_skip_new_handler", 40, 1, 2, true], ["operator new", 24, 3, 4, true]]'
}

# COUNT: the blocks have 8, 16 and so on bytes, and one store each.
blocks_grow() {
    expect '[.allocations[] | [.size, .stores, .freed]]' "[range(1; $1 + 1) | [8 * ., 1, true]]"
}

@test "mimalloc" {
    [[ $(gcc -print-file-name=libmimalloc.so) == /* ]] || skip "libmimalloc-dev is not installed"
    family -lmimalloc && standard_blocks
    gcc -O1 -g -o mimalloc "$PROGRAMS/allocators/mimalloc.c" -lmimalloc
    trace --func makers ./mimalloc
    blocks_grow 23
    expect 'allocation(16).allocator' '"mi_zalloc"' '[.sites[].frame.function_name] | unique' '["makers"]'
    trace --func resizers ./mimalloc
    blocks_grow 16
    expect '[.allocations[1:][].replaces]' '[.allocations[:-1][].id]'
    trace --func strings ./mimalloc
    expect '[.allocations[] | select(.allocator | test("dup")) | [.size, .stores, .freed]]' \
        '[[7 + 1, 1, true], [15 + 1, 1, false], [399 + 1, 1, false], [23 + 1, 1, true],
          [31 + 1, 1, false]]'
}

@test "musl's allocators call each other, and make one block" {
    needs_tool musl-gcc
    local link
    for link in -static -pie; do
        musl-gcc -O1 -g -fno-builtin "$link" -o nested "$PROGRAMS/allocators/nested.c"
        trace --func nested ./nested
        expect "$BLOCKS" '[["calloc", 48, 1, 0, true], ["memalign", 24, 2, 0, true],
                           ["aligned_alloc", 256, 3, 0, true], ["posix_memalign", 56, 4, 0, true],
                           ["realloc", 2000, 5, 0, true]]' \
            'allocation(2000).replaces' 'allocation(48).id'
    done
}

@test "what is preloaded does not reach GDB" {
    printf '#!/bin/sh\nenv >environment\nexec "%s" "$@"\n' "$GDB" >gdb
    chmod +x gdb
    WRAPPER=(env LD_PRELOAD=)
    trace --gdb ./gdb --func in_global "$BIN/pool"
    lacks environment LD_PRELOAD
}

# FREED: whether the two that the program does not put back have ended.
pool_blocks() {
    echo "[\"pool_get\", 16, 2, 3, true], [\"pool_array\", 3 * 8, 4, 5, $1],
          [\"pool_node\", 48, 6, 7 + 1, $1]"
}

@test "a pool's blocks nest in malloc's" {
    trace "${POOL[@]}" --func in_malloc "$BIN/pool"
    expect "$BLOCKS" "[[\"malloc\", 256, 1, 1 + 10, true], $(pool_blocks true)]" \
        'block(48).bytes_read' '7 * 8 + 4' 'block(256).bytes_read' '4 + 10 * 8' \
        'sites(allocation(16))' "[\"carve pool.c:$(line_of allocators/pool.c 'first = ')\"]"
}

@test "a pool in a variable, and in a mapping" {
    trace "${POOL[@]}" --func in_global "$BIN/pool"
    expect "$BLOCKS" "[$(pool_blocks false)]"
    counts 'global("global_arena")' 'stores=1 bytes_written=8 loads=1+10 bytes_read=4+10*8'
    trace "${POOL[@]}" --func in_mapping "$BIN/pool"
    expect "$BLOCKS" "[$(pool_blocks false)]"
    counts 'area("other")' 'stores=1 bytes_written=8 loads=10 bytes_read=4+10*8'
}

@test "a pool's functions have their accesses in the allocator's row" {
    trace "${POOL[@]}" --func in_global "$BIN/pool"
    expect 'area("allocator")' '[.functions[] | select(.name | startswith("pool_")) | traffic] | sum'
}

@test "a pool that is reset, and an arena that is freed under its blocks" {
    trace --pool-alloc pool_get=arg2 --func reset "$BIN/pool"
    expect "$BLOCKS" '[["malloc", 256, 3, 0, true], ["pool_get", 32, 1, 0, true],
                       ["pool_get", 16, 2, 0, true], ["malloc", 250, 4, 0, true]]' \
        'allocation(16).died' 'allocation(256).died'
}

@test "bad pool options" {
    local size
    for size in '' = =arg0 =arg7 =0 =size '=arg1*' '=1*2*3'; do
        refuses 125 '--pool-alloc takes NAME=SIZE' --pool-alloc "pool_get$size" "$BIN/pool"
    done
    refuses 125 '--pool-free takes NAME=ARG' --pool-alloc a=8 --pool-free b=2 "$BIN/pool"
    refuses 125 'cannot be empty' --pool-alloc =8 "$BIN/pool"
    refuses 125 "'a' is given twice" --pool-alloc a=8 --pool-free a=arg1 "$BIN/pool"
    refuses 125 '--pool-free needs --pool-alloc' --pool-free pool_put=arg2 "$BIN/pool"
    refuses 125 '--pool-alloc needs the allocations' --no-heap --pool-alloc a=8 "$BIN/pool"
}

@test "a pool's function that is unknown, inlined or cloned" {
    refuses 125 "no function 'pool_gte' .*did you mean 'pool_get'" \
        --pool-alloc pool_gte=arg2 --func reset "$BIN/pool"
    refuses 125 "'pool_melted' was inlined into 'reset'.*noipa" \
        --pool-alloc pool_melted=arg2 --func reset "$BIN/pool"
    objcopy --redefine-sym pool_get=pool_get.isra.0 "$BIN/pool" cloned
    refuses 125 "'pool_get' was cloned as pool_get.isra.0" \
        --pool-alloc pool_get=arg2 --func reset ./cloned
}
