/* The profile's keys, in the order in which they are written. docs/profile.md explains them. */
#include "reports/json/schema.h"

#include <string.h>

#define FIELD(kind, name, Struct, member, ...)                                                     \
    {                                                                                              \
        .type = FIELD_##kind, .key = (name), .offset = offsetof(Struct, member), __VA_ARGS__       \
    }
/* A member whose key is its own name. */
#define MEMBER(kind, Struct, member, ...) FIELD(kind, #member, Struct, member, __VA_ARGS__)
#define INDEX(Struct, member, array)                                                               \
    MEMBER(INDEX, Struct, member, .target = offsetof(Profile, array))
#define PART(flag) .part = offsetof(Profile, flag)
#define REQUIRED .required = true

/* Counters lie flat in the object that they describe.
 * NOLINTBEGIN(bugprone-macro-parentheses): `at` is a path of members, not an expression. */
#define TRAFFIC(Struct, at, ...)                                                                   \
    FIELD(COUNT, "loads", Struct, at.loads, __VA_ARGS__),                                          \
        FIELD(COUNT, "stores", Struct, at.stores, __VA_ARGS__),                                    \
        FIELD(COUNT, "bytes_read", Struct, at.bytes_read, __VA_ARGS__),                            \
        FIELD(COUNT, "bytes_written", Struct, at.bytes_written, __VA_ARGS__)
#define COST_BEYOND_INSTRUCTIONS(Struct, at, ...)                                                  \
    TRAFFIC(Struct, at.traffic, __VA_ARGS__),                                                      \
        FIELD(COUNT, "branches", Struct, at.branches, __VA_ARGS__),                                \
        FIELD(COUNT, "branches_taken", Struct, at.branches_taken, __VA_ARGS__),                    \
        FIELD(COUNT, "flops", Struct, at.flops, __VA_ARGS__)
#define COST(Struct, at, ...)                                                                      \
    FIELD(COUNT, "instructions", Struct, at.instructions, __VA_ARGS__),                            \
        COST_BEYOND_INSTRUCTIONS(Struct, at, __VA_ARGS__)
#define BLOCK_TOTALS(Struct)                                                                       \
    FIELD(COUNT, "blocks", Struct, totals.blocks), FIELD(COUNT, "bytes", Struct, totals.bytes),    \
        FIELD(COUNT, "untouched_blocks", Struct, totals.untouched_blocks),                         \
        FIELD(COUNT, "untouched_bytes", Struct, totals.untouched_bytes),                           \
        TRAFFIC(Struct, totals.traffic)
/* NOLINTEND(bugprone-macro-parentheses) */

#define SCHEMA(name, Struct)                                                                       \
    const Schema name = {name##_fields, G_N_ELEMENTS(name##_fields), sizeof(Struct)}

/* A Cost on its own is described through a struct that holds nothing else. */
typedef struct {
    Cost cost;
} LoneCost;

static const Field totals_fields[] = {COST(LoneCost, cost, REQUIRED)};
static SCHEMA(totals, LoneCost);

static const Field cost_fields[] = {COST(LoneCost, cost)};
static SCHEMA(cost, LoneCost);

static const Field count_fields[] = {
    MEMBER(STRING, ProfileCount, name, REQUIRED),
    MEMBER(COUNT, ProfileCount, count, REQUIRED),
};
static SCHEMA(count, ProfileCount);

static const Field operation_fields[] = {
    MEMBER(STRING, ProfileOperation, op, REQUIRED),
    MEMBER(STRING, ProfileOperation, type, REQUIRED),
    MEMBER(COUNT, ProfileOperation, count, REQUIRED),
};
static SCHEMA(operation, ProfileOperation);

static const Field run_fields[] = {
    MEMBER(STRING, ProfileRun, stepcount_version),
    MEMBER(STRINGS, ProfileRun, command),
    MEMBER(STRINGS, ProfileRun, functions),
    MEMBER(STRINGS, ProfileRun, skip),
    MEMBER(FLAG, ProfileRun, self),
    MEMBER(NUMBER, ProfileRun, exit_status),
};
static SCHEMA(run, ProfileRun);

static const Field module_fields[] = {MEMBER(STRING, ProfileModule, path)};
static SCHEMA(module, ProfileModule);

static const Field source_line_fields[] = {
    FIELD(NUMBER, "line", ProfileSourceLine, number),
    MEMBER(STRING, ProfileSourceLine, text),
};
static SCHEMA(source_line, ProfileSourceLine);

static const Field file_fields[] = {
    MEMBER(STRING, ProfileFile, path),
    MEMBER(ROWS, ProfileFile, lines, .schema = &source_line),
};
static SCHEMA(file, ProfileFile);

static const Field function_fields[] = {
    MEMBER(STRING, ProfileFunction, name, REQUIRED),
    INDEX(ProfileFunction, module, modules),
    INDEX(ProfileFunction, file, files),
    MEMBER(NUMBER, ProfileFunction, line),
    FIELD(COUNT, "instructions", ProfileFunction, self.instructions, REQUIRED),
    COST_BEYOND_INSTRUCTIONS(ProfileFunction, self),
    MEMBER(COUNT, ProfileFunction, calls, PART(has_calls)),
    MEMBER(OBJECT, ProfileFunction, inclusive, .schema = &cost, PART(has_calls)),
};
static SCHEMA(function, ProfileFunction);

static const Field instruction_fields[] = {
    INDEX(ProfileInstruction, module, modules),
    MEMBER(ADDRESS, ProfileInstruction, offset),
    INDEX(ProfileInstruction, function, functions),
    INDEX(ProfileInstruction, file, files),
    MEMBER(NUMBER, ProfileInstruction, line),
    FIELD(STRING, "encoding", ProfileInstruction, bytes),
    MEMBER(STRING, ProfileInstruction, text),
    MEMBER(STRING, ProfileInstruction, opcode),
    MEMBER(STRING, ProfileInstruction, class),
    FIELD(COUNT, "count", ProfileInstruction, cost.instructions),
    COST_BEYOND_INSTRUCTIONS(ProfileInstruction, cost),
    MEMBER(ROWS, ProfileInstruction, operations, .schema = &operation, .sparse = true),
};
static SCHEMA(instruction, ProfileInstruction);

static const Field jump_fields[] = {
    INDEX(ProfileJump, from, instructions),
    INDEX(ProfileJump, to, instructions),
    MEMBER(COUNT, ProfileJump, count),
};
static SCHEMA(jump, ProfileJump);

static const Field call_fields[] = {
    INDEX(ProfileCall, from, instructions),
    INDEX(ProfileCall, function, functions),
    MEMBER(COUNT, ProfileCall, count),
    MEMBER(OBJECT, ProfileCall, inclusive, .schema = &cost),
};
static SCHEMA(call, ProfileCall);

static const Field thread_fields[] = {
    MEMBER(NUMBER, ProfileThread, number),
    MEMBER(COUNT, ProfileThread, calls),
    COST(ProfileThread, cost),
};
static SCHEMA(thread, ProfileThread);

static const Field area_fields[] = {
    MEMBER(STRING, ProfileArea, name),
    TRAFFIC(ProfileArea, traffic),
};
static SCHEMA(area, ProfileArea);

static const Field global_fields[] = {
    MEMBER(STRING, ProfileGlobal, name),
    INDEX(ProfileGlobal, module, modules),
    MEMBER(COUNT, ProfileGlobal, size),
    TRAFFIC(ProfileGlobal, traffic),
};
static SCHEMA(global, ProfileGlobal);

static const Field frame_fields[] = {
    FIELD(STRING, "function_name", ProfileFrame, function),
    INDEX(ProfileFrame, module, modules),
    MEMBER(ADDRESS, ProfileFrame, offset),
    INDEX(ProfileFrame, file, files),
    MEMBER(NUMBER, ProfileFrame, line),
};
static SCHEMA(frame, ProfileFrame);

static const Field stack_fields[] = {MEMBER(ROWS, ProfileStack, frames, .schema = &frame)};
static SCHEMA(stack, ProfileStack);

static const Field site_fields[] = {
    MEMBER(OBJECT, ProfileSite, frame, .schema = &frame),
    BLOCK_TOTALS(ProfileSite),
    MEMBER(COUNT, ProfileSite, reallocations),
};
static SCHEMA(site, ProfileSite);

static const Field size_class_fields[] = {
    MEMBER(COUNT, ProfileSizeClass, min_size),
    MEMBER(COUNT, ProfileSizeClass, max_size),
    BLOCK_TOTALS(ProfileSizeClass),
};
static SCHEMA(size_class, ProfileSizeClass);

static const Field allocation_fields[] = {
    MEMBER(COUNT, ProfileAllocation, id),
    MEMBER(ADDRESS, ProfileAllocation, address),
    MEMBER(COUNT, ProfileAllocation, size, REQUIRED),
    TRAFFIC(ProfileAllocation, traffic, REQUIRED),
    MEMBER(STRING, ProfileAllocation, allocator),
    INDEX(ProfileAllocation, site, sites),
    INDEX(ProfileAllocation, stack, stacks),
    MEMBER(NUMBER, ProfileAllocation, thread),
    MEMBER(COUNT, ProfileAllocation, replaces),
    MEMBER(COUNT, ProfileAllocation, born),
    MEMBER(COUNT, ProfileAllocation, died),
    MEMBER(FLAG, ProfileAllocation, made_in_region),
    MEMBER(FLAG, ProfileAllocation, freed),
};
static SCHEMA(allocation, ProfileAllocation);

static const Field heap_fields[] = {
    BLOCK_TOTALS(ProfileHeap),
    MEMBER(COUNT, ProfileHeap, peak_bytes),
    MEMBER(COUNT, ProfileHeap, peak_blocks),
};
static SCHEMA(heap, ProfileHeap);

static const Field schema_profile_fields[] = {
    MEMBER(FLAG, Profile, complete, REQUIRED),
    MEMBER(STRING, Profile, incomplete_reason),
    MEMBER(STRING, Profile, engine, REQUIRED),
    MEMBER(STRING, Profile, arch, REQUIRED),
    MEMBER(OBJECT, Profile, run, .schema = &run),
    MEMBER(STRINGS, Profile, notes),
    MEMBER(COUNT, Profile, calls, REQUIRED),
    MEMBER(COUNT, Profile, uncounted_threads),
    MEMBER(OBJECT, Profile, totals, .schema = &totals, REQUIRED),
    MEMBER(ROWS, Profile, operations, .schema = &operation, REQUIRED),
    MEMBER(ROWS, Profile, classes, .schema = &count),
    MEMBER(ROWS, Profile, opcodes, .schema = &count, REQUIRED),
    MEMBER(ROWS, Profile, functions, .schema = &function, REQUIRED),
    MEMBER(ROWS, Profile, threads, .schema = &thread),
    MEMBER(ROWS, Profile, system_calls, .schema = &count),
    MEMBER(ROWS, Profile, vdso_calls, .schema = &count),
    MEMBER(ROWS, Profile, areas, .schema = &area, PART(has_addresses), .marks_part = true),
    MEMBER(ROWS, Profile, globals, .schema = &global, PART(has_addresses)),
    MEMBER(OBJECT, Profile, heap, .schema = &heap, PART(has_heap)),
    MEMBER(ROWS, Profile, size_classes, .schema = &size_class, PART(has_heap)),
    MEMBER(ROWS, Profile, sites, .schema = &site, PART(has_heap)),
    MEMBER(ROWS, Profile, allocations, .schema = &allocation, PART(has_heap), .marks_part = true),
    MEMBER(ROWS, Profile, stacks, .schema = &stack, PART(has_heap)),
    MEMBER(ROWS, Profile, modules, .schema = &module),
    MEMBER(ROWS, Profile, files, .schema = &file),
    MEMBER(ROWS, Profile, instructions, .schema = &instruction),
    MEMBER(ROWS, Profile, jumps, .schema = &jump, PART(has_calls)),
    MEMBER(ROWS, Profile, call_edges, .schema = &call, PART(has_calls), .marks_part = true),
};
SCHEMA(schema_profile, Profile);

void schema_init(const Schema *schema, void *object)
{
    memset(object, 0, schema->size);
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_INDEX)
            *(uint32_t *)member = PROFILE_NONE;
        else if (field->type == FIELD_STRINGS)
            *(GPtrArray **)member = g_ptr_array_new();
        else if (field->type == FIELD_OBJECT)
            schema_init(field->schema, member);
        else if (field->type == FIELD_ROWS && !field->sparse)
            *(GArray **)member = g_array_new(false, true, field->schema->size);
    }
}

static void free_rows(const Schema *schema, GArray *rows)
{
    if (!rows)
        return;
    for (uint32_t i = 0; i < rows->len; i++)
        schema_clear(schema, schema_row(schema, rows, i));
    g_array_unref(rows);
}

void schema_clear(const Schema *schema, void *object)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        void *member = (char *)object + field->offset;
        if (field->type == FIELD_STRINGS)
            g_ptr_array_unref(*(GPtrArray **)member);
        else if (field->type == FIELD_OBJECT)
            schema_clear(field->schema, member);
        else if (field->type == FIELD_ROWS)
            free_rows(field->schema, *(GArray **)member);
    }
}

bool schema_is_recorded(const Field *field, const Profile *profile)
{
    return !field->part || G_STRUCT_MEMBER(const bool, profile, field->part);
}
