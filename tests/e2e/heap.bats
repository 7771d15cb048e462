#!/usr/bin/env bats
# Blocks, their accesses and their sites. See heap.c, heap.cpp and call_stacks/.

load helpers

setup_file() {
    build heap.o gcc -O1 -g -fno-builtin -c heap.c
    build heap gcc "$BIN/heap.o"
    build heap++ g++ -std=c++17 -O0 -g heap.cpp
    build call_stacks gcc -O0 -g -Wl,-z,now call_stacks/main.c call_stacks/makers.s
    build makers.so gcc -shared call_stacks/makers.s
    build outermost.so gcc -shared -Wa,--defsym,OUTERMOST=1 call_stacks/makers.s
}

# FUNCTION FILE TEXT: a site as `sites` gives it.
site() {
    echo "\"$1 $2:$(line_of "$2" "$3")\""
}

# TABLE COLUMNS: leaves those columns of its rows in the file `rows`.
csv() {
    exits 0 stepcount report profile.json --format csv --table "$1" &&
        tail -n +2 out | cut -d, -f"$2" >rows
}

plain_counts() {
    counts 'block(40)' 'loads=5 bytes_read=5*8 stores=3+1 bytes_written=3*8+1' \
        'block(25 * 8)' 'loads=2 bytes_read=2*8' \
        'area("heap")' 'loads=5+2 bytes_read=7*8 stores=4 bytes_written=25' || return
    expect '[.allocations[] | [.allocator, .made_in_region, .freed]]' \
        '[["malloc", true, true], ["calloc", true, true]]' \
        'sites(.allocations[])' \
        "[$(site plain heap.c 'malloc(40)'), $(site plain heap.c 'calloc(25, 8)')]"
}

@test "malloc, calloc and free; the allocator's own accesses are not the block's" {
    trace --func plain "$BIN/heap"
    plain_counts
    expect 'area("allocator").bytes_written > 0' true
}

@test "the allocator of a static executable" {
    gcc -static -o heap "$BIN/heap.o"
    trace --func plain ./heap
    plain_counts
}

@test "blocks are tracked when the allocator is left out of the counts" {
    trace --func plain --skip malloc --skip calloc --skip free "$BIN/heap"
    plain_counts
}

@test "an address that is used again is a new block" {
    trace --func reuse "$BIN/heap"
    expect '[.allocations[].stores]' '[1, 2, 3]' '[.allocations[].address] | unique | length' 1 \
        '[.allocations[] | .born, .died] | . == unique' true
}

@test "realloc ends a block and starts one that names it" {
    trace --func grow "$BIN/heap"
    counts 'block(16)' 'stores=1 bytes_written=8' \
        'block(3000)' 'loads=1 bytes_read=8 stores=2 bytes_written=2*8' \
        'block(2000)' 'loads=2 bytes_read=2*8 stores=3 bytes_written=3*8'
    expect '[allocation(16, 3000, 2000).replaces]' '[0, allocation(16, 3000).id]' \
        '[allocation(16, 3000, 2000) | [.allocator, .freed]] | unique' '[["realloc", true]]' \
        .heap.blocks '3 + 1'
    # Two reallocations. Growing moves the block, and shrinking does not.
    csv reallocs 3-8
    holds rows "2,1,16,2000,$((1 + 2)),$((1 + 2 + 3))"
}

@test "realloc to no bytes frees" {
    trace --func shrink_to_nothing "$BIN/heap"
    expect '[.allocations[] | [.size, .stores, .freed]]' '[[72, 1, true]]'
}

@test "a failure makes no block, and a failed realloc keeps the old one" {
    trace --func refused "$BIN/heap"
    expect '[.allocations[] | [.size, .stores, .loads, .freed]]' '[[88, 1 + 2, 4, true]]'
}

@test "the aligned allocators" {
    trace --func aligned "$BIN/heap"
    # glibc before 2.38 has one function for the first two.
    expect '[.allocations[] | [.size, .stores, .freed]]' \
        '[[128, 1, true], [136, 2, true], [144, 3, true], [152, 4, true]]' \
        '[.allocations[].allocator | sub("^memalign$"; "aligned_alloc")]' \
        '["aligned_alloc", "aligned_alloc", "valloc", "posix_memalign"]' \
        'allocation(144).address | endswith("000")' true
}

@test "blocks of no bytes and of 64 MiB" {
    trace --func extremes "$BIN/heap"
    counts 'block(64 * 1024 * 1024)' 'loads=1 bytes_read=8 stores=2 bytes_written=2*8' 'block(0)' ''
}

@test "a block that the C library makes has its site in the user's code" {
    trace --func through_libc "$BIN/heap"
    expect '[.allocations[].size]' '[11 + 1, 3 * 7]' 'sites(.allocations[])' \
        "[$(site through_libc heap.c 'strdup('), $(site through_libc heap.c 'reallocarray(')]"
}

@test "sums by site and by size class, and blocks never touched" {
    trace --func by_site "$BIN/heap"
    counts '.heap | {blocks, bytes, untouched_blocks, untouched_bytes}' \
        'blocks=2*4 bytes=2*(8+16+24+32)+4*100 untouched_blocks=4 untouched_bytes=80+4*100'
    local busy idle
    busy=heap.c:$(line_of heap.c 'busy = malloc')
    idle=heap.c:$(line_of heap.c 'idle = malloc')
    csv sites 1,2,4,5,10
    holds rows "4,80,$((4 * 2)),4,$busy" "4,480,0,0,$idle"
    csv untouched 1,2,4
    holds rows "4,480,$idle"
    # The sizes are 8, 16, 24, 32 and 108, 116, 124, 132.
    expect '[.size_classes[] | select(.min_size > 16)
             | [.min_size, .max_size, .blocks, .loads, .untouched_blocks]]' \
        '[[17, 32, 2, 2 * 2, 0], [65, 128, 3, 0, 3], [129, 256, 1, 0, 1]]'
}

@test "a block from before the region is listed if it is touched there" {
    trace --func inherit "$BIN/heap"
    expect '[.allocations[] | [.size, .stores, .loads, .made_in_region]]' '[[104, 1, 2, false]]' \
        'sites(.allocations[])' "[$(site main heap.c 'malloc(104)')]" .heap.untouched_blocks 0
}

@test "an access across two blocks counts for both, with its bytes clipped" {
    trace --func straddle "$BIN/heap"
    # 16 bytes from offset 21 of a block of 24, and the next block is at 32.
    expect '[.allocations[] | [.loads, .bytes_read]]' '[[1, 24 - 21], [1, 21 + 16 - 32]]'
    counts 'area("heap")' 'loads=1 bytes_read=3+5' 'totals | traffic' 'loads=2 bytes_read=16+8'
}

@test "stack, heap, globals and other memory" {
    trace --func areas "$BIN/heap"
    counts 'area("stack")' 'loads=1 bytes_read=8 stores=1 bytes_written=8' \
        'area("heap")' 'loads=1 bytes_read=8 stores=1 bytes_written=8' \
        'area("globals")' 'loads=1+2 bytes_read=3*8 stores=1 bytes_written=8' \
        'area("other")' 'loads=3 bytes_read=3*8 stores=1 bytes_written=8' \
        'globals(.loads)' 'constant=1 counter=2' 'globals(.stores)' 'counter=1'
}

@test "--no-heap has the same totals, and no blocks" {
    trace --func plain "$BIN/heap"
    local full
    full=$(query '[totals, opcodes, inclusive_costs]')
    trace --no-heap --func plain "$BIN/heap"
    expect '[totals, opcodes, inclusive_costs]' "$full" \
        '[.allocations, .sites, .heap, .size_classes]' '[null, null, null, null]'
    has err '^Memory traffic'
    lacks err '^Most accessed allocations'
}

@test "every form of new is one block, and delete ends it" {
    trace --func forms "$BIN/heap++"
    expect '[.allocations[] | [.allocator, .size, .loads, .stores, .freed]]' \
        '[["operator new", 16, 1, 1, true], ["operator new[]", 3 * 16, 0, 2, true],
          ["operator new[]", 5 * 16, 0, 1, true], ["operator new", 128, 0, 1, true]]' \
        'sites(allocation(128))' "[$(site 'forms()' heap.cpp 'new Wide')]"
}

@test "a container's blocks have their sites in the user's code" {
    trace --func containers "$BIN/heap++"
    local push
    push=$(site 'containers()' heap.cpp push_back)
    expect '[.allocations[].size]' '[1 * 4, 2 * 4, 4 * 4, 16]' 'sites(.allocations[])' \
        "[$push, $push, $push, $(site 'containers()' heap.cpp make_unique)]"
}

@test "bad_alloc reaches the program, and tracking goes on" {
    trace --func after_failure "$BIN/heap++"
    expect '[.allocations[] | [.allocator, .size, .stores, .freed]]' \
        '[["operator new[]", 7 * 16, 1, true]]'
}

@test "a stripped static program is said to hide its allocator" {
    gcc -static -s -o heap "$BIN/heap.o"
    trace --max-instructions 10 ./heap
    expect 'any(.notes[]; test("stripped and no allocator was found"))' true
}

@test "a site that is not the user's, for want of frames, gets a note" {
    cat >deep.c <<'END'
void *malloc(unsigned long), *deep(int);
int main(void) { return !deep(12); }
#line 7 "/usr/include/deep.h"
void *deep(int n) { return n ? deep(n - 1) : malloc(8); }
END
    gcc -g -o deep deep.c
    trace --func main ./deep
    expect 'any(.notes[]; test("such as deep.h:7, are only the allocator.s caller"))' true
}

# The names of the functions in each heap block's call stack, as far as main.
CALLERS='[.stacks[.allocations[].stack] | [.frames[].function_name] | join(" ") | sub(" main .*"; "")]'

@test "allocations from one place and stack pointer have their own callers" {
    trace --func other_callers "$BIN/call_stacks"
    expect "$CALLERS" '"ababcdefaf" / "" | map("make \(.) call_each other_callers")'
    trace --func other_frame_pointer "$BIN/call_stacks"
    expect "$CALLERS" '["at_stack_pointer through_another_frame call_each other_frame_pointer",
                        "at_stack_pointer call_each other_frame_pointer"]'
}

@test "a library is unwound by its own rules, and not by those of the last at its address" {
    trace --func in_library "$BIN/call_stacks" "$BIN"/{makers,outermost,makers}.so
    expect "$CALLERS" '["plain in_library", "plain", "plain in_library"]'
}
