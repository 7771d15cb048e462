/* Feeds the rings' reader from plain memory, in the way that translations write to it. */
#include <setjmp.h>
#include <stdarg.h>

#include "driver/engine/fast/rings.h"
#include "driver/tracer/state.h"

#include <cmocka.h>

enum { THREADS = 2, EPOCH = 101 };

/* Each record is the run of one block, with one value that tells it from the others. */
static struct {
    Trace trace;
    Arena arena;
    CodeCache *cache;
    Rings *rings;
    const BasicBlock *block;
    Thread threads[THREADS];
    ThreadContext *contexts[THREADS];
    GArray *delivered; /* uint64_t: the values of the runs that the sink has seen */
    size_t repeated;   /* So many of those came in an EVENT_REPEATS. */
} fixture;

static bool deliver(void *context, const Event *event)
{
    for (size_t i = 0; event->kind == EVENT_RUNS && i < event->runs.count; i++) {
        assert_ptr_equal(event->runs.items[i].block, fixture.block);
        g_array_append_vals(fixture.delivered, event->runs.items[i].values, 1);
        assert_in_range(event->runs.items[i].values - event->runs.words.first, 0,
                        event->runs.words.count - 1);
    }
    for (size_t i = 0; event->kind == EVENT_REPEATS && i < event->repeats.count; i++) {
        g_array_append_vals(fixture.delivered,
                            event->repeats.first->values + i * event->repeats.stride, 1);
        fixture.repeated++;
    }
    return true;
}

static int set_up(void **state)
{
    static const EventSink sink = {deliver, .takes_repeats = true};
    static const TraceOptions options;
    static SharedState shared;
    Code *code = code_new(decoder_new("x86-64", NULL), true);
    fixture.trace = (Trace){&options, .sink = &sink, .code = code};
    fixture.arena.shared = &shared;
    fixture.repeated = 0;
    shared.epoch = EPOCH;
    fixture.cache = code_cache_new(&fixture.trace, &fixture.arena);
    fixture.rings = rings_new(&fixture.trace, &fixture.arena, fixture.cache);
    fixture.delivered = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    fixture.block = code_add_block(code, (const Site *[]){code_add_site(code)}, 1);
    code_cache_name_block(fixture.cache, fixture.block);
    for (uint32_t i = 0; i < THREADS; i++) {
        ThreadContext *context = fixture.contexts[i] =
            mmap(NULL, CONTEXT_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        context->self = ARENA_CONTEXTS + i * CONTEXT_SIZE;
        context->cursor = context->self + CONTEXT_RING + SEGMENT_START;
        rings_add(fixture.rings, &fixture.threads[i], context, 0);
    }
    return 0;
}

static int tear_down(void **state)
{
    for (uint32_t i = 0; i < THREADS; i++)
        munmap(fixture.contexts[i], CONTEXT_SIZE);
    g_array_unref(fixture.delivered);
    rings_free(fixture.rings);
    code_cache_free(fixture.cache);
    code_free(fixture.trace.code);
    return 0;
}

static RecordHeader *begin_record(uint32_t thread, uint32_t stamp)
{
    ThreadContext *context = fixture.contexts[thread];
    if (ring_is_full(context->cursor))
        context->cursor = ring_next_segment(context->self, context->cursor);
    RecordHeader *header = context_at(context, context->cursor);
    header->stamp = stamp;
    return header;
}

static void write_record(uint32_t thread, uint32_t stamp, uint64_t value, uint32_t words)
{
    RecordHeader *header = begin_record(thread, stamp);
    header->tag = fixture.block->id << RECORD_ID_SHIFT | words;
    *(uint64_t *)(header + 1) = value;
    header[words].stamp = 0;
    fixture.contexts[thread]->cursor += words * sizeof(uint64_t);
}

/* The records with the values from 0 to `count` - 1 have to have come, in that order. */
static void assert_drains(uint32_t count, uint32_t up_to_stamp, bool is_blocked)
{
    bool blocked = !is_blocked;
    assert_int_equal(rings_drain(fixture.rings, &blocked), up_to_stamp);
    assert_int_equal(blocked, is_blocked);
    assert_int_equal(fixture.delivered->len, count);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(g_array_index(fixture.delivered, uint64_t, i), i);
}

/* The records have 2 to 31 words, or 132 bytes on average. So 5,000 of them fill about 10 of the 16
 * segments, and four such rounds go round the ring twice. */
static void records_of_any_length_cross_segments_and_wrap(void **state)
{
    for (uint32_t value = 0; value < 4 * 5000;) {
        write_record(0, 0, value, 2 + value % (RECORD_MAX_WORDS - 1));
        if (++value % 5000 == 0) {
            assert_drains(value, EPOCH, false);
            assert_int_equal(fixture.contexts[0]->read, fixture.contexts[0]->cursor);
        }
    }
}

static void threads_are_merged_by_their_stamps(void **state)
{
    write_record(0, 3, 1, 2);
    write_record(0, 0, 2, 2); /* A record without a stamp follows the one before it. */
    write_record(0, 9, 5, 2);
    write_record(1, 1, 0, 2);
    write_record(1, 5, 3, 2);
    write_record(1, 7, 4, 2);
    write_record(1, EPOCH + 2, 6, 2); /* This one is begun after the draining is. */
    assert_drains(6, EPOCH, false);
}

static void stamps_keep_their_order_when_the_epoch_wraps(void **state)
{
    write_record(0, 1, 1, 2);
    write_record(1, UINT32_MAX, 0, 2);
    write_record(1, 3, 2, 2);
    assert_drains(3, EPOCH, false);
}

static void a_record_under_way_holds_back_later_ones(void **state)
{
    write_record(0, 3, 0, 2);
    write_record(0, 7, 2, 2);
    begin_record(1, 5);
    assert_drains(1, 5, true);
    write_record(1, 5, 1, 2);
    assert_drains(3, EPOCH, false);
}

static void an_abandoned_record_holds_back_nothing(void **state)
{
    write_record(0, 7, 0, 2);
    begin_record(1, 5);
    assert_drains(0, 5, true);
    rings_abandon_record(fixture.contexts[1]);
    assert_drains(1, EPOCH, false);
}

/* Thread 1's record comes between the two halves of thread 0's loop. */
static void a_loop_is_one_event_until_another_thread_is_due(void **state)
{
    for (uint32_t value = 0; value < 201; value++)
        write_record(value == 100, value < 100 ? 1 : value == 100 ? 3 : 5, value, 2);
    assert_drains(201, EPOCH, false);
    assert_in_range(fixture.repeated, 150, 198);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(records_of_any_length_cross_segments_and_wrap, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(threads_are_merged_by_their_stamps, set_up, tear_down),
        cmocka_unit_test_setup_teardown(stamps_keep_their_order_when_the_epoch_wraps, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_record_under_way_holds_back_later_ones, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(an_abandoned_record_holds_back_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_loop_is_one_event_until_another_thread_is_due, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
