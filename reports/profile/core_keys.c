/* The key tables of the profile's core, in the order in which the keys are written. docs/profile.md
 * explains them. */
#include "reports/profile/profile.h"
#include "reports/profile/schema/keys.h"
#include "reports/profile/schema/merger.h"

#define COUNTERS_OF(id, name, Data, PartCounters)                                                  \
    GROUP(Counters, name, &name##_part.counters, .part = (id)),
#define DATA_OF(id, name, Data, PartCounters) GROUP(Profile, name, &name##_part.data, .part = (id)),

static const SchemaField counters_keys[] = {PROFILE_PARTS(COUNTERS_OF)};
static const Schema counters_schema = SCHEMA(Counters, counters_keys);

/* Transfers between threads are only known after the calls have ended, so they have no inclusive
 * counts. */
static const Schema no_keys;
#define INCLUSIVE_COUNTERS_OF(id, name, Data, PartCounters)                                        \
    GROUP(Counters, name, (id) == PART_SHARING ? &no_keys : &name##_part.counters, .part = (id)),
static const SchemaField inclusive_counters_keys[] = {PROFILE_PARTS(INCLUSIVE_COUNTERS_OF)};
static const Schema inclusive_counters_schema = SCHEMA(Counters, inclusive_counters_keys);

static const SchemaField parts_keys[] = {PROFILE_PARTS(DATA_OF)};
static const Schema parts_schema = SCHEMA(Profile, parts_keys);

static const SchemaField totals_keys[] = {
    FIELD(COUNT, "instructions", Profile, totals.instructions, REQUIRED),
    GROUP(Profile, totals, &cost_details_schema, REQUIRED),
    GROUP(Profile, counters, &counters_schema),
    MEMBER(COUNT, Profile, critical_path, .part = PART_DATAFLOW),
};
static const Schema totals_schema = SCHEMA(Profile, totals_keys);

static const SchemaField software_keys[] = {
    MEMBER(STRING, ProfileSoftware, op, REQUIRED, KEY),
    MEMBER(STRING, ProfileSoftware, type, REQUIRED, KEY),
    MEMBER(COUNT, ProfileSoftware, count, REQUIRED),
    INDEX(ProfileSoftware, function, "functions", KEY),
    MEMBER(COUNT, ProfileSoftware, instructions),
};
static const Schema software_schema = SCHEMA(ProfileSoftware, software_keys);

static const SchemaField run_keys[] = {
    MEMBER(STRING, ProfileRun, stepcount_version),
    MEMBER(STRINGS, ProfileRun, command),
    MEMBER(STRINGS, ProfileRun, functions),
    MEMBER(STRINGS, ProfileRun, skip),
    MEMBER(FLAG, ProfileRun, self),
    MEMBER(COUNT, ProfileRun, skip_calls, FIRST),
    MEMBER(STRING, ProfileRun, from),
    MEMBER(STRING, ProfileRun, to),
    MEMBER(STRING, ProfileRun, narrowed_from),
    MEMBER(NUMBER, ProfileRun, exit_status),
    MEMBER(COUNT, ProfileRun, summed, BY_HAND),
};
static const Schema run_schema = SCHEMA(ProfileRun, run_keys);

static const SchemaField module_keys[] = {
    MEMBER(STRING, ProfileModule, path, KEY),
    MEMBER(FLAG, ProfileModule, is_dynamic, .merge = MERGE_ANY),
};
static const Schema module_schema = SCHEMA(ProfileModule, module_keys);

static const SchemaField source_line_keys[] = {
    FIELD(NUMBER, "line", ProfileSourceLine, number, KEY),
    MEMBER(STRING, ProfileSourceLine, text),
};
static const Schema source_line_schema = SCHEMA(ProfileSourceLine, source_line_keys);

static const SchemaField file_keys[] = {
    MEMBER(STRING, ProfileFile, path, KEY),
    MEMBER(ROWS, ProfileFile, lines, .schema = &source_line_schema,
           .order = profile_source_line_order),
};
static const Schema file_schema = SCHEMA(ProfileFile, file_keys);

/* Keeps the lowest line, because a run that entered only a split-off part of a function saw it
 * begin further down. */
static void merge_first_line(Merger *merger, void *sum, const void *input)
{
    ProfileFunction *function = sum;
    const uint32_t line = ((const ProfileFunction *)input)->line;
    if (line && (!function->line || line < function->line))
        function->line = line;
}

static const SchemaField function_inclusive_keys[] = {
    FIELD(COUNT, "instructions", ProfileFunction, inclusive.instructions),
    GROUP(ProfileFunction, inclusive, &cost_details_schema),
    GROUP(ProfileFunction, inclusive_counters, &inclusive_counters_schema),
};
static const Schema function_inclusive_schema = SCHEMA(ProfileFunction, function_inclusive_keys);

static const SchemaField function_keys[] = {
    MEMBER(STRING, ProfileFunction, name, REQUIRED, KEY),
    INDEX(ProfileFunction, module, "modules", KEY),
    INDEX(ProfileFunction, file, "files", KEY),
    MEMBER(NUMBER, ProfileFunction, line, BY_HAND),
    FIELD(COUNT, "instructions", ProfileFunction, self.instructions, REQUIRED),
    GROUP(ProfileFunction, self, &cost_details_schema),
    GROUP(ProfileFunction, counters, &counters_schema),
    MEMBER(COUNT, ProfileFunction, calls, .part = PART_CALLS),
    MEMBER(FLAG, ProfileFunction, is_helper, .part = PART_CALLS, .merge = MERGE_ANY),
    SUBOBJECT("inclusive", &function_inclusive_schema, .part = PART_CALLS),
};
static const Schema function_schema =
    SCHEMA(ProfileFunction, function_keys, .merge = merge_first_line);

/* An instruction is on the data path if it is there in any run. */
static void merge_role(Merger *merger, void *sum, const void *input)
{
    ProfileInstruction *instruction = sum;
    const char *role = ((const ProfileInstruction *)input)->role;
    if (merger->has[PART_DATAFLOW] && (!instruction->role || g_strcmp0(role, "data") == 0))
        instruction->role = merger_string(merger, role);
}

static const SchemaField instruction_keys[] = {
    INDEX(ProfileInstruction, module, "modules", KEY),
    MEMBER(ADDRESS, ProfileInstruction, offset, KEY),
    INDEX(ProfileInstruction, function, "functions"),
    INDEX(ProfileInstruction, file, "files"),
    MEMBER(NUMBER, ProfileInstruction, line),
    FIELD(STRING, "encoding", ProfileInstruction, bytes, KEY),
    MEMBER(STRING, ProfileInstruction, text),
    MEMBER(STRING, ProfileInstruction, opcode),
    MEMBER(STRING, ProfileInstruction, class),
    FIELD(COUNT, "count", ProfileInstruction, cost.instructions),
    MEMBER(COUNT, ProfileInstruction, skipped),
    GROUP(ProfileInstruction, cost, &cost_details_schema),
    GROUP(ProfileInstruction, counters, &counters_schema),
    MEMBER(STRING, ProfileInstruction, role, .part = PART_DATAFLOW, BY_HAND),
    MEMBER(FLAG, ProfileInstruction, recurrent, .part = PART_DATAFLOW, .merge = MERGE_ANY),
    MEMBER(FLAG, ProfileInstruction, chases_pointers, .part = PART_DATAFLOW, .merge = MERGE_ANY),
    MEMBER(COUNT, ProfileInstruction, on_path, .part = PART_DATAFLOW),
    MEMBER(COUNT, ProfileInstruction, on_timed_path, .part = PART_TIMED_PATH),
    MEMBER(COUNT, ProfileInstruction, path_cycles, .part = PART_TIMED_PATH),
    MEMBER(ROWS, ProfileInstruction, operations, .schema = &operation_schema, .sparse = true),
    MEMBER(ROWS, ProfileInstruction, data_operations, .schema = &operation_schema, .sparse = true,
           .part = PART_DATA_PATH),
};
static const Schema instruction_schema =
    SCHEMA(ProfileInstruction, instruction_keys, .merge = merge_role);

static const SchemaField jump_keys[] = {
    INDEX(ProfileJump, from, "instructions", KEY),
    INDEX(ProfileJump, to, "instructions", KEY),
    MEMBER(COUNT, ProfileJump, count),
};
static const Schema jump_schema = SCHEMA(ProfileJump, jump_keys);

static const SchemaField call_inclusive_keys[] = {
    FIELD(COUNT, "instructions", ProfileCall, inclusive.instructions),
    GROUP(ProfileCall, inclusive, &cost_details_schema),
    GROUP(ProfileCall, inclusive_counters, &inclusive_counters_schema),
};
static const Schema call_inclusive_schema = SCHEMA(ProfileCall, call_inclusive_keys);

static const SchemaField call_keys[] = {
    INDEX(ProfileCall, from, "instructions", KEY),
    INDEX(ProfileCall, function, "functions", KEY),
    MEMBER(COUNT, ProfileCall, count),
    MEMBER(COUNT, ProfileCall, reentries),
    SUBOBJECT("inclusive", &call_inclusive_schema),
};
static const Schema call_schema = SCHEMA(ProfileCall, call_keys);

/* Threads stay apart, and their numbers continue from the highest of the earlier profiles. */
static void renumber_thread(Merger *merger, void *sum, const void *input)
{
    ((ProfileThread *)sum)->number = merger_thread(merger, ((const ProfileThread *)input)->number);
}

static const SchemaField thread_keys[] = {
    MEMBER(NUMBER, ProfileThread, number, BY_HAND),
    MEMBER(COUNT, ProfileThread, calls),
    FIELD(COUNT, "instructions", ProfileThread, cost.instructions),
    GROUP(ProfileThread, cost, &cost_details_schema),
};
static const Schema thread_schema = SCHEMA(ProfileThread, thread_keys, .merge = renumber_thread);

/* merge/merge.c handles the members that are merged by hand. */
static const SchemaField profile_keys[] = {
    MEMBER(FLAG, Profile, complete, REQUIRED, BY_HAND),
    MEMBER(STRING, Profile, incomplete_reason, BY_HAND),
    MEMBER(STRING, Profile, engine, REQUIRED, BY_HAND),
    MEMBER(STRING, Profile, arch, REQUIRED),
    MEMBER(OBJECT, Profile, run, .schema = &run_schema),
    MEMBER(STRINGS, Profile, notes, BY_HAND),
    MEMBER(COUNT, Profile, calls, REQUIRED),
    MEMBER(COUNT, Profile, uncounted_threads),
    SUBOBJECT("totals", &totals_schema, REQUIRED),
    MEMBER(ROWS, Profile, operations, .schema = &operation_schema, .order = profile_operation_order,
           REQUIRED),
    MEMBER(ROWS, Profile, software_operations, .schema = &software_schema,
           .order = profile_software_order, .part = PART_CALLS),
    MEMBER(ROWS, Profile, classes, .schema = &count_schema, .order = profile_count_order),
    MEMBER(ROWS, Profile, opcodes, .schema = &count_schema, .order = profile_count_order, REQUIRED),
    MEMBER(ROWS, Profile, functions, .schema = &function_schema, REQUIRED, BY_HAND),
    MEMBER(ROWS, Profile, threads, .schema = &thread_schema),
    MEMBER(ROWS, Profile, system_calls, .schema = &count_schema, .order = profile_count_order),
    MEMBER(ROWS, Profile, vdso_calls, .schema = &count_schema, .order = profile_count_order),
    {.type = FIELD_GROUP, .schema = &parts_schema},
    MEMBER(ROWS, Profile, modules, .schema = &module_schema, BY_HAND),
    MEMBER(ROWS, Profile, files, .schema = &file_schema, BY_HAND),
    MEMBER(ROWS, Profile, instructions, .schema = &instruction_schema, BY_HAND),
    MEMBER(ROWS, Profile, jumps, .schema = &jump_schema, .order = profile_jump_order,
           .part = PART_CALLS),
    MEMBER(ROWS, Profile, call_edges, .schema = &call_schema, .order = profile_call_order,
           .part = PART_CALLS),
};
const Schema profile_schema = SCHEMA(Profile, profile_keys);
