#!/usr/bin/env bats
# The types and sites of heap blocks and thread-local variables, on programs whose counts follow from their source.

load helpers
load once

# COMPILER FLAG...
each_block_has_its_own_type() {
    local n=100
    needs_tool "$1"
    "$@" -g -o app "$PROGRAMS/shared_sites.c"
    trace --fields --func 'kernel_*' ./app
    # An untyped access counts for a field once its block is known, or if all blocks end up alike.
    counts 'fields("struct account")' "balance.loads=$n spare.loads=$n" \
        "offsets($(line_of shared_sites.c '/* mixed */'))" "+8.loads=$n" \
        'fields("struct order")' "amount.loads=2*$n price.loads=$n" \
        'fields("struct object")' "tag.loads=2*$n (no_field).loads=$n" \
        'fields("struct pair")' "left.loads=$n" \
        'fields("struct job")' "mode.loads=1 in.loads=$n out.stores=$n" \
        'fields("struct string")' 'tag.loads=1 hash.loads=1 (no_field).loads=1' \
        'fields("struct record")' 'length.loads=1 (no_field).loads=1' \
        'fields("struct cell")' '' \
        'fields("struct plane")' ''
    expect "object_at($(line_of shared_sites.c '/* mixed */')) | [.type, .blocks]" \
        "[\"struct account | struct order\", 3 * $n]" \
        "object_at($(line_of shared_sites.c '/* mixed */')).typed_by | test(\"only in 100 of 300 blocks\")" true \
        "object_at($(line_of shared_sites.c '/* alike */')).type" '"struct order"' \
        '.layouts | by(.name; .instances) | [.["struct account", "struct order", "struct pair"]]' \
        "[$n, 2 * $n, $n]" \
        '[.fields[] | select(.is_incomplete).field] | sort | map(split("[")[0]) | unique' '["orders", "outside"]'
    stepcount report profile.json --table layout --top 0 >rows
    has rows '^ +[0-9]+ +8 +unknown +outside '
    stepcount report profile.json --table fields --top 0 --format csv >rows
    has rows '^struct string,outside,,,,,.*,true$' '^struct string,hash,1,1,0,.*,false$'
}

@test "each block has its own type: gcc -O0" { each_block_has_its_own_type gcc -O0; }
@test "each block has its own type: gcc -O2" { each_block_has_its_own_type gcc -O2; }
@test "each block has its own type: clang -O0" { each_block_has_its_own_type clang -O0; }
@test "each block has its own type: clang -O2" { each_block_has_its_own_type clang -O2; }

# COMPILER FLAG...
wrappers_are_passed_over() {
    local size lines=() checks=()
    needs_tool "$1"
    "$@" -g -o app "$PROGRAMS/wrappers.c"
    trace --fields --func kernel ./app
    for size in 101 102 103 104 105 106 107 $((108 + 16)) 109 110 112 120 121 136 144 240 272 4096; do
        lines+=("$(line_of wrappers.c "/* $size */")")
        checks+=(".sites[allocation($size).site].frame.line" "${lines[-1]}")
    done
    expect "${checks[@]}" "object_at($(line_of wrappers.c '/* 272 */')) | [.name, .type]" '["given", "struct node[]"]' \
        "object_at($(line_of wrappers.c '/* 4096 */')).type == \"struct node\"" false \
        "object_at($(line_of wrappers.c '/* 240 */')).type == \"struct opaque[]\"" false \
        '.sites[allocation(4096).site].frame.function_name' '"carve"' \
        '[.objects[] | select(.area == "heap").frame.line] | sort' \
        "[$(IFS=, && echo "${lines[*]}")] | sort"
}

@test "a site is the caller of a wrapper: gcc -O0" { wrappers_are_passed_over gcc -O0; }
@test "a site is the caller of a wrapper: gcc -O2" { wrappers_are_passed_over gcc -O2; }
@test "a site is the caller of a wrapper: clang -O0" { wrappers_are_passed_over clang -O0; }
@test "a site is the caller of a wrapper: clang -O2" { wrappers_are_passed_over clang -O2; }

@test "wrappers are passed over without debug information" {
    gcc -O2 -o app "$PROGRAMS/wrappers.c"
    trace --func kernel ./app
    expect '[.sites[allocation(101, 104, 105, 108 + 16, 120, 4096).site].frame.function_name]' \
        '["kernel", "kernel", "kernel", "kernel", "make_opaque", "carve"]'
}

needs_rust() {
    rustc --version >/dev/null 2>&1 || skip "rustc is not installed"
    echo 'fn main() { std::hint::black_box(0); }' | rustc --emit=metadata - 2>/dev/null ||
        skip "rustc is older than 1.66"
}

@test "a Box or Vec has the type of its contents, with or without optimisation" {
    local level
    needs_rust
    for level in 0 2; do
        rustc -g -C opt-level=$level -o boxed "$PROGRAMS/languages/boxed.rs"
        trace --fields --func boxed::bump --func boxed::weigh --func boxed::peek --func boxed::look \
            --func boxed::check --func boxed::add_up ./boxed
        counts 'fields("struct boxed::Body")' 'id.loads=1 id.stores=1 mass.stores=1' \
            'fields("struct boxed::Left")' 'a.loads=10 b.loads=1' 'fields("struct boxed::Right")' 'd.loads=10' \
            'fields("struct boxed::Before")' '' 'fields("struct boxed::Failure")' '' 'fields("struct boxed::Terms")' ''
        expect '[.fields[] | select(.field == "(tag)" and (.type | test("Failure"))).loads]' '[7]' \
            '[.objects[] | select(.typed_by // "" | test("Terms.*in place into u64")).loads]' '[6]' \
            '[.objects[] | select(.type == "struct boxed::Body").name] | sort' '["first", "second"]'
    done
}

@test "a load counts for the variant that an enum's tag shows, and for all where none does" {
    local level
    needs_rust
    for level in 0 2; do
        rustc --edition 2021 -g -C opt-level=$level -o variants "$PROGRAMS/languages/variants.rs"
        trace --fields --func 'variants::kernel_*' ./variants
        counts 'fields("struct variants::Op")' \
            '(tag).loads=100 Sub.__0.loads=10 Mul.__0.loads=20 Xor.__0.loads=30 Shl.__0.loads=40' \
            'fields("struct variants::Item")' \
            'part.(tag).loads=10 part.Head.__0.from.loads=3 part.Tail.__0.to.loads=7' \
            'fields("struct variants::State")' \
            '(tag).loads=1 (tag).stores=1 Old.__0.loads=1 Old.__0|New.__0.loads=1'
    done
    trace --fields --skip variants::renew --func variants::kernel_change ./variants
    expect '[.fields[] | select(.field == "Old.__0").loads] | (add // 0) <= 1' true
    trace --fields --cache --func variants::kernel_ops ./variants
    counts 'fields("struct variants::Op")' '(tag).loads=100 Add.__0|Sub.__0|Mul.__0|Xor.__0|Shl.__0.loads=100'
    trace --fields --func variants::kernel_slots ./variants
    stepcount report profile.json --table fields >rows
    has rows '^ +20 +0 .* Free\.__0\|Used\.__0\.from \*$'
}

# COMPILER FLAG...
thread_locals_have_fields() {
    needs_tool "$1"
    "$@" -g -pthread -o app "$PROGRAMS/thread_locals.c"
    trace --fields --func kernel ./app
    # Three threads run the kernel once each.
    counts 'fields("struct tally")' 'hits.stores=3*100 misses.loads=3' \
        'fields("struct slot")' 'value.stores=3*100'
    expect 'object("tally") | [.area, .type]' '["other", "struct tally"]' 'object("calls").stores' 3
}

@test "thread-local variables have fields: gcc -O0" { thread_locals_have_fields gcc -O0; }
@test "thread-local variables have fields: gcc -O2, static" { thread_locals_have_fields gcc -O2 -static; }
@test "thread-local variables have fields: clang -O0" { thread_locals_have_fields clang -O0; }
@test "thread-local variables have fields: clang -O2" { thread_locals_have_fields clang -O2; }
