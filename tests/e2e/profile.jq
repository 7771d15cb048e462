# Ways into a profile, for `expect` and `counts`.

def nonzero: with_entries(select(.value != 0));
def traffic: {loads, stores, bytes_read, bytes_written};
def cost: traffic + {instructions, branches, branches_taken, flops};
def by(key; value): reduce .[] as $row ({}; .[$row | key] += ($row | value));
def sum: reduce (.[] | to_entries[]) as $entry ({}; .[$entry.key] += $entry.value);
def only(what): if length == 1 then .[0] else error("\(length) rows for \(what)") end;
def named($name): map(select(.name == $name)) | only($name);

def totals: .totals | cost;
def opcodes: .opcodes | by(.name; .count);
def classes: .classes | by(.name; .count);
def operations: .operations | by("\(.op).\(.type)"; .count);
def system_calls: .system_calls | by(.name; .count);
def self_costs: .functions | by(.name; .instructions);
def inclusive_costs: .functions | by(.name; .inclusive.instructions);
def entries: .functions | by(.name; .calls);
def function($name): .functions | named($name);
def area($name): .areas | named($name) | traffic;
def global($name): .globals | named($name) | traffic;
def globals(counter): .globals | by(.name; counter);
def allocation($size): .allocations | map(select(.size == $size)) | only("size \($size)");
def block($size): allocation($size) | traffic;
def made_at($line):
    . as $profile
    | .allocations | map(select($profile.sites[.site].frame.line == $line)) | only("line \($line)");

# The operations in one function's own code, and those of any set that are floating-point.
def operations_in($name):
    (.functions | map(.name) | index($name)) as $index
    | {operations: [.instructions[] | select(.function == $index) | .operations[]?]} | operations;
def loops_in($name):
    (.functions | map(.name) | index($name)) as $index | .loops | map(select(.function == $index));
def floating: with_entries(select(.key | test("[.]f")));
def flops: .functions | by(.name; .flops) | nonzero;

# "function file:line" for the site of each allocation that `rows` picks.
def sites(rows):
    . as $profile
    | [rows | $profile.sites[.site].frame
       | "\(.function_name) \($profile.files[.file].path | split("/")[-1]):\(.line)"];

def object($name): .objects | named($name);
def object_at($line): .objects | map(select(.area == "heap" and .frame.line == $line)) | only("line \($line)");

# Rows of `fields` as {"next.loads": 1, ...}, without spaces.
def heat: map((.field | gsub(" "; "_")) as $name | {"\($name).loads": .loads, "\($name).stores": .stores}) | sum;
def fields($type): .fields | map(select(.type == $type)) | heat;
def offsets($line):
    (.objects | map(.area == "heap" and .frame.line == $line) | index(true)) as $index
    | .fields | map(select(.object == $index)) | heat;

# [kind, stride or null, count, D1 misses] for each of an object's strides.
def strides($name):
    (.objects | map(.name) | index($name)) as $index
    | [.strides[] | select(.object == $index)
       | [.kind, (if .regular then .stride else null end), .count, .d1_misses]];

def role($name): {operations: .dataflow[$name]} | operations;
# What one function's own code put on the data path: by kind, and by kind and type.
def data_operations_in($name):
    (.functions | map(.name) | index($name)) as $index
    | [.instructions[] | select(.function == $index) | .data_operations[]?];
def data_in($name): data_operations_in($name) | by(.op; .count);
def typed_data_in($name): {operations: data_operations_in($name)} | operations;

# The parts of a profile that fail to add up to its totals.
def discrepancies:
    totals as $totals
    | {
        functions: ((.functions | map(cost) | sum) == $totals),
        threads: ((.threads | map(cost) | sum) == $totals),
        instructions: ((.instructions | map(.instructions = .count | cost) | sum) == $totals),
        opcodes: ((opcodes | add) == $totals.instructions),
        classes: ((classes | add) == $totals.instructions),
        areas: (.areas == null or (.areas | map(traffic) | sum) == ($totals | traffic)),
        inclusive: (.call_edges == null or all(.functions[];
            .instructions <= .inclusive.instructions
            and .inclusive.instructions <= $totals.instructions)),
        call_tree: (.call_tree == null or ((.call_tree | map(.instructions) | add) == $totals.instructions
            and (.call_tree | map(.loads) | add) == $totals.loads)),
        stack_peak: (.stack_peak_calls == null or (.stack_peak_calls | map(.bytes) | add) == .stack_peak_bytes),
        inclusive_misses: (.totals as $all | .call_edges == null or all(.functions[];
            . as $own | all("i1_misses", "d1_misses", "d1_store_misses", "ll_misses", "branch_mispredicts";
                $own[.] <= $own.inclusive[.] and $own.inclusive[.] <= $all[.]))),
        heap: (.heap as $heap | $heap == null or $heap.blocks == 0 or all(
            (.allocations | select(length == $heap.blocks)), .sites, .size_classes, (.origins // empty);
            (map(traffic) | sum) == ($heap | traffic))),
        objects: (.objects == null or (.objects | by(.area; .bytes_read + .bytes_written) | nonzero)
            == (.areas | by(.name; .bytes_read + .bytes_written) | nonzero)),
        misses: (.totals as $all | .caches == null or all(.areas, .objects, .strides;
            [(map(.d1_misses) | add), (map(.ll_misses) | add)] | map(. // 0)
            == [$all.d1_misses, $all.ll_misses - $all.ll_fetch_misses]))
      }
    | with_entries(select(.value | not)) | keys;
