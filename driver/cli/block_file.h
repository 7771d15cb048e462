/* The file of --allocations-csv, which takes each heap block's row as the block ends. */
#pragma once

#include "driver/analysis/recorder.h"

typedef struct BlockFile BlockFile;

/* Has a recorder with these options send its blocks to the file. */
BlockFile *block_file_open(const char *path, RecorderOptions *options, GError **error);
/* Puts the file in place. A write that failed during the run is reported here. */
bool block_file_finish(BlockFile *file, GError **error);
/* Without block_file_finish(), an older file stays as it was. */
void block_file_free(BlockFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockFile, block_file_free)
