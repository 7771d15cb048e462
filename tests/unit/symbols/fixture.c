/* Runs the shell, the compilers and binutils for the tests of this folder. */
#include "tests/unit/symbols/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int fixture_setup(void **state)
{
    char *folder = g_dir_make_tmp("stepcount-symbols-XXXXXX", NULL);
    assert_non_null(folder);
    *state = folder;
    g_autofree char *quoted = g_shell_quote(folder);
    shell("cp tests/programs/symbols/* %s", quoted);
    return chdir(folder);
}

int fixture_teardown(void **state)
{
    g_autofree char *folder = *state;
    g_autofree char *quoted = g_shell_quote(folder);
    shell("rm -r %s", quoted);
    return 0;
}

char *shell_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *argv[] = {"env", "LC_ALL=C", "sh", "-ec", command, NULL};
    char *output = NULL;
    g_autofree char *errors = NULL;
    int status = -1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &errors,
                 &status, NULL);
    if (status != 0)
        fail_msg("%s failed: %s", command, errors);
    return g_strchomp(output);
}

void require_tool(const char *name)
{
    char *path = g_find_program_in_path(name);
    if (!path)
        skip();
    g_free(path);
}

Binary *open_binary(const char *path)
{
    GError *error = NULL;
    Binary *binary = binary_open(path, &error);
    if (!binary)
        fail_msg("%s", error->message);
    return binary;
}

Binary *build(const char *command)
{
    shell("rm -f app; %s -o app", command);
    return open_binary("app");
}

/* readelf starts far sooner than nm, which loads every linker plugin that is installed. */
static uint64_t symbol_column(const char *path, const char *symbol, int column, unsigned base)
{
    g_autofree char *text =
        shell_output("readelf -sW %s | awk '$8 == \"%s\" { print $%d }'", path, symbol, column);
    if (!*text)
        fail_msg("readelf finds no %s in %s", symbol, path);
    return g_ascii_strtoull(text, NULL, base);
}

uint64_t address_of(const char *path, const char *symbol)
{
    return symbol_column(path, symbol, 2, 16);
}

uint64_t size_of(const char *path, const char *symbol)
{
    /* A size is in decimal, unless it is large and has a prefix. */
    return symbol_column(path, symbol, 3, 0);
}

uint32_t line_of(const char *source, const char *comment)
{
    g_autofree char *text = shell_output("grep -nF '/* %s */' %s", comment, source);
    return (uint32_t)g_ascii_strtoull(text, NULL, 10);
}

GPtrArray *match(Binary *binary, const char *text)
{
    g_autoptr(Pattern) pattern = pattern_new(text, NULL);
    assert_non_null(pattern);
    return pattern_match(pattern, binary);
}

static int compare_symbols(const void *left, const void *right)
{
    return strcmp((*(const Function *const *)left)->symbol,
                  (*(const Function *const *)right)->symbol);
}

void assert_matches(Binary *binary, const char *text, const char *expected)
{
    g_autoptr(GPtrArray) functions = match(binary, text);
    g_ptr_array_sort(functions, compare_symbols);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        g_string_append_printf(found, "%s%s", i ? " " : "", function->symbol);
    }
    if (strcmp(found->str, expected) != 0)
        fail_msg("'%s' matches '%s', not '%s'", text, found->str, expected);
}
