#include "driver/cli/run/csv_row_file.h"

#include "driver/cli/output_file.h"
#include "reports/streamed_csv/allocations.h"
#include "reports/streamed_csv/trace.h"

enum { BUFFER_SIZE = 1 << 16 };

struct RowFile {
    OutputStream *stream;
    GString *buffer;
    AllocationCsv *allocations;
    TraceCsv *trace;
    /* The first failed write. The run goes on, since its other results are still good. */
    GError *error;
};

static void flush(RowFile *file)
{
    if (!file->error)
        output_stream_write(file->stream, file->buffer, &file->error);
    g_string_truncate(file->buffer, 0);
}

static void add_allocation(void *data, const Profile *profile, const ProfileAllocation *allocation)
{
    RowFile *file = data;
    allocation_csv_add(file->allocations, profile, allocation);
    if (file->buffer->len >= BUFFER_SIZE)
        flush(file);
}

static void add_trace_row(void *data, const TraceRow *row)
{
    RowFile *file = data;
    trace_csv_add(file->trace, row);
    if (file->buffer->len >= BUFFER_SIZE)
        flush(file);
}

static RowFile *open_file(const char *path, GError **error)
{
    OutputStream *stream = output_stream_open(path, error);
    return stream ? g_memdup2(&(RowFile){stream, g_string_new(NULL)}, sizeof(RowFile)) : NULL;
}

RowFile *row_file_for_allocations(const char *path, RecorderOptions *options, GError **error)
{
    RowFile *file = open_file(path, error);
    if (file) {
        file->allocations = allocation_csv_new(file->buffer, options->parts[PART_CACHE]);
        options->on_allocation = add_allocation;
        options->on_allocation_context = file;
    }
    return file;
}

RowFile *row_file_for_trace(const char *path, RecorderOptions *options, GError **error)
{
    RowFile *file = open_file(path, error);
    if (file) {
        file->trace = trace_csv_new(file->buffer);
        options->on_trace = add_trace_row;
        options->on_trace_context = file;
    }
    return file;
}

bool row_file_finish(RowFile *file, GError **error)
{
    flush(file);
    if (!file->error)
        return output_stream_finish(file->stream, error);
    g_propagate_error(error, g_steal_pointer(&file->error));
    return false;
}

void row_file_free(RowFile *file)
{
    output_stream_free(file->stream);
    g_clear_pointer(&file->allocations, allocation_csv_free);
    g_clear_pointer(&file->trace, trace_csv_free);
    g_string_free(file->buffer, TRUE);
    g_clear_error(&file->error);
    g_free(file);
}
