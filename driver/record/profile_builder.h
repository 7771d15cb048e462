/* Builds the profile's rows for the modules, files, functions and instructions of the running
 * program. A row is made when its index is first asked for. */
#pragma once

#include "driver/program/code.h"
#include "reports/profile/profile.h"

typedef struct ProfileBuilder ProfileBuilder;

/* A function as the source has it. It unites all the clones and parts that the compiler made, and
 * the inlined copies too if the function is chosen. */
typedef struct {
    uint32_t id;  /* Ids count from 0, without gaps. */
    uint32_t row; /* Its row in the profile, or PROFILE_NONE until it has one. */
    const Module *module;
    SourceFrame start; /* Its name, and the place where it begins. */
} Routine;

ProfileBuilder *builder_new(void);
void builder_free(ProfileBuilder *builder);

Profile *builder_profile(ProfileBuilder *builder);
/* Copies in the source lines that rows refer to, and hands over the profile. */
Profile *builder_finish(ProfileBuilder *builder);

const char *builder_module_path(const Module *module);
uint32_t builder_module(ProfileBuilder *builder, const Module *module);
/* Returns the row of a source file, and arranges for the text of `line` to be kept in the profile.
 * A NULL path gives PROFILE_NONE. */
uint32_t builder_line(ProfileBuilder *builder, const char *path, uint32_t line);
/* These return the routine of the function that holds a site, and the routine of an inlined
 * copy. */
Routine *builder_routine(ProfileBuilder *builder, const Site *site);
Routine *builder_copy_routine(ProfileBuilder *builder, const Module *module,
                              const MarkedCopy *copy);
uint32_t builder_function(ProfileBuilder *builder, Routine *routine);

/* Returns whether the module's debug information is used. For a system library it is not, unless a
 * chosen function is there, because it is slow to open and the source is absent. */
bool builder_reads_debug_info(const Module *module);
/* Works like binary_frames_at(), but takes an address in the running program. Where debug
 * information is not used, it gives one frame with only a name. */
size_t builder_frames(const Module *module, uint64_t address, SourceFrame *frames, size_t capacity);

/* Makes room for up to `count` instructions. It has to come before the first is added. */
void builder_expect_instructions(ProfileBuilder *builder, uint32_t count);
/* Sites must be added in the order of builder_compare_sites(). An instruction that was loaded twice
 * gets one row. */
int builder_compare_sites(const Site *a, const Site *b);
ProfileInstruction *builder_add_instruction(ProfileBuilder *builder, const Site *site);
/* These two return the index of an instruction's row, or PROFILE_NONE if it was not counted. */
uint32_t builder_find_instruction(const ProfileBuilder *builder, const Module *module,
                                  uint64_t address);
uint32_t builder_instruction(const ProfileBuilder *builder, const Site *site);
/* Returns the row of a site, which must have been counted. */
ProfileInstruction *builder_row(const ProfileBuilder *builder, const Site *site);

void builder_add_jump(ProfileBuilder *builder, uint32_t from, uint32_t to, uint64_t count);
/* Makes one row of the jumps that have the same ends, as when basic blocks share a branch. */
void builder_merge_jumps(ProfileBuilder *builder);
