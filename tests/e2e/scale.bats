#!/usr/bin/env bats
# Runs too large to step: more blocks than a profile has rows for (many_blocks.c), and long loops.

load helpers
load engines

setup_file() {
    build many gcc -O1 -g -fno-builtin many_blocks.c
}

# STATUS ROUNDS OPTION...: not `trace`, which wants the rows to add up to the totals.
churn() {
    exits "$1" stepcount --func churn -o profile.json "${@:3}" "$BIN/many" "$2"
}

site() {
    echo ".sites[] | select(.frame.line == $(line_of many_blocks.c "$1")) | del(.frame)"
}

size_class() {
    echo ".size_classes[] | select(.max_size == $1) | del(.min_size, .max_size)"
}

@test "a million blocks: exact totals, the most accessed rows, and all of them as CSV" {
    local n=500000 hot=500 # every 1000th small block; the kth has k more loads
    local loads=$((hot * (hot + 1) / 2))
    local small="blocks=$n bytes=24*$n stores=$n bytes_written=8*$n loads=$loads bytes_read=8*$loads"
    local large="blocks=$n bytes=200*$n untouched_blocks=$n untouched_bytes=200*$n"
    churn 0 $n --engine fast --allocations-csv blocks.csv
    counts "$(site 'malloc(24)')" "$small" "$(size_class 32)" "$small" \
        "$(site 'malloc(200)')" "$large" "$(size_class 256)" "$large"
    # Round r makes blocks 2r-1 and 2r. Among equals, the oldest stay.
    expect .heap.blocks "2 * $n" .heap.peak_blocks 2 '.allocations | length' 10000 \
        '[.allocations[] | select(.loads > 0) | [.id, .loads]]' \
        "[range(1; $hot + 1) | [2000 * . - 1, .]]" \
        '[.allocations[] | select(.loads == 0) | .id]' \
        "[range(1; 10000) | select(. % 1000 != 0) | 2 * . - 1][:10000 - $hot]"
    exits 0 stepcount report profile.json --table allocations
    has out 'only the 10,000 most accessed of 1,000,000 blocks'

    awk -F, 'NR > 1 { ids += $1; size += $2; loads += $3; stores += $4; odd += NF != 19 }
             END { printf "%d %.0f %d %d %d %d\n", NR - 1, ids, size, loads, stores, odd }' \
        blocks.csv >sums
    holds sums "$((2 * n)) $((n * (2 * n + 1))) $((224 * n)) $loads $n 0"
}

@test "--allocation-rows" {
    churn 0 3000 --allocation-rows 2
    expect '[.allocations[].id]' '[3999, 5999]' .heap.blocks 6000
    has err 'only the 2 most accessed of 6,000 blocks' --allocation-rows
    churn 0 6000 --allocation-rows 0
    expect '.allocations | length' 12000
    lacks err 'lists only'
}

@test "the CSV has the profile's rows, from either engine" {
    local engine
    for engine in step fast; do
        churn 0 3 --engine $engine --allocations-csv blocks.csv
        # shellcheck disable=SC2016 # jq's variables
        query '. as $p | [.allocations[] | . + ($p.sites[.site].frame | {line, offset,
                function: .function_name, file: $p.files[.file].path,
                module: $p.modules[.module].path})
            | del(.site, .stack) | map_values(tostring)] | sort' >expected
        # shellcheck disable=SC2016
        jq -cSRn '(input / ",") as $keys
            | [inputs / "," | [$keys, .] | transpose | map({(.[0]): .[1]}) | add] | sort' \
            blocks.csv | diff -u expected -
    done
}

@test "the CSV can go to standard output" {
    churn 0 3 --allocations-csv -
    has out '^id,size,loads,' '^6,200,0,'
}

@test "bad options are found before the run" {
    refuses 125 'cannot write missing/blocks.csv' --allocations-csv missing/blocks.csv "$BIN/many"
    refuses 125 'it is also the profile' -o same --allocations-csv ./same "$BIN/many"
    refuses 125 'it is also the program' --allocations-csv "$BIN/many" "$BIN/many"
    refuses 125 'whole number' --allocation-rows some "$BIN/many"
    refuses 125 'need the allocations' --no-heap --allocation-rows 5 "$BIN/many"
    refuses 125 'need the allocations' --counts-only --allocations-csv blocks.csv "$BIN/many"
}

@test "a full disk is reported, and the rest of the run is kept" {
    churn 125 3000 --allocations-csv /dev/full
    has err '^stepcount: cannot write /dev/full: No space left on device$'
    expect .complete true .heap.blocks 6000
}

@test "an old file outlives a failed write, and a run that counts nothing" {
    mkdir folder
    echo precious >folder/blocks.csv
    exits 125 stepcount --func absent --allocations-csv folder/blocks.csv "$BIN/many" 1
    (
        ulimit -f 1
        exits 125 stepcount --func churn --report /dev/null --allocations-csv folder/blocks.csv \
            "$BIN/many" 10
    )
    one_message 'cannot write folder/blocks.csv: File too large'
    holds folder/blocks.csv precious
    [ "$(ls -A folder)" = blocks.csv ]
}

# The array's 800,000 bytes are 12,500 lines, and too many for D1 to keep from one walk to the next.
@test "a long loop and a long rep stos are counted by field, and through the caches" {
    build long_walk gcc -O1 -g long_walk.c
    trace --engine fast --fields --cache --func walk "$BIN/long_walk"
    counts 'fields("struct pair")' 'key.loads=50000 key.stores=50000 value.stores=2*50000'
    expect '.objects[] | select(.name == "pairs").d1_misses' '2 * 12500'
}
