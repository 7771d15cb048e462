/* A CSV file that takes its rows while the program runs: that of --allocations-csv or --trace. */
#pragma once

#include "driver/record/recorder.h"

typedef struct RowFile RowFile;

/* These have a recorder with those options send its blocks, or its trace, to the file. */
RowFile *row_file_for_allocations(const char *path, RecorderOptions *options, GError **error);
RowFile *row_file_for_trace(const char *path, RecorderOptions *options, GError **error);
/* Puts the file in place. A write that failed during the run is reported here. */
bool row_file_finish(RowFile *file, GError **error);
/* Without row_file_finish(), an older file stays as it was. */
void row_file_free(RowFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowFile, row_file_free)
