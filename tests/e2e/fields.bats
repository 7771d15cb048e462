#!/usr/bin/env bats
# --fields and --type, on programs whose counts follow from their source.

load helpers
load engines

N=70000 # more than 16 bits hold
KERNELS=(--func 'walk_*' --func 'move_*' --func 'fill_*' --func 'use_*' --func 'read_*' --func weigh)

setup_file() {
    build fields gcc -O2 -g fields.c
}

# TEXT: the place of the line of fields.c that holds it.
place() {
    echo "fields.c:$(line_of fields.c "$1")"
}

# COMPILER FLAG...
c_is_counted() {
    needs_tool "$1"
    "$@" -o fields "$PROGRAMS/fields.c"
    trace --fields "${KERNELS[@]}" ./fields $N
    counts 'fields("struct node")' "next.loads=$N key.loads=$N at.y.stores=$N" \
        'fields("Particle")' "mass.loads=$N speed.loads=$N speed.stores=$N" \
        'fields("struct world")' 'particles.loads=1' \
        'fields("struct packet")' "length.loads=$N length.stores=$N points[].x.stores=$N" \
        'fields("union value")' "whole.stores=$N half.high.stores=$N" \
        'fields("struct flags")' "ready.loads=$N mode.loads=$N" \
        'fields("struct quad")' "a.stores=$N b.stores=$N c.stores=$N d.stores=$N" \
        'fields("struct settings")' "limit.loads=$N" \
        'fields("struct scratch")' "second.stores=$N fourth.stores=$N" \
        'fields("struct wide")' "right.stores=$N" \
        'fields("struct parcel") | {"weight.loads"}' "weight.loads=$N" \
        'fields("struct secret")' "uses.loads=$N uses.stores=$N" \
        'fields("struct circle")' 'shape.kind.stores=1 radius.stores=1' \
        'fields("struct square")' 'shape.kind.stores=1 side.stores=1' \
        "offsets($(line_of fields.c '/* raw */'))" "+8.stores=$N +20.loads=$N"
    expect "object_at($(line_of fields.c 'world->particles = ')) | [.name, .type, .typed_by]" \
        "[\"world->particles\", \"Particle[]\",
          \"received by world->particles at $(place 'world->particles = ')\"]" \
        "object_at($(line_of fields.c '/* secret */')) | .typed_by | startswith(\"used through\")" true \
        '.layouts | named("Particle") | [.size, .instances]' "[16, $N]" \
        '.layouts | named("struct node") | [.members[] | [.name, .offset, .size]]' \
        '[["next", 0, 8], ["key", 8, 8], ["at", 16, 8], ["cold", 24, 40]]'
}

classes_are_counted() {
    needs_tool "$1"
    "$@" -o classes "$PROGRAMS/classes.cpp"
    trace --fields --func 'kernel_*' ./classes $N
    counts 'fields("class zoo::Bird")' \
        "zoo::Animal::age.loads=$N zoo::Animal::age.stores=$N zoo::Named::id.stores=$N" \
        'fields("struct zoo::Cell<int>")' "state.loads=$N next.stores=$N" \
        'fields("struct zoo::Owned")' "uses.loads=$N uses.stores=$N" \
        'fields("struct zoo::Counted")' "first.stores=$N" \
        'fields("struct zoo::Shared")' "own.stores=$N"
}

blocks_are_told_apart() {
    local n=9001 # more elements than wait for a type
    needs_tool "$1"
    "$@" -g -o blocks "$PROGRAMS/blocks.c"
    trace --fields --func 'kernel_*' ./blocks $n
    counts 'fields("struct shifted")' "a.stores=$n" \
        'fields("struct rounded")' "b.stores=$n" \
        'fields("struct text")' "length.stores=1 (no_field).stores=16*$n" \
        'fields("struct table")' 'count.stores=1' \
        'fields("struct row")' "value.stores=$n" \
        'fields("struct first")' 'a.stores=2' \
        'fields("struct second")' 'b.stores=1' \
        'fields("struct large")' ''
    expect "object_at($(line_of blocks.c '/* table */')).type" '"struct table + struct row[]"' \
        "object_at($(line_of blocks.c '/* arena */')) | [.type, .stores]" '[null, 40]' \
        "object_at($(line_of blocks.c '/* records */')) | [.type, .stores]" '[null, 2]' \
        "object_at($(line_of blocks.c '/* either */')).typed_by | endswith(\"also used as double\")" true \
        "[.notes[] | select(test(\"later use\")) | test(\"blocks.c:$(line_of blocks.c '/* late */')\")]" '[true]'
    trace --type "blocks.c:$(line_of blocks.c '/* prefixed */')=shifted" --func kernel_shifted ./blocks 5
    counts 'fields("struct shifted")' 'a.stores=5'
}

@test "prefixes, slack, payloads and arenas: gcc -O0" { blocks_are_told_apart gcc -O0; }
@test "prefixes, slack, payloads and arenas: gcc -O2" { blocks_are_told_apart gcc -O2; }
@test "prefixes, slack, payloads and arenas: clang -O2" { blocks_are_told_apart clang -O2; }
@test "C: gcc -O0, DWARF 4" { c_is_counted gcc -O0 -gdwarf-4; }
@test "C: gcc -O2, DWARF 4, not position-independent" { c_is_counted gcc -O2 -gdwarf-4 -fno-pie -no-pie; }
@test "C: gcc -O2, DWARF 5" { c_is_counted gcc -O2 -gdwarf-5; }
@test "C: clang -O0, DWARF 5" { c_is_counted clang -O0 -gdwarf-5; }
@test "C: clang -O2, DWARF 4" { c_is_counted clang -O2 -gdwarf-4; }
@test "C: clang -O2, DWARF 5" { c_is_counted clang -O2 -gdwarf-5; }
@test "C++: g++ -O0, DWARF 4" { classes_are_counted g++ -O0 -gdwarf-4; }
@test "C++: g++ -O2, DWARF 5" { classes_are_counted g++ -O2 -gdwarf-5; }
@test "C++: clang++ -O0, DWARF 5" { classes_are_counted clang++ -O0 -gdwarf-5; }
@test "C++: clang++ -O2, DWARF 4" { classes_are_counted clang++ -O2 -gdwarf-4; }

# COMPILER...
slots_are_told_apart() {
    local compiler
    for compiler; do
        "$compiler" -O2 -g -o slots "$PROGRAMS/slots.c"
        trace --fields --func 'kernel*' ./slots
        counts 'fields("struct early")' 'second.stores=100' 'fields("struct late")' 'one.stores=3*100'
        expect 'object("numbers").stores' '2 * 100' 'object("number").stores' '4 * 100' \
            'object("result").stores' '6 * 100' 'object("word").stores' '7 * 100' \
            '[.fields[] | select(.type == "struct initialised" and .field == "one").stores] | add <= 2' true
        counts 'fields("struct in_one_line")' 'one.stores=9*100' 'fields("struct after_merge")' 'one.stores=300'
    done
}

@test "variables that share a slot of the frame each get their own accesses: GCC" {
    slots_are_told_apart gcc
}

@test "variables that share a slot of the frame each get their own accesses: every Clang" {
    local compilers
    needs_tool clang
    mapfile -t compilers < <(compgen -c clang | grep -xE 'clang(-[0-9]+)?' | sort -u)
    slots_are_told_apart "${compilers[@]}"
}

@test "a library's variable has its fields, even where the linker moves it into the program" {
    echo 'extern struct pair { long a, b; } moved;' >pair.h
    echo 'struct pair moved, kept; void fill(void) { moved.a = 1; kept.a = 1; }' >pair.c
    echo 'void fill(void); int main(void) { fill(); moved.b = 1; return 0; }' >main.c
    gcc -g -include pair.h -shared -fPIC -o libpair.so pair.c
    gcc -g -include pair.h -o main main.c "$PWD/libpair.so"
    trace --fields --func main ./main
    counts 'fields("struct pair")' 'a.stores=2 b.stores=1'
}

@test "the engines agree on every analysis" {
    natively "$BIN/fields" 20
    engines_agree --all-analyses "${KERNELS[@]}" "$BIN/fields" 20
}

@test "--type names a block's type, by its place or by a wrapper's caller, and overrides a clue" {
    trace --type "$(place '/* raw */')=scratch" --type " $(place '/* secret */') = struct  point[] " \
        --func use_raw --func use_secret "$BIN/fields" 100
    counts 'fields("struct scratch")' 'second.stores=100 third.loads=100' \
        'fields("struct point")' 'x.loads=100 x.stores=100 y.loads=100 y.stores=100'
    expect '[.objects[] | select(.area == "heap") | [.type, .typed_by]] | sort' \
        '[["struct point[]", "--type"], ["struct scratch", "--type"]]'
}

@test "--type takes the name of a pointer or a variable" {
    trace --type packet=Particle --type value=point --func fill_packet --func use_globals "$BIN/fields" 100
    # The points begin at offset 8, so x is in turn `speed` and the next `mass`.
    counts 'fields("Particle")' 'mass.loads=100 mass.stores=100+50 speed.stores=50' \
        'fields("struct point")' 'y.stores=100'
}

@test "an unknown type or site is an error, and the counts are kept" {
    trace -125 --type "$(place '/* raw */')=struct scrach" --func use_raw "$BIN/fields" 100
    has err "^stepcount: --type: no type 'struct scrach' .*did you mean 'struct scratch'"
    expect .complete true "offsets($(line_of fields.c '/* raw */')) | .[\"+8.stores\"]" 100
    trace -125 --type fields.c:1=scratch --func use_raw "$BIN/fields" 100
    has err "^stepcount: --type: no site 'fields.c:1' .*such as $(place '/* raw */')"
    refuses 125 "takes SITE=TYPE" --type scratch "$BIN/fields" 100
    refuses 125 "leave out the \*" --type 'fields.c:1=struct node *' "$BIN/fields" 100
    refuses 125 "fields needs the addresses that --counts-only" --fields --counts-only "$BIN/fields" 100
}

@test "without debug information, counts are by offset" {
    gcc -O2 -o fields "$PROGRAMS/fields.c"
    trace --fields --func walk_list ./fields 100
    tr -s ' \n' ' ' <err >note
    has note 'fields has no debug information.*build it with -g'
    # shellcheck disable=SC2016 # the variable is jq's
    counts '(.objects | map(.area) | index("heap")) as $heap | .fields | map(select(.object == $heap)) | heat' \
        '+0.loads=100 +8.loads=100 +20.stores=100'
    trace -125 --type 'fields+0x1=struct node' --func walk_list ./fields 100
    has err '^stepcount: .*no debug information; build it with -g'
}

@test "following the advice on the example's layout cuts its misses to a third" {
    local advice source=$PROGRAMS/../../examples/particles.c
    gcc -O2 -g -o particles "$source"
    gcc -O2 -g -DADVISED -o advised "$source"
    # 1,000 structs of three lines are too many for D1, so each of ten steps misses each line it uses.
    trace --fields --cache --func simulate ./particles
    expect 'object("particles").d1_misses' '10 * 1000 * 3'
    advice=$(stepcount report profile.json --table layout --format csv | jq -Rnc '
        [inputs | split(",")] | .[0] as $keys | .[1:]
        | map({key: .[$keys | index("member")], value: (.[$keys | index("proposed_offset")] | tonumber)})
        | from_entries')
    trace --fields --cache --func simulate ./advised
    expect 'object("particles").d1_misses' '10 * 1000' \
        '.layouts | named("struct particle").members | by(.name; .offset)' "$advice"
}
