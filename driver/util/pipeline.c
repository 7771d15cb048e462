#include "driver/util/pipeline.h"

/* A buffer takes far longer to fill than a thread to wake, and all of them fit in a last-level
 * cache. */
enum { BUFFERS = 8, BUFFER_SIZE = 1 << 20 };

typedef struct {
    uint8_t *start, *end;
    size_t size;
} Buffer;

typedef struct PipelineWorker {
    PipelineTake take;
    void *context;
    const char *name;
    GThread *thread;
    GAsyncQueue *full, *spare; /* The worker itself is queued in `full` to end the thread. */
    Buffer *filling;
    Buffer buffers[BUFFERS];
} PipelineWorker;

static void *take_buffers(void *data)
{
    PipelineWorker *worker = data;
    for (void *next; (next = g_async_queue_pop(worker->full)) != worker;) {
        const Buffer *buffer = next;
        worker->take(worker->context, buffer->start, buffer->end);
        g_async_queue_push(worker->spare, next);
    }
    return NULL;
}

static void begin_buffer(Pipeline *pipeline, size_t size)
{
    Buffer *buffer = pipeline->worker->filling = g_async_queue_pop(pipeline->worker->spare);
    if (buffer->size < size) {
        g_free(buffer->start);
        buffer->start = g_malloc0(size + PIPELINE_SLACK);
        buffer->size = size;
    }
    pipeline->next = buffer->start;
    pipeline->end = buffer->start + buffer->size;
}

Pipeline pipeline_make(const char *name, PipelineTake take, void *context)
{
    PipelineWorker *worker = g_new(PipelineWorker, 1);
    *worker =
        (PipelineWorker){take, context, name, .full = g_async_queue_new(), g_async_queue_new()};
    for (size_t i = 0; i < BUFFERS; i++)
        g_async_queue_push(worker->spare, &worker->buffers[i]);
    Pipeline pipeline = {.worker = worker};
    begin_buffer(&pipeline, BUFFER_SIZE);
    return pipeline;
}

void pipeline_send(Pipeline *pipeline, size_t size)
{
    PipelineWorker *worker = pipeline->worker;
    if (!worker->thread)
        worker->thread = g_thread_new(worker->name, take_buffers, worker);
    worker->filling->end = pipeline->next;
    g_async_queue_push(worker->full, worker->filling);
    begin_buffer(pipeline, MAX(size, BUFFER_SIZE));
}

bool pipeline_take_over(Pipeline *pipeline)
{
    const PipelineWorker *worker = pipeline->worker;
    if (g_async_queue_length(worker->spare) < BUFFERS - 1)
        return false;
    worker->take(worker->context, worker->filling->start, pipeline->next);
    pipeline->next = worker->filling->start;
    return true;
}

void pipeline_finish(Pipeline *pipeline)
{
    PipelineWorker *worker = pipeline->worker;
    if (!worker)
        return;
    g_async_queue_push(worker->full, worker);
    if (worker->thread)
        g_thread_join(worker->thread);
    worker->take(worker->context, worker->filling->start, pipeline->next);
    for (size_t i = 0; i < BUFFERS; i++)
        g_free(worker->buffers[i].start);
    g_async_queue_unref(worker->full);
    g_async_queue_unref(worker->spare);
    g_free(worker);
    *pipeline = (Pipeline){0};
}
