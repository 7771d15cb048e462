#include "driver/record/profile_builder.h"

#include <string.h>

#include "driver/record/source_lines.h"
#include "driver/symbols/dwarf/lines.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/util/array_slot.h"
#include "driver/util/compare.h"
#include "driver/util/huge_pages.h"

struct ProfileBuilder {
    Profile *profile;
    GHashTable *modules;  /* This maps a module's path to its row plus 1. */
    GHashTable *files;    /* This maps a source file's path to its row plus 1. */
    GHashTable *lines;    /* The set of lines to keep, each as its file's row << 32 | its number. */
    GHashTable *routines; /* This maps a module, name and file, as text, to their Routine. */
    GHashTable *by_function; /* This maps a Function to its Routine. */
    GHashTable *opcodes;     /* This maps the decoder's copy of an opcode to the profile's. */
    GArray *by_copy;         /* The Routine of each inlined copy, by copy id. */
    GArray *site_rows;       /* The row plus 1 of each site, by site id. */
    const Site *last_site;
};

ProfileBuilder *builder_new(void)
{
    ProfileBuilder *builder = g_new(ProfileBuilder, 1);
    *builder = (ProfileBuilder){
        .profile = profile_new(),
        .modules = g_hash_table_new(g_str_hash, g_str_equal),
        .files = g_hash_table_new(g_str_hash, g_str_equal),
        .lines = g_hash_table_new(NULL, NULL),
        .routines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .by_function = g_hash_table_new(NULL, NULL),
        .opcodes = g_hash_table_new(NULL, NULL),
        .by_copy = g_array_new(FALSE, TRUE, sizeof(Routine *)),
        .site_rows = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
    };
    return builder;
}

void builder_free(ProfileBuilder *builder)
{
    g_clear_pointer(&builder->profile, profile_free);
    g_hash_table_unref(builder->modules);
    g_hash_table_unref(builder->files);
    g_hash_table_unref(builder->lines);
    g_hash_table_unref(builder->routines);
    g_hash_table_unref(builder->by_function);
    g_hash_table_unref(builder->opcodes);
    g_array_unref(builder->by_copy);
    g_array_unref(builder->site_rows);
    g_free(builder);
}

Profile *builder_profile(ProfileBuilder *builder)
{
    return builder->profile;
}

static uint32_t find_row(GHashTable *table, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
}

static uint32_t add_row(GHashTable *table, const char *key, GArray *rows, const void *row)
{
    g_array_append_vals(rows, row, 1);
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(rows->len));
    return rows->len - 1;
}

const char *builder_module_path(const Module *module)
{
    return module->binary ? binary_path(module->binary) : "[anonymous]";
}

uint32_t builder_module(ProfileBuilder *builder, const Module *module)
{
    const char *path = builder_module_path(module);
    const uint32_t row = find_row(builder->modules, path);
    if (row != PROFILE_NONE)
        return row;
    const bool is_dynamic = module->binary && binary_interpreter(module->binary);
    return add_row(builder->modules, path, builder->profile->modules,
                   &(ProfileModule){profile_string(builder->profile, path), is_dynamic});
}

uint32_t builder_line(ProfileBuilder *builder, const char *path, uint32_t line)
{
    if (!path)
        return PROFILE_NONE;
    GArray *files = builder->profile->files;
    uint32_t row = find_row(builder->files, path);
    if (row == PROFILE_NONE)
        row = add_row(builder->files, path, files,
                      &(ProfileFile){profile_string(builder->profile, path),
                                     g_array_new(FALSE, TRUE, sizeof(ProfileSourceLine))});
    if (line && g_hash_table_add(builder->lines, GSIZE_TO_POINTER((uint64_t)row << 32 | line)))
        g_array_append_vals(g_array_index(files, ProfileFile, row).lines,
                            &(ProfileSourceLine){.number = line}, 1);
    return row;
}

bool builder_reads_debug_info(const Module *module)
{
    return module->binary && (!module->is_system || module->has_chosen);
}

size_t builder_frames(const Module *module, uint64_t address, SourceFrame *frames, size_t capacity)
{
    const uint64_t offset = address - module->bias;
    if (builder_reads_debug_info(module))
        return binary_frames_at(module->binary, offset, frames, capacity);
    const Function *function = module->binary ? binary_function_at(module->binary, offset) : NULL;
    frames[0] = (SourceFrame){function ? binary_function_name(module->binary, function) : NULL};
    return 1;
}

static Routine *routine_from(ProfileBuilder *builder, const Module *module, SourceFrame start)
{
    g_autofree char *key =
        g_strjoin("\n", builder_module_path(module), start.function, start.file, NULL);
    Routine *routine = g_hash_table_lookup(builder->routines, key);
    if (!routine) {
        routine = g_new(Routine, 1);
        *routine = (Routine){g_hash_table_size(builder->routines), PROFILE_NONE, module, start};
        g_hash_table_insert(builder->routines, g_steal_pointer(&key), routine);
    }
    /* The parts that were split off a function begin further down than the function does. */
    routine->start.line = MIN(routine->start.line, start.line);
    return routine;
}

static Routine *routine_of(ProfileBuilder *builder, const Module *module, const Function *function)
{
    const void *identity = function ? (const void *)function : module;
    Routine *routine = g_hash_table_lookup(builder->by_function, identity);
    if (routine)
        return routine;

    SourceFrame start = {.function = module->binary ? "(unnamed)" : "(generated code)"};
    if (function) {
        SourceFrame frames[64];
        const size_t count =
            builder_frames(module, module->bias + function->address, frames, G_N_ELEMENTS(frames));
        start = frames[count - 1];
        start.function = binary_function_name(module->binary, function);
    }
    routine = routine_from(builder, module, start);
    g_hash_table_insert(builder->by_function, (void *)identity, routine);
    return routine;
}

Routine *builder_routine(ProfileBuilder *builder, const Site *site)
{
    return routine_of(builder, site->module, site->function);
}

Routine *builder_copy_routine(ProfileBuilder *builder, const Module *module, const MarkedCopy *copy)
{
    Routine **routine = ARRAY_SLOT(builder->by_copy, Routine *, copy->id);
    if (!*routine)
        *routine = copy->inlined->own ? routine_of(builder, module, copy->inlined->own)
                                      : routine_from(builder, module, copy->inlined->source);
    return *routine;
}

uint32_t builder_function(ProfileBuilder *builder, Routine *routine)
{
    if (routine->row == PROFILE_NONE) {
        const ProfileFunction function = {
            .name = profile_string(builder->profile, routine->start.function),
            .module = builder_module(builder, routine->module),
            .file = builder_line(builder, routine->start.file, routine->start.line),
            .line = routine->start.line,
        };
        routine->row = builder->profile->functions->len;
        g_array_append_val(builder->profile->functions, function);
    }
    return routine->row;
}

int builder_compare_sites(const Site *a, const Site *b)
{
    int order = a->module == b->module
                    ? 0
                    : strcmp(builder_module_path(a->module), builder_module_path(b->module));
    if (order == 0)
        order = COMPARE(a->address - a->module->bias, b->address - b->module->bias);
    if (order == 0)
        order = COMPARE(a->instruction.length, b->instruction.length);
    return order ? order
                 : memcmp(a->instruction.bytes, b->instruction.bytes, a->instruction.length);
}

void builder_expect_instructions(ProfileBuilder *builder, uint32_t count)
{
    GArray **rows = &builder->profile->instructions;
    g_array_unref(*rows);
    *rows = g_array_sized_new(FALSE, TRUE, sizeof(ProfileInstruction), count);
    huge_pages_advise((*rows)->data, count * sizeof(ProfileInstruction));
}

static const char *opcode_of(ProfileBuilder *builder, const Instruction *instruction)
{
    const char *opcode = g_hash_table_lookup(builder->opcodes, instruction->opcode);
    if (!opcode) {
        opcode = profile_string(builder->profile, instruction->opcode);
        g_hash_table_insert(builder->opcodes, (void *)instruction->opcode, (void *)opcode);
    }
    return opcode;
}

/* Most instructions are in the same function as the one before. */
static void place_in_function(ProfileBuilder *builder, const Site *site, ProfileInstruction *row)
{
    const Site *last = builder->last_site;
    if (last && last->module == site->module && last->function == site->function &&
        last->copy == site->copy) {
        row->module = builder_row(builder, last)->module;
        row->function = builder_row(builder, last)->function;
        return;
    }
    row->module = builder_module(builder, site->module);
    row->function = builder_function(
        builder, site->copy ? builder_copy_routine(builder, site->module, site->copy)
                            : builder_routine(builder, site));
}

static ProfileInstruction describe_instruction(ProfileBuilder *builder, const Site *site)
{
    static const char digits[] = "0123456789abcdef";
    Profile *profile = builder->profile;
    const Instruction *instruction = &site->instruction;
    char bytes[2 * INSTRUCTION_MAX_BYTES + 1] = {0};
    for (size_t i = 0; i < instruction->length; i++) {
        bytes[2 * i] = digits[instruction->bytes[i] >> 4];
        bytes[2 * i + 1] = digits[instruction->bytes[i] & 15];
    }
    ProfileInstruction row = {
        .offset = site->address - site->module->bias,
        .bytes = profile_copy_ascii(profile, bytes),
        .text = profile_copy_ascii(profile, instruction->text),
        .opcode = opcode_of(builder, instruction),
        .class = instruction_class_name(instruction->class),
    };
    place_in_function(builder, site, &row);
    SourceFrame place = {0};
    if (builder_reads_debug_info(site->module))
        binary_line_at(site->module->binary, row.offset, &place);
    row.file = builder_line(builder, place.file, place.line);
    row.line = place.line;
    return row;
}

ProfileInstruction *builder_add_instruction(ProfileBuilder *builder, const Site *site)
{
    GArray *rows = builder->profile->instructions;
    if (!builder->last_site || builder_compare_sites(builder->last_site, site) != 0) {
        const ProfileInstruction row = describe_instruction(builder, site);
        g_array_append_val(rows, row);
    }
    builder->last_site = site;
    *ARRAY_SLOT(builder->site_rows, uint32_t, site->id) = rows->len;
    return &g_array_index(rows, ProfileInstruction, rows->len - 1);
}

uint32_t builder_instruction(const ProfileBuilder *builder, const Site *site)
{
    return *ARRAY_SLOT(builder->site_rows, uint32_t, site->id) - 1;
}

ProfileInstruction *builder_row(const ProfileBuilder *builder, const Site *site)
{
    return &g_array_index(builder->profile->instructions, ProfileInstruction,
                          builder_instruction(builder, site));
}

static int compare_offsets(const void *a, const void *b)
{
    const ProfileInstruction *left = a;
    const ProfileInstruction *right = b;
    return left->module != right->module ? COMPARE(left->module, right->module)
                                         : COMPARE(left->offset, right->offset);
}

uint32_t builder_find_instruction(const ProfileBuilder *builder, const Module *module,
                                  uint64_t address)
{
    const ProfileInstruction key = {
        .module = find_row(builder->modules, builder_module_path(module)),
        .offset = address - module->bias,
    };
    uint32_t row = 0;
    return g_array_binary_search(builder->profile->instructions, &key, compare_offsets, &row)
               ? row
               : PROFILE_NONE;
}

void builder_add_jump(ProfileBuilder *builder, uint32_t from, uint32_t to, uint64_t count)
{
    if (from != PROFILE_NONE && to != PROFILE_NONE && count > 0)
        g_array_append_vals(builder->profile->jumps, &(ProfileJump){from, to, count}, 1);
}

void builder_merge_jumps(ProfileBuilder *builder)
{
    GArray *jumps = builder->profile->jumps;
    g_array_sort(jumps, profile_jump_order);
    ProfileJump *rows = (ProfileJump *)(void *)jumps->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < jumps->len; i++) {
        if (kept > 0 && profile_jump_order(&rows[kept - 1], &rows[i]) == 0)
            rows[kept - 1].count += rows[i].count;
        else
            rows[kept++] = rows[i];
    }
    g_array_set_size(jumps, kept);
}

static void copy_source(void *path, void *row, void *profile)
{
    GArray *files = ((Profile *)profile)->files;
    source_fill_lines(profile, path,
                      g_array_index(files, ProfileFile, GPOINTER_TO_UINT(row) - 1).lines);
}

Profile *builder_finish(ProfileBuilder *builder)
{
    builder_merge_jumps(builder);
    g_hash_table_foreach(builder->files, copy_source, builder->profile);
    profile_derive(builder->profile);
    return g_steal_pointer(&builder->profile);
}
