# Saved files: the profile's JSON Schema, files of earlier releases, and those that are refused.
# Never make the files in tests/data/saved again: they stand for what users have kept.
load helpers
load engines

SAVED=$BATS_TEST_DIRNAME/../data/saved
SCHEMA=$BATS_TEST_DIRNAME/../../docs/profile.schema.json

setup_file() {
    build lives gcc -O0 -g viewers/lives.c
}

# validate FILE...: prints the faults. The schema allows unknown keys, but here they are faults.
validate() {
    perl -MJSON::Validator -e 1 2>/dev/null || skip "libjson-validator-perl is not installed"
    jq '.definitions as $all
        | def names: (.properties // {} | keys[]), (.allOf[]? | $all[."$ref" | split("/")[-1]] | names);
          def shut: .properties = ([{(names): {}}] | add) + .properties | .additionalProperties = false;
        shut | .definitions[] |= if .type == "object" then shut else . end
        | del(."$schema")' "$SCHEMA" >strict.json # which leaves no address to be looked up
    # shellcheck disable=SC2016 # Perl's variables
    perl -MJSON::Validator::Schema::Draft7 -MMojo::File=path -MMojo::JSON=decode_json -e '
        my $schema = JSON::Validator::Schema::Draft7->new(decode_json(path(shift)->slurp))->coerce({});
        for my $file (@ARGV) {
            print "$file: $_\n" for $schema->validate(decode_json(path($file)->slurp));
        }' strict.json "$@"
}

# record NAME ARG...
record() {
    exits 0 stepcount -o "$1.json" "${@:2}"
}

@test "profiles of every kind follow the schema" {
    local small=(--func hoard "$BIN/lives")
    record plain "${small[@]}"
    record counts --counts-only "${small[@]}"
    record addresses --no-heap --engine step --max-instructions 20 "${small[@]}"
    record cut --allocation-rows 1 --func churn "${small[@]}"
    record analysed --all-analyses --model asic-45nm "${small[@]}"
    "$STEPCOUNT" merge plain.json analysed.json "$SAVED/first.json" -o sum.json 2>notes
    stepcount report "$SAVED/analysed.json" --format json --model asic-45nm,fpga-zynq7,cortex-m4 \
        --clock 200MHz --rate 48k >estimated.json
    stepcount report analysed.json --format json --model asic-45nm,fpga-zynq7 --explore \
        --clock 200MHz --rate 48k >explored.json
    has explored.json '"designs": ' '"utilization": '
    validate {plain,counts,addresses,cut,analysed,sum,estimated,explored}.json "$SAVED"/*.json >faults
    holds faults
}

@test "so does an estimate for a processor" {
    needs_tool llvm-mca
    stepcount report "$SAVED/analysed.json" --format json --cpu skylake >estimated.json
    validate estimated.json >faults
    holds faults
}

@test "the schema rejects what the loader does" {
    local fault n=0
    for fault in '.totals.loads = -1' '.totals.loads = "1"' 'del(.functions[0].name)' \
        '.instructions[0].offset = 16' '.version = 2' 'del(.allocations[0].stores)'; do
        n=$((n + 1))
        jq "$fault" "$SAVED/first.json" >$n.json
        exits 125 stepcount report $n.json
    done
    jq '.sites[0].frame.novel = 1' "$SAVED/first.json" >7.json
    validate [1-7].json >faults
    has faults '^1.json: /totals/loads' '^2.json: /totals/loads' '^3.json: /functions/0/name' \
        '^4.json: /instructions/0/offset' '^5.json: /version' '^6.json: /allocations/0/stores' \
        '^7.json: /sites/0/frame: .*novel'
}

@test "saved profiles lose and change nothing on a round trip" {
    local file
    for file in "$SAVED"/*.json; do
        stepcount report "$file" --format json >again.json
        jq -c --slurpfile again again.json '. as $old | paths as $path | $old | getpath($path) as $was
            | ($again[0] | getpath($path[:-1])) as $parent
            | select(($parent | has($path[-1]) | not) or ($parent[$path[-1]] as $is
                | if $was | type == "object" then $is | type != "object"
                  elif $was | type == "array" then ($is | length) != ($was | length)
                  else $is != $was end))
            | $path' "$file" >changed
        holds changed
    done
}

@test "the saved profiles together have a row in every array of structs" {
    jq -rs '[.[] | paths(type == "array") as $path | {rows: getpath($path) | length,
            name: $path | map(strings) | join(".")}]
        | group_by(.name)[] | select(all(.rows == 0)) | .[0].name' "$SAVED"/*.json >empty
    holds empty notes # which are plain strings
}

@test "saved profiles open in every format, and in diff and merge" {
    local file format formats total
    IFS=', ' read -ra formats < <("$STEPCOUNT" report --help | sed -n 's/^Formats: //p')
    [ "${#formats[@]}" -ge 6 ]
    for file in "$SAVED"/*.json; do
        total=$(jq .totals.instructions "$file")
        refuses 125 'draws the.*data path.*--dataflow' report "$file" --format dot
        refuses 125 'shows the call tree' report "$file" --format folded
        for format in "${formats[@]}"; do
            [[ $format != @(dot|folded) ]] || continue
            exits 0 stepcount report "$file" --format "$format" --table all --annotate
            holds err
            tr -d , <out >plain
            grep -qw "$total" out plain || fail "no $total instructions in $format of $file"
        done
        exits 0 "$STEPCOUNT" diff "$file" "$file" --fail-if 'instructions>0'
        "$STEPCOUNT" merge "$file" "$file" -o profile.json
        expect .totals.instructions "2 * $total" discrepancies '[]'
    done
}

@test "a profile from before origins gives DHAT its sites, and no lifetimes" {
    stepcount report "$SAVED/first.json" --format dhat >profile.json
    # It is of viewers/lives.c: main's two blocks, and all that make() made.
    expect .bklt false '.pps | map([.tb, .tbk, .rb, .wb]) | sort' \
        '[[24, 1, 0, 0], [40, 1, 0, 0], [160 + 3200, 10 + 4, 80, 240 + 3200]]'
}

@test "a saved model prices as it did" {
    stepcount report "$SAVED/analysed.json" --model "$SAVED/chip.model" --format json >profile.json
    # 8 particles take 10 steps of 2 additions, and the file has them at 2.475 pJ and 5 cycles.
    expect '.estimate.rows[] | select(.op == "add" and .type == "f64") | [.count, .energy_pj, .cycles]' \
        '[160, 396, 800]'
}

# all_refuse FILE REGEX
all_refuse() {
    refuses 125 "$2" report "$1" &&
        exits 125 "$STEPCOUNT" diff "$SAVED/first.json" "$1" && one_message "$2" &&
        exits 125 "$STEPCOUNT" merge "$SAVED/first.json" "$1" -o sum.json && one_message "$2" &&
        [ ! -e sum.json ]
}

@test "a newer profile is refused from its first lines" {
    sed 's/"version": 1,/"version": 2,/; 4,$d' "$SAVED/first.json" >new.json
    truncate -s 1T new.json
    all_refuse new.json 'new.json is a version 2 profile, .* use a newer stepcount'
    jq -S '.version = 2' "$SAVED/first.json" >sorted.json
    all_refuse sorted.json 'sorted.json is a version 2 profile'
}

@test "a profile over 1 GiB is refused unread" {
    cp "$SAVED/first.json" large.json
    truncate -s $((1024 * 1024 * 1024 + 1)) large.json
    all_refuse large.json 'large.json is over 1024 MiB, .*--allocation-rows'
    truncate -s 1T large.json
    refuses 125 'standard input is over 1024 MiB' report - <large.json
}

@test "-o compresses a name that ends in .gz, as gzip would" {
    exits 0 stepcount --func main -o run.json.gz --format json --report shown.json "$BIN/lives"
    gzip --test run.json.gz
    zcat run.json.gz | cmp - shown.json
    "$STEPCOUNT" merge run.json.gz run.json.gz -o sum.json.gz
    "$STEPCOUNT" merge shown.json shown.json -o sum.json
    zcat sum.json.gz | cmp - sum.json
}

@test "every command reads what gzip wrote, under any name" {
    local plain=$SAVED/analysed.json file
    gzip -9 <"$plain" >packed.json
    { head -c 1000 "$plain" | gzip && tail -c +1001 "$plain" | gzip && head -c 9 /dev/zero; } >joined.gz
    "$STEPCOUNT" report "$plain" --format json >expected
    for file in packed.json joined.gz; do
        "$STEPCOUNT" report "$file" --format json | cmp - expected
        "$STEPCOUNT" report - --format json <"$file" | cmp - expected
        exits 0 "$STEPCOUNT" diff "$plain" "$file" --fail-if 'instructions>0%'
        exits 0 "$STEPCOUNT" --complete '' "./$file"
        has out "^$(jq -r '.functions[0].name' "$plain")$"
    done
}

@test "a compressed profile that is cut or damaged is refused" {
    gzip <"$SAVED/first.json" >whole.gz
    head -c 500 whole.gz >cut.gz
    all_refuse cut.gz 'cannot decompress cut.gz: the gzip data is cut short'
    head -c -1 whole.gz >cut.gz
    all_refuse cut.gz 'cannot decompress cut.gz: the gzip data is cut short'
    { head -c -8 whole.gz && printf 'sum?' && tail -c 4 whole.gz; } >checksum.gz
    all_refuse checksum.gz 'cannot decompress checksum.gz: the gzip data is damaged'
    { cat whole.gz && echo more; } >longer.gz
    all_refuse longer.gz 'cannot decompress longer.gz: the gzip data is damaged'
}

@test "a save that fails part of the way leaves the old file" {
    local name
    mkdir folder
    for name in sum.json sum.json.gz; do
        echo precious >"folder/$name"
        (
            trap '' XFSZ
            ulimit -f 1
            exits 125 "$STEPCOUNT" merge "$SAVED/analysed.json" "$SAVED/analysed.json" -o "folder/$name"
        )
        has err "cannot write folder/$name: File too large"
        holds "folder/$name" precious
    done
    ls -A folder >files
    holds files sum.json sum.json.gz
}
