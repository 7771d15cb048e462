/* What a profile's rows are called in reports: as briefly as tells them apart.
 *
 * Every function accepts PROFILE_NONE, and returns NULL for what is unknown. Constant strings live
 * as long as the Labels; the caller frees the others. */
#pragma once

#include "reports/models/estimate.h"
#include "reports/models/hardware.h"

typedef struct {
    const Profile *profile;
    GPtrArray *files, *functions, *objects; /* char * */
    Hardware hardware;
    GPtrArray *estimates; /* Estimate, one for each model */
} Labels;

Labels *labels_new(const Profile *profile);
/* Prices the profile with each of the models, which must outlive the labels. */
void labels_apply_hardware(Labels *labels, const Hardware *hardware);
void labels_free(Labels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labels, labels_free)

const char *labels_module_path(const Labels *labels, uint32_t module);
const char *labels_module(const Labels *labels, uint32_t module); /* "libc.so.6" */
const char *labels_file_path(const Labels *labels, uint32_t file);

/* "kernel", or "helper [a.c:3]" if another function has the same name. */
const char *labels_function(const Labels *labels, uint32_t function);

bool labels_has_line(uint32_t file, uint32_t line);

/* "fir.c:12", with the whole path if another file has the same name. */
char *labels_line(const Labels *labels, uint32_t file, uint32_t line);

/* The frame's line, or else "libfoo.so+0x1234". */
char *labels_frame(const Labels *labels, const ProfileFrame *frame);

/* "b  matmul.c:27", or the site alone of blocks without a name, or "(rest of stack)". */
char *labels_object(const Labels *labels, const ProfileObject *object);

/* For a sentence or a narrow column: "b", or "b [matmul.c:27]" if another object has that name. */
const char *labels_object_brief(const Labels *labels, uint32_t object);

/* The line's text, without its indentation; and with it, in spaces. */
char *labels_source(const Labels *labels, uint32_t file, uint32_t line);
char *labels_indented_source(const Labels *labels, uint32_t file, uint32_t line);

/* That of the first model, or NULL. */
static inline const Estimate *labels_estimate(const Labels *labels)
{
    return labels->estimates->len ? labels->estimates->pdata[0] : NULL;
}

/* Whether the profile has a path in cycles that the report may show. */
static inline bool labels_has_timed_path(const Labels *labels)
{
    const Estimate *estimate = labels_estimate(labels);
    return estimate ? estimate_has_timed_path(estimate) : labels->profile->has[PART_TIMED_PATH];
}
