/* Builds the programs of tests/programs/symbols in a temporary folder, and asks binutils about
 * them. Every function here fails the test rather than return an error. */
#pragma once

#include "driver/symbols/match/pattern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* These make a group of tests run in a new folder that holds a copy of the programs' sources. */
int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Runs a shell command, and returns its output without the last newline. */
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define shell(...) g_free(shell_output(__VA_ARGS__))
/* Skips the test if a tool that the project does not require is missing. */
void require_tool(const char *name);

Binary *open_binary(const char *path);
/* Runs a compiler's command with -o app, and opens the result. */
Binary *build(const char *command);

/* Returns a symbol's address according to readelf. */
uint64_t address_of(const char *path, const char *symbol);
uint64_t size_of(const char *path, const char *symbol);
/* Returns the number of the line of `source` that has this comment. */
uint32_t line_of(const char *source, const char *comment);

GPtrArray *match(Binary *binary, const char *text);
/* `expected` is the symbols of the matching functions, sorted, with spaces between. */
void assert_matches(Binary *binary, const char *text, const char *expected);
