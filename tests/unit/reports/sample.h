/* Profiles for the tests, and ways to look at what comes of them. */
#pragma once

#include "reports/report/report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Everything that means something to a terminal, a spreadsheet, Markdown, XML or gnuplot. */
#define SAMPLE_ODD_NAME "=a\"b'`c`\\n@d_^$%s#\n<&|\033["

#define APPEND(array, Type, ...) g_array_append_vals(array, &(Type){__VA_ARGS__}, 1)
#define ROW(array, Type, index) (&g_array_index(array, Type, index))
#define TABLES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A whole run of a product over 1,000 elements: sample.c has the listing and its sums. */
Profile *sample_profile(void);

/* The same run with every analysis: sample_analyses.c has its numbers. */
Profile *sample_analysed(void);

/* Adds a struct and returns its index; adds a member, and its one field, to the last struct. */
uint32_t sample_add_layout(Profile *profile, const char *name, uint64_t size, uint32_t alignment,
                           uint64_t instances);
void sample_add_member(Profile *profile, ProfileMember member, uint64_t loads);

/* Adds a function of one instruction that ran `count` times. profile_derive() is up to you. */
ProfileInstruction *sample_add_function(Profile *profile, const char *name, uint64_t count);
void sample_add_operation(ProfileInstruction *instruction, const char *op, const char *type,
                          uint64_t count);

char *sample_render(const Profile *profile, const char *format, ReportOptions options);

/* A report with the format's own number of rows, unless the options say otherwise. */
char *sample_table(const Profile *profile, const char *format, const char *table);
char *sample_screen(const Profile *profile, const char *format);

/* Loads the text by way of a temporary file, whose name ends in "profile.json". */
Profile *sample_load(const char *text, size_t size, GError **error);

void sample_remove_directory(const char *path);

void check_contains(const char *text, const char *part, bool expected, const char *file, int line);
#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
