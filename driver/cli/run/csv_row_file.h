/* A CSV file that is written row by row while the program runs, for --allocations-csv or
 * --trace. */
#pragma once

#include "driver/record/recorder.h"

typedef struct RowFile RowFile;

/* These open the file, and set the callback in `options` by which a recorder sends it heap blocks
 * or trace rows. */
RowFile *row_file_for_allocations(const char *path, RecorderOptions *options, GError **error);
RowFile *row_file_for_trace(const char *path, RecorderOptions *options, GError **error);
/* Puts the file in place. A write that failed during the run is reported here. */
bool row_file_finish(RowFile *file, GError **error);
/* If row_file_finish() was not called, an older file at the path stays as it was. */
void row_file_free(RowFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowFile, row_file_free)
