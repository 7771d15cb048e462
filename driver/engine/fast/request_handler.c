#include "driver/engine/fast/request_handler.h"

#include "driver/program/image/backtrace.h"
#include "driver/tracer/state.h"

enum {
    BURST_GAP_US = 60, /* A burst is over after so long without work. */
    /* Waking a thread costs as much as translating several basic blocks. One that has gone to sleep
     * therefore gets so many more first, even though some of them will never run. */
    BLOCKS_FOR_SLEEPER = 8,
    BYTES_WORTH_READING = 4096,
};

static void translate_for(const RequestHandler *handler, const RingReader *reader, FastMode mode)
{
    const ThreadContext *context = reader->context;
    code_cache_translate(handler->cache, context->request_address, mode, reader->task);
    for (uint32_t i = 0; i < BLOCKS_FOR_SLEEPER && SHARED_LOAD(context->waiting); i++)
        code_cache_translate_ahead(handler->cache);
}

static void publish_unwind_rule(const RequestHandler *handler, uint64_t address)
{
    const UnwindRule rule = image_unwind_rule(handler->trace->image, address);
    arena_publish(handler->arena, TOPIC_UNWIND, address,
                  (DirectoryValue){.unwind = {rule.offset, rule.saved_fp, rule.kind, true}});
}

void request_handler_answer(RequestHandler *handler)
{
    const GPtrArray *readers = rings_readers(handler->rings);
    for (uint32_t i = 0; i < readers->len; i++) {
        const RingReader *reader = readers->pdata[i];
        ThreadContext *context = reader->context;
        const uint32_t request = SHARED_LOAD(context->request);
        if (!request)
            continue;
        if (request - 1 == TOPIC_UNWIND)
            publish_unwind_rule(handler, context->request_address);
        else
            translate_for(handler, reader, request - 1);
        SHARED_STORE(context->request, 0);
        arena_wake(context);
        handler->worked_at = g_get_monotonic_time();
    }
}

static bool has_work(const RequestHandler *handler)
{
    const GPtrArray *readers = rings_readers(handler->rings);
    for (uint32_t i = 0; i < readers->len; i++) {
        const RingReader *reader = readers->pdata[i];
        if (SHARED_LOAD(reader->context->request) ||
            ring_unread(SHARED_LOAD(reader->context->cursor), reader->read) >= BYTES_WORTH_READING)
            return true;
    }
    return false;
}

static bool is_in_burst(const RequestHandler *handler)
{
    return g_get_monotonic_time() - handler->worked_at < BURST_GAP_US;
}

static bool spin(RequestHandler *handler)
{
    if (!spin_is_worthwhile(&handler->spins))
        return false;
    while (is_in_burst(handler)) {
        if (has_work(handler)) {
            spin_succeeded(&handler->spins);
            return true;
        }
        __builtin_ia32_pause();
    }
    spin_failed(&handler->spins);
    return false;
}

bool request_handler_await(RequestHandler *handler)
{
    if (!is_in_burst(handler))
        return false;
    while (!has_work(handler)) {
        if (!code_cache_translate_ahead(handler->cache))
            return spin(handler);
        handler->worked_at = g_get_monotonic_time();
    }
    return true;
}
