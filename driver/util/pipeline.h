/* Hands buffers to a second thread, which takes them in order. The thread is only started when a
 * buffer is full, so a short run has none. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef void (*PipelineTake)(void *context, const uint8_t *start, const uint8_t *end);

typedef struct {
    /* The caller writes from `next` up to `end`, and moves `next` on. */
    uint8_t *next, *end;
    struct PipelineWorker *worker; /* This is NULL once the pipeline is finished. */
} Pipeline;

/* `take` may read so many bytes past the end of what it is given. */
enum { PIPELINE_SLACK = 256 };

/* `name` is that of the thread, as a profiler shows it. */
Pipeline pipeline_make(const char *name, PipelineTake take, void *context);
/* Returns when everything has been taken, and frees the pipeline. It does nothing a second time. */
void pipeline_finish(Pipeline *pipeline);

/* If the second thread has nothing to do, this takes what is waiting on the caller's thread, and
 * returns true. The caller may then do that thread's work itself until it adds more. */
bool pipeline_take_over(Pipeline *pipeline);

/* The slow path of pipeline_reserve(). */
void pipeline_send(Pipeline *pipeline, size_t size);

static inline bool pipeline_has_room(const Pipeline *pipeline, size_t size)
{
    return (size_t)(pipeline->end - pipeline->next) >= size;
}

/* Makes room for `size` bytes, and returns `next`. It waits while all buffers are full. */
static inline void *pipeline_reserve(Pipeline *pipeline, size_t size)
{
    if (G_UNLIKELY(!pipeline_has_room(pipeline, size)))
        pipeline_send(pipeline, size);
    return pipeline->next;
}

/* Returns the next `size` bytes, which the caller fills in before its next call. */
static inline void *pipeline_add(Pipeline *pipeline, size_t size)
{
    uint8_t *added = pipeline_reserve(pipeline, size);
    pipeline->next = added + size;
    return added;
}
