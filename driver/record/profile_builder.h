/* Gives the things of a live program their rows in the profile: modules, files, functions and
 * instructions. A row is made when its index is first asked for. */
#pragma once

#include "driver/program/code.h"
#include "reports/profile/profile.h"

typedef struct ProfileBuilder ProfileBuilder;

/* A function of the source: all its clones and parts together, and its copies if it is chosen. */
typedef struct {
    uint32_t id;  /* from 0, without gaps */
    uint32_t row; /* PROFILE_NONE until it has one */
    const Module *module;
    SourceFrame start; /* its name, and where it begins */
} Routine;

ProfileBuilder *builder_new(void);
void builder_free(ProfileBuilder *builder);

Profile *builder_profile(ProfileBuilder *builder);
/* Copies in the source lines that rows refer to, and hands over the profile. */
Profile *builder_finish(ProfileBuilder *builder);

const char *builder_module_path(const Module *module);
uint32_t builder_module(ProfileBuilder *builder, const Module *module);
/* Also has the line's text kept. A NULL path gives PROFILE_NONE. */
uint32_t builder_line(ProfileBuilder *builder, const char *path, uint32_t line);
/* That of the function whose code a site is in, and that of one of the module's copies. */
Routine *builder_routine(ProfileBuilder *builder, const Site *site);
Routine *builder_copy_routine(ProfileBuilder *builder, const Module *module,
                              const MarkedCopy *copy);
uint32_t builder_function(ProfileBuilder *builder, Routine *routine);

/* The system's libraries only give names, unless a chosen function is there: their debug
 * information is slow to open, and their source is absent. */
bool builder_reads_debug_info(const Module *module);
/* As binary_frames_at(), for any module. */
size_t builder_frames(const Module *module, uint64_t address, SourceFrame *frames, size_t capacity);

/* Sites must come in the order of builder_compare_sites(). The same instruction, loaded twice, gets
 * one row. */
int builder_compare_sites(const Site *a, const Site *b);
ProfileInstruction *builder_add_instruction(ProfileBuilder *builder, const Site *site);
/* The row of the instruction at an address of a module, or PROFILE_NONE. */
uint32_t builder_find_instruction(const ProfileBuilder *builder, const Module *module,
                                  uint64_t address);
uint32_t builder_instruction(const ProfileBuilder *builder, const Site *site);
/* Of a site that was counted. */
ProfileInstruction *builder_row(const ProfileBuilder *builder, const Site *site);

void builder_add_jump(ProfileBuilder *builder, uint32_t from, uint32_t to, uint64_t count);
