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
def floating: with_entries(select(.key | test("[.]f")));
def flops: .functions | by(.name; .flops) | nonzero;

# "function file:line" for the site of each allocation that `rows` picks.
def sites(rows):
    . as $profile
    | [rows | $profile.sites[.site].frame
       | "\(.function_name) \($profile.files[.file].path | split("/")[-1]):\(.line)"];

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
        heap: (.heap as $heap | $heap == null or $heap.blocks == 0 or all(
            .allocations, .sites, .size_classes; (map(traffic) | sum) == ($heap | traffic)))
      }
    | with_entries(select(.value | not)) | keys;
