#include "driver/record/analysis_queue.h"

#include <string.h>

enum { CACHE_LINE = 64, PREFETCHED_LINES = 16 };

/* A message is followed by what its members point to. */
typedef struct {
    enum { MESSAGE_PREPARE, MESSAGE_BATCH, MESSAGE_EVENT } kind;
    const uint8_t *end; /* The next message begins here. */
    union {
        const BasicBlock *block;
        Batch batch;
        struct {
            EventContext context;
            ReplayedStack *stack;
            Event event;
        };
    };
} Message;

static void take_messages(void *list, const uint8_t *next, const uint8_t *end)
{
    while (next < end) {
        const Message *message = (const Message *)(const void *)next;
        next = message->end;
        /* The lines are in the other core's cache. */
        for (size_t i = 0; i < PREFETCHED_LINES; i++)
            __builtin_prefetch(next + i * CACHE_LINE);
        if (message->kind == MESSAGE_BATCH)
            list_batch(list, &message->batch);
        else if (message->kind == MESSAGE_EVENT)
            list_event(list, &message->context, message->stack, &message->event);
        else
            list_prepare(list, message->block);
    }
}

AnalysisQueue queue_make(AnalysisList *list, SymbolLock *lock)
{
    return (AnalysisQueue){pipeline_make("analyses", take_messages, list), lock, list->has_counters,
                           list->has_frames};
}

/* `most` bounds the bytes that are copied in after the message. */
static Message *begin_message(AnalysisQueue *queue, int kind, size_t most)
{
    if (G_UNLIKELY(!pipeline_has_room(&queue->pipeline, sizeof(Message) + most)))
        symbol_lock_lend(queue->lock);
    Message *message = pipeline_reserve(&queue->pipeline, sizeof *message + most);
    queue->pipeline.next += sizeof *message;
    message->kind = kind;
    return message;
}

static inline void *append(AnalysisQueue *queue, const void *bytes, size_t size)
{
    uint8_t *copy = queue->pipeline.next;
    queue->pipeline.next += size + -size % sizeof(uint64_t);
    return size ? memcpy(copy, bytes, size) : copy;
}

void queue_prepare(AnalysisQueue *queue, const BasicBlock *block)
{
    Message *message = begin_message(queue, MESSAGE_PREPARE, 0);
    message->block = block;
    message->end = queue->pipeline.next;
}

void queue_event(AnalysisQueue *queue, const EventContext *context, ReplayedStack *stack,
                 const Event *event)
{
    Message *message = begin_message(queue, MESSAGE_EVENT, sizeof(Callers));
    message->context = *context;
    message->stack = stack;
    message->event = *event;
    G_STATIC_ASSERT(sizeof(Callers) >= EVENT_MAX_FRAMES * sizeof(uint64_t));
    if (event->kind == EVENT_ALLOCATE)
        message->event.allocation.frames = append(queue, event->allocation.frames,
                                                  event->allocation.frame_count * sizeof(uint64_t));
    if (event->kind == EVENT_REGION_ENTER && event->region.callers)
        message->event.region.callers = append(queue, event->region.callers, sizeof(Callers));
    message->end = queue->pipeline.next;
}

static size_t values_size(const Run *run)
{
    return MAX(block_word_count(run->block), 1) * sizeof *run->values;
}

/* Bounds the size of the values that are not among the batch's words. */
static size_t most_other_values(const Batch *batch)
{
    if (batch->words.first)
        return batch->run_count * IRREGULAR_MAX_WORDS * sizeof(uint64_t);
    size_t size = 0;
    for (size_t i = 0; i < batch->run_count; i++)
        size += values_size(&batch->logged.runs[i]);
    return size;
}

static const Run *append_runs(AnalysisQueue *queue, const Batch *batch)
{
    const size_t size = batch->words.count * sizeof *batch->words.first;
    const uintptr_t first = (uintptr_t)batch->words.first;
    const uint8_t *words = append(queue, batch->words.first, size);
    const size_t count = batch->run_count;
    const Run *runs = batch->logged.runs;
    Run *copies = (Run *)(void *)queue->pipeline.next;
    queue->pipeline.next += count * sizeof *copies;
    for (size_t i = 0; i < count; i++) {
        const size_t offset = (uintptr_t)runs[i].values - first;
        const void *values = G_LIKELY(offset < size)
                                 ? words + offset
                                 : append(queue, runs[i].values, values_size(&runs[i]));
        copies[i] = (Run){runs[i].block, values, runs[i].outcome};
    }
    return copies;
}

void queue_batch(AnalysisQueue *queue, const Batch *batch)
{
    const LoggedFrames *logged = &batch->logged;
    const bool has_log = queue->has_counters || queue->has_frames;
    const size_t stretches = batch->stretch_count * sizeof *batch->stretches;
    const size_t changes = logged->change_count * sizeof *logged->changes;
    const size_t intervals = has_log * batch->run_count * sizeof *logged->intervals;
    const size_t sps = queue->has_frames * (logged->last_interval + 1) * sizeof *logged->sps;
    Message *message = begin_message(queue, MESSAGE_BATCH,
                                     stretches + changes + intervals + sizeof(uint64_t) + sps +
                                         batch->words.count * sizeof(uint64_t) +
                                         batch->run_count * sizeof(Run) + most_other_values(batch));
    Batch *copy = &message->batch;
    *copy = *batch;
    copy->stretches = append(queue, batch->stretches, stretches);
    copy->logged.runs = append_runs(queue, batch);
    copy->logged.intervals = append(queue, logged->intervals, intervals);
    copy->logged.sps = append(queue, logged->sps, sps);
    copy->logged.changes = append(queue, logged->changes, changes);
    message->end = queue->pipeline.next;
}
