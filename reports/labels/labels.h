/* Labels are the names that reports give to a profile's files, functions and data objects, each as
 * short as it can be without ambiguity. The struct also carries the profile and its estimates, so
 * it is all that a table or a chart needs.
 *
 * Every function accepts PROFILE_NONE, and returns NULL for what is unknown. A const string lives
 * as long as the Labels, and the caller frees the others. */
#pragma once

#include "reports/models/estimate.h"
#include "reports/models/hardware_options.h"

/* This stands for calls that a profile only has the sum of. */
#define OTHER_CALLS "(other calls)"

typedef struct {
    const Profile *profile;
    GPtrArray *files, *functions, *objects; /* Each holds a label (char *) for each row. */
    /* This maps the name of each function to its index, or to PROFILE_NONE if it is shared. */
    GHashTable *function_indexes;
    HardwareOptions hardware;
    GPtrArray *estimates; /* There is an Estimate for each model. */
} Labels;

Labels *labels_new(const Profile *profile);
/* Prices the profile with each of the models, which must outlive the labels. */
void labels_apply_hardware(Labels *labels, const HardwareOptions *hardware);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

const char *labels_module_path(const Labels *labels, uint32_t module);
/* Returns the module's file name, such as "libc.so.6". */
const char *labels_module(const Labels *labels, uint32_t module);
const char *labels_file_path(const Labels *labels, uint32_t file);

/* Returns "kernel", or "helper [a.c:3]" if another function has the same name. */
const char *labels_function(const Labels *labels, uint32_t function);

/* Returns the index of the function that a frame names, or PROFILE_NONE if the profile has no such
 * function or several that fit. The frame's module and file may be PROFILE_NONE. */
uint32_t labels_find_function(const Labels *labels, const char *name, uint32_t module,
                              uint32_t file);

/* Returns "fir.c:12", with the whole path if another file has the same name. */
char *labels_line(const Labels *labels, uint32_t file, uint32_t line);

/* Returns the frame's source line or, if it has none, an address such as "libfoo.so+0x1234". */
char *labels_frame(const Labels *labels, const ProfileFrame *frame);

/* Returns an object's name and location. Heap blocks without a name get only their site, and the
 * rest of an area gets a label such as "(rest of stack)". */
char *labels_object(const Labels *labels, const ProfileObject *object);

/* Returns a label for a sentence or a narrow column: "b", or "b [matmul.c:27]" if another object
 * has that name. */
const char *labels_object_brief(const Labels *labels, uint32_t object);

/* These return the text of a source line. The first strips its indentation, and the second turns
 * tabs into spaces. */
char *labels_source(const Labels *labels, uint32_t file, uint32_t line);
char *labels_indented_source(const Labels *labels, uint32_t file, uint32_t line);

/* Returns the first model's estimate, or NULL if there is no model. */
static inline const Estimate *labels_estimate(const Labels *labels)
{
    return labels->estimates->len ? labels->estimates->pdata[0] : NULL;
}

/* Tells whether the profile has a critical path in cycles that is valid for this report's model. */
static inline bool labels_has_timed_path(const Labels *labels)
{
    const Estimate *estimate = labels_estimate(labels);
    return estimate ? estimate_has_timed_path(estimate) : labels->profile->has[PART_TIMED_PATH];
}
