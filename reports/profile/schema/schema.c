/* The profile's keys, in the order in which they are written. docs/profile.md explains them. */
#include "reports/profile/schema/schema.h"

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
#define DATA_MISSES(Struct, at)                                                                    \
    FIELD(COUNT, "d1_misses", Struct, at.d1, PART(has_cache)),                                     \
        FIELD(COUNT, "ll_misses", Struct, at.ll, PART(has_cache))
#define MISSES(Struct)                                                                             \
    FIELD(COUNT, "i1_misses", Struct, misses.i1, PART(has_cache)), DATA_MISSES(Struct, misses),    \
        FIELD(COUNT, "d1_store_misses", Struct, misses.d1_stores, PART(has_cache)),                \
        FIELD(COUNT, "ll_store_misses", Struct, misses.ll_stores, PART(has_cache)),                \
        FIELD(COUNT, "ll_fetch_misses", Struct, misses.ll_fetches, PART(has_cache)),               \
        FIELD(COUNT, "branch_mispredicts", Struct, misses.mispredicts, PART(has_branch)),          \
        FIELD(COUNT, "indirect_branches", Struct, misses.indirect_branches, PART(has_branch)),     \
        FIELD(COUNT, "indirect_mispredicts", Struct, misses.indirect_mispredicts,                  \
              PART(has_branch))
#define HEAT(Struct)                                                                               \
    FIELD(COUNT, "loads", Struct, heat.loads), FIELD(COUNT, "stores", Struct, heat.stores),        \
        DATA_MISSES(Struct, heat.misses)
#define BLOCK_TOTALS(Struct)                                                                       \
    FIELD(COUNT, "blocks", Struct, totals.blocks), FIELD(COUNT, "bytes", Struct, totals.bytes),    \
        FIELD(COUNT, "untouched_blocks", Struct, totals.untouched_blocks),                         \
        FIELD(COUNT, "untouched_bytes", Struct, totals.untouched_bytes),                           \
        TRAFFIC(Struct, totals.traffic), DATA_MISSES(Struct, totals.misses)
/* NOLINTEND(bugprone-macro-parentheses) */

#define SCHEMA(name, Struct)                                                                       \
    const Schema name = {name##_fields, G_N_ELEMENTS(name##_fields), sizeof(Struct)}

/* A cost and the misses that follow it make one object. */
typedef struct {
    Cost cost;
    Misses misses;
} Inclusive;
#define IS_INCLUSIVE(Struct)                                                                       \
    (offsetof(Struct, inclusive_misses) - offsetof(Struct, inclusive) ==                           \
     offsetof(Inclusive, misses))
G_STATIC_ASSERT(IS_INCLUSIVE(ProfileFunction) && IS_INCLUSIVE(ProfileCall));

/* Three neighbours in a Profile make one object. */
typedef struct {
    Cost cost;
    Misses misses;
    uint64_t critical_path;
} Totals;
G_STATIC_ASSERT(offsetof(Profile, critical_path) - offsetof(Profile, totals) ==
                offsetof(Totals, critical_path));

static const Field totals_fields[] = {COST(Totals, cost, REQUIRED), MISSES(Totals),
                                      MEMBER(COUNT, Totals, critical_path, PART(has_dataflow))};
static SCHEMA(totals, Totals);

static const Field cost_fields[] = {COST(Inclusive, cost), MISSES(Inclusive)};
static SCHEMA(cost, Inclusive);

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

static const Field software_fields[] = {
    MEMBER(STRING, ProfileSoftware, op, REQUIRED),
    MEMBER(STRING, ProfileSoftware, type, REQUIRED),
    MEMBER(COUNT, ProfileSoftware, count, REQUIRED),
    INDEX(ProfileSoftware, function, functions),
    MEMBER(COUNT, ProfileSoftware, instructions),
};
static SCHEMA(software, ProfileSoftware);

static const Field run_fields[] = {
    MEMBER(STRING, ProfileRun, stepcount_version),
    MEMBER(STRINGS, ProfileRun, command),
    MEMBER(STRINGS, ProfileRun, functions),
    MEMBER(STRINGS, ProfileRun, skip),
    MEMBER(FLAG, ProfileRun, self),
    MEMBER(NUMBER, ProfileRun, exit_status),
    MEMBER(COUNT, ProfileRun, summed),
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
    MISSES(ProfileFunction),
    MEMBER(COUNT, ProfileFunction, calls, PART(has_calls)),
    MEMBER(FLAG, ProfileFunction, is_helper, PART(has_calls)),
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
    MEMBER(COUNT, ProfileInstruction, skipped),
    COST_BEYOND_INSTRUCTIONS(ProfileInstruction, cost),
    MISSES(ProfileInstruction),
    MEMBER(STRING, ProfileInstruction, role, PART(has_dataflow)),
    MEMBER(FLAG, ProfileInstruction, recurrent, PART(has_dataflow)),
    MEMBER(COUNT, ProfileInstruction, on_path, PART(has_dataflow)),
    MEMBER(COUNT, ProfileInstruction, on_timed_path, PART(has_timed_path)),
    MEMBER(COUNT, ProfileInstruction, path_cycles, PART(has_timed_path)),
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
    MEMBER(COUNT, ProfileCall, reentries),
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
    DATA_MISSES(ProfileArea, misses),
};
static SCHEMA(area, ProfileArea);

static const Field global_fields[] = {
    MEMBER(STRING, ProfileGlobal, name), INDEX(ProfileGlobal, module, modules),
    MEMBER(COUNT, ProfileGlobal, size),  TRAFFIC(ProfileGlobal, traffic),
    DATA_MISSES(ProfileGlobal, misses),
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

static const Field heap_amount_fields[] = {
    MEMBER(COUNT, HeapAmount, blocks),
    MEMBER(COUNT, HeapAmount, bytes),
};
static SCHEMA(heap_amount, HeapAmount);

static const Field origin_fields[] = {
    INDEX(ProfileOrigin, site, sites),
    INDEX(ProfileOrigin, stack, stacks),
    MEMBER(STRING, ProfileOrigin, allocator),
    BLOCK_TOTALS(ProfileOrigin),
    MEMBER(COUNT, ProfileOrigin, lifetimes),
    MEMBER(OBJECT, ProfileOrigin, unfreed, .schema = &heap_amount),
    MEMBER(OBJECT, ProfileOrigin, peak, .schema = &heap_amount),
    MEMBER(OBJECT, ProfileOrigin, at_heap_peak, .schema = &heap_amount),
};
static SCHEMA(origin, ProfileOrigin);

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
    DATA_MISSES(ProfileAllocation, misses),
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
    MEMBER(COUNT, ProfileHeap, peak_time, PART(has_origins)),
};
static SCHEMA(heap, ProfileHeap);

static const Field geometry_fields[] = {
    MEMBER(COUNT, CacheGeometry, size),
    MEMBER(COUNT, CacheGeometry, ways),
    MEMBER(COUNT, CacheGeometry, line),
};
static SCHEMA(geometry, CacheGeometry);

static const Field caches_fields[] = {
    MEMBER(OBJECT, ProfileCaches, i1, .schema = &geometry),
    MEMBER(OBJECT, ProfileCaches, d1, .schema = &geometry),
    MEMBER(OBJECT, ProfileCaches, ll, .schema = &geometry),
};
static SCHEMA(caches, ProfileCaches);

static const Field predictors_fields[] = {
    MEMBER(COUNT, ProfilePredictors, counters),
    MEMBER(COUNT, ProfilePredictors, history_bits),
    MEMBER(COUNT, ProfilePredictors, targets),
};
static SCHEMA(predictors, ProfilePredictors);

static const Field working_set_fields[] = {
    MEMBER(COUNT, ProfileWorkingSet, bytes),
    MEMBER(COUNT, ProfileWorkingSet, lines),
    MEMBER(COUNT, ProfileWorkingSet, line_size),
};
static SCHEMA(working_set, ProfileWorkingSet);

static const Field range_fields[] = {
    MEMBER(COUNT, ProfileRange, offset),
    MEMBER(COUNT, ProfileRange, size),
    HEAT(ProfileRange),
};
static SCHEMA(range, ProfileRange);

static const Field data_object_fields[] = {
    MEMBER(STRING, ProfileObject, area, REQUIRED),
    MEMBER(STRING, ProfileObject, name),
    MEMBER(OBJECT, ProfileObject, frame, .schema = &frame),
    INDEX(ProfileObject, site, sites),
    MEMBER(COUNT, ProfileObject, blocks),
    MEMBER(COUNT, ProfileObject, size),
    MEMBER(STRING, ProfileObject, type),
    MEMBER(STRING, ProfileObject, typed_by),
    TRAFFIC(ProfileObject, traffic),
    DATA_MISSES(ProfileObject, misses),
    MEMBER(COUNT, ProfileObject, touched_bytes),
    MEMBER(COUNT, ProfileObject, touched_lines),
    MEMBER(ROWS, ProfileObject, ranges, .schema = &range, .sparse = true, PART(has_fields)),
};
static SCHEMA(data_object, ProfileObject);

static const Field stride_fields[] = {
    INDEX(ProfileStride, instruction, instructions),
    INDEX(ProfileStride, object, objects),
    MEMBER(STRING, ProfileStride, kind),
    MEMBER(FLAG, ProfileStride, regular),
    MEMBER(SIGNED, ProfileStride, stride),
    MEMBER(COUNT, ProfileStride, count),
    DATA_MISSES(ProfileStride, misses),
};
static SCHEMA(stride, ProfileStride);

static const Field layout_member_fields[] = {
    MEMBER(STRING, ProfileMember, name),      MEMBER(STRING, ProfileMember, type),
    MEMBER(COUNT, ProfileMember, offset),     MEMBER(COUNT, ProfileMember, size),
    MEMBER(NUMBER, ProfileMember, alignment), MEMBER(NUMBER, ProfileMember, bit_offset),
    MEMBER(NUMBER, ProfileMember, bit_size),  MEMBER(FLAG, ProfileMember, fixed),
    MEMBER(FLAG, ProfileMember, flexible),
};
static SCHEMA(layout_member, ProfileMember);

static const Field layout_fields[] = {
    MEMBER(STRING, ProfileLayout, name, REQUIRED),
    MEMBER(FLAG, ProfileLayout, is_union),
    MEMBER(COUNT, ProfileLayout, size),
    MEMBER(NUMBER, ProfileLayout, alignment),
    INDEX(ProfileLayout, file, files),
    MEMBER(NUMBER, ProfileLayout, line),
    MEMBER(COUNT, ProfileLayout, instances),
    MEMBER(ROWS, ProfileLayout, members, .schema = &layout_member),
};
static SCHEMA(layout, ProfileLayout);

static const Field struct_field_fields[] = {
    MEMBER(STRING, ProfileField, type, REQUIRED),
    MEMBER(STRING, ProfileField, field, REQUIRED),
    HEAT(ProfileField),
    MEMBER(STRING, ProfileField, field_type),
    MEMBER(COUNT, ProfileField, offset),
    MEMBER(COUNT, ProfileField, size),
    MEMBER(NUMBER, ProfileField, bit_offset),
    MEMBER(NUMBER, ProfileField, bit_size),
    INDEX(ProfileField, layout, layouts),
    MEMBER(NUMBER, ProfileField, member),
    INDEX(ProfileField, object, objects),
};
static SCHEMA(struct_field, ProfileField);

static const Field dataflow_fields[] = {
    MEMBER(ROWS, ProfileDataflow, data, .schema = &operation),
    MEMBER(ROWS, ProfileDataflow, address, .schema = &operation),
    MEMBER(ROWS, ProfileDataflow, control, .schema = &operation),
};
static SCHEMA(dataflow, ProfileDataflow);

static const Field timed_path_fields[] = {
    MEMBER(STRING, ProfileTimedPath, model),
    MEMBER(STRING, ProfileTimedPath, latencies),
    MEMBER(COUNT, ProfileTimedPath, cycles),
    MEMBER(COUNT, ProfileTimedPath, calls),
};
static SCHEMA(timed_path, ProfileTimedPath);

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
    MEMBER(ROWS, Profile, software_operations, .schema = &software, PART(has_calls)),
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
    MEMBER(ROWS, Profile, origins, .schema = &origin, PART(has_origins), .marks_part = true),
    MEMBER(ROWS, Profile, stacks, .schema = &stack, PART(has_heap)),
    MEMBER(OBJECT, Profile, dataflow, .schema = &dataflow, PART(has_dataflow), .marks_part = true),
    MEMBER(COUNT, Profile, path_calls, PART(has_dataflow)),
    MEMBER(OBJECT, Profile, timed_path, .schema = &timed_path, PART(has_timed_path),
           .marks_part = true),
    MEMBER(OBJECT, Profile, caches, .schema = &caches, PART(has_cache), .marks_part = true),
    MEMBER(OBJECT, Profile, predictors, .schema = &predictors, PART(has_branch),
           .marks_part = true),
    MEMBER(OBJECT, Profile, working_set, .schema = &working_set, PART(has_objects)),
    MEMBER(ROWS, Profile, objects, .schema = &data_object, PART(has_objects), .marks_part = true),
    MEMBER(ROWS, Profile, strides, .schema = &stride, PART(has_objects)),
    MEMBER(ROWS, Profile, layouts, .schema = &layout, PART(has_fields)),
    MEMBER(ROWS, Profile, fields, .schema = &struct_field, PART(has_fields), .marks_part = true),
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
