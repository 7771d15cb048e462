/* stepcount --list: the functions that --func could choose. Nothing is executed. */
#include "driver/cli/commands/list.h"

#include <inttypes.h>
#include <string.h>

#include "driver/cli/output_file.h"
#include "driver/gdb/linux/executable.h"
#include "driver/gdb/machines.h"
#include "driver/program/choice/choice.h"
#include "driver/program/image/libraries.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/functions/source_frames.h"
#include "driver/symbols/names/symbol_name.h"
#include "driver/util/compare.h"
#include "reports/util/display.h"

enum { MAX_INLINED = 256 };

static Module *new_module(Binary *binary, bool is_system)
{
    Module *module = g_new(Module, 1);
    *module = (Module){.binary = binary, .is_system = is_system};
    return module;
}

static void free_module(void *module)
{
    binary_free(((Module *)module)->binary);
    g_free(module);
}

/* The user's libraries come before the system's. */
static void add_libraries(GPtrArray *modules, const Binary *program, const char *sysroot)
{
    g_autoptr(GPtrArray) libraries =
        libraries_find(program, sysroot ? sysroot : machine_default_sysroot(program));
    int users = 1;
    for (uint32_t i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        Binary *binary = library->path ? binary_open(library->path, NULL) : NULL;
        if (binary)
            g_ptr_array_insert(modules, library->is_system ? -1 : users++,
                               new_module(binary, library->is_system));
        else
            cli_say("cannot read the library %s, so its functions are left out; name its folder "
                    "in LD_LIBRARY_PATH",
                    library->name);
    }
}

static void append_line(GString *out, GString *line, const SourceFrame *place)
{
    if (place->file) {
        g_autofree char *file = g_path_get_basename(place->file);
        g_string_append_printf(line, "  %s:%u", file, place->line);
    }
    g_autofree char *shown = display_clean(line->str);
    g_string_append_printf(out, "%s\n", shown);
}

static void append_function(GString *out, Binary *binary, const Function *function)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *address = g_strdup_printf("%#" PRIx64, function->address);
    g_string_printf(line, "  %10s %8" PRIu64 "  %s", address, function->size,
                    binary_function_name(binary, function));
    const char *suffix = function->symbol + name_base_length(function->symbol);
    if (*suffix)
        g_string_append_printf(line, " [%s]", suffix);
    if (function->kind == FUNCTION_RESOLVER)
        g_string_append(line, " [ifunc]");
    /* The first instruction may belong to an inlined function, so the outermost frame is used. */
    SourceFrame frames[MAX_INLINED];
    const size_t count = binary_frames_at(binary, function->address, frames, MAX_INLINED);
    append_line(out, line, &frames[count - 1]);
}

static int compare_sources(const void *a, const void *b)
{
    const SourceFrame *left = &(*(const InlinedCopy *const *)a)->source;
    const SourceFrame *right = &(*(const InlinedCopy *const *)b)->source;
    int order = strcmp(left->function, right->function);
    if (order == 0)
        order = g_strcmp0(left->file, right->file);
    return order ? order : COMPARE(left->line, right->line);
}

/* Appends a line for each inlined function, with the bytes of all its copies. */
static void append_copies(GString *out, GPtrArray *copies)
{
    g_ptr_array_sort(copies, compare_sources);
    uint64_t bytes = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < copies->len; i++) {
        const InlinedCopy *copy = copies->pdata[i];
        for (uint32_t s = 0; s < copy->spans->len; s++)
            bytes +=
                g_array_index(copy->spans, Span, s).high - g_array_index(copy->spans, Span, s).low;
        count++;
        if (i + 1 < copies->len && compare_sources(&copies->pdata[i], &copies->pdata[i + 1]) == 0)
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "  %10s %8" PRIu64 "  %s [%u %s]", "inlined", bytes,
                        copy->source.function, count, count == 1 ? "copy" : "copies");
        append_line(out, line, &copy->source);
        bytes = count = 0;
    }
}

/* Returns the inlined copies, but for those from system headers, which would drown the user's
 * own. */
static GPtrArray *all_copies(Module *module)
{
    g_autoptr(Choice) everything = choice_new("*", ROLE_CHOSEN, NULL);
    GPtrArray *copies = choice_match_inlined(everything, module);
    for (uint32_t i = copies->len; i-- > 0;)
        if (inlined_is_system(copies->pdata[i]))
            g_ptr_array_remove_index_fast(copies, i);
    return copies;
}

static GPtrArray *all_functions(const Module *module)
{
    GPtrArray *list = g_ptr_array_new();
    size_t count = 0;
    const Function *functions = module->is_system ? NULL : binary_functions(module->binary, &count);
    for (size_t i = 0; i < count; i++)
        if (functions[i].kind != FUNCTION_STUB)
            g_ptr_array_add(list, (void *)&functions[i]);
    return list;
}

static void append_modules(GString *out, const GPtrArray *modules, Choice *choice)
{
    for (uint32_t m = 0; m < modules->len; m++) {
        Module *module = modules->pdata[m];
        g_autoptr(GPtrArray) functions =
            choice ? choice_match(choice, module) : all_functions(module);
        g_autofree char *path = display_clean(binary_path(module->binary));
        g_autoptr(GPtrArray) copies =
            choice ? choice_match_inlined(choice, module) : all_copies(module);
        if (functions->len > 0 || copies->len > 0)
            g_string_append_printf(out, "%s%s\n  %10s %8s  %s\n", out->len ? "\n" : "", path,
                                   "address", "bytes", "function");
        for (uint32_t f = 0; f < functions->len; f++)
            append_function(out, module->binary, functions->pdata[f]);
        append_copies(out, copies);
    }
}

/* Appends the functions that `name` chooses or, if there are none, those whose names contain it. */
static bool append_matches(GString *out, const GPtrArray *modules, const char *name,
                           const char *program, GError **error)
{
    g_autoptr(Choice) choice = choice_new(name, ROLE_CHOSEN, error);
    if (!choice)
        return false;
    append_modules(out, modules, choice);
    g_autofree char *glob = g_strconcat("*", pattern_text(choice->pattern), "*", NULL);
    g_autoptr(Choice) wider = out->len ? NULL : choice_new(glob, ROLE_CHOSEN, NULL);
    if (wider)
        append_modules(out, modules, wider);
    if (wider && out->len > 0)
        cli_say("no function is named '%s'; these names contain it", name);
    if (out->len > 0)
        return true;
    g_autofree char *message = choice_explain_missing(choice, modules, program);
    g_set_error_literal(error, CLI_ERROR, 0, message);
    return false;
}

bool list_functions(char **words, const char *sysroot, GError **error)
{
    const bool is_program = strchr(words[0], '/') && g_file_test(words[0], G_FILE_TEST_EXISTS);
    const char *name = words[1] && !is_program ? *words++ : NULL;
    if (name && strcmp(words[0], "--") == 0 && words[1])
        words++;
    /* A library has functions to list too, though it cannot be run. */
    Binary *program = strchr(words[0], '/') ? binary_open(words[0], NULL) : NULL;
    g_autofree char *path = program ? NULL : executable_find_path(words[0], error);
    if (!program && !(path && (program = executable_open(path, false, error))))
        return false;
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func(free_module);
    g_ptr_array_add(modules, new_module(program, false));
    add_libraries(modules, program, sysroot);

    g_autoptr(GString) out = g_string_new(NULL);
    if (!name)
        append_modules(out, modules, NULL);
    if (!name && out->len == 0) {
        g_set_error(error, CLI_ERROR, 0,
                    "%s has neither symbols nor unwinding tables; give --func an address from "
                    "objdump -d",
                    words[0]);
        return false;
    }
    return (!name || append_matches(out, modules, name, words[0], error)) &&
           output_write("-", out, error);
}
