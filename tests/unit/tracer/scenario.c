#include "tests/unit/tracer/scenario.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "driver/engine/step/step.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/resume.h"
#include "driver/symbols/elf/contents.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/state.h"
#include "driver/tracer/trace.h"

static Binary *program;

/* The program's only data is the address of its label `incident`, if it has one. */
#define DATA_ADDRESS 0x600000

static Binary *assemble(const char *text)
{
    g_autofree char *folder = g_dir_make_tmp("stepcount-tracer-XXXXXX", NULL);
    g_autofree char *source =
        g_strconcat(text, ".data; .ifdef incident; .quad incident; .endif", NULL);
    const char *script = "printf '%s\\n' \"$0\" | as -o app.o; ld -o app app.o -Tdata=$1";
    const char *argv[] = {"sh", "-ec", script, source, G_STRINGIFY(DATA_ADDRESS), NULL};
    g_spawn_sync(folder, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    g_autofree char *object = g_build_filename(folder, "app.o", NULL);
    g_autofree char *path = g_build_filename(folder, "app", NULL);
    Binary *binary = binary_open(path, NULL);
    unlink(object);
    unlink(path);
    rmdir(folder);
    assert_non_null(binary);
    return binary;
}

static ImageSource begin(Trace *trace)
{
    return (ImageSource){trace, trace_read_memory};
}

static void end(Trace *trace)
{
}

static void start_thread(Trace *trace, Thread *thread)
{
}

static bool start_program(Trace *trace, Thread *thread, bool is_forked)
{
    loading_start_program(trace, thread, is_forked);
    return true;
}

static void find_modules(Trace *trace, const Thread *thread, GPtrArray *loaded, GPtrArray *unloaded)
{
    if (image_modules(trace->image)->len == 0)
        image_load(trace->image, &(Module){program, .end = MEMORY_START, .is_executable = true},
                   loaded);
}

static void hook_module(Trace *trace, const Module *module)
{
}

static bool find_stack(Trace *trace, Thread *thread, const uint64_t *entry)
{
    thread->stack_low = MEMORY_START + thread->id * AREA_SIZE;
    thread->stack_high = thread->stack_low + AREA_SIZE;
    return true;
}

static bool take_stop(Trace *trace, Thread *thread, const Stop *stop)
{
    thread->stop = *stop;
    if (stop->kind == STOP_SIGNAL) {
        thread->signal.number = stop->signal;
        thread->signal.is_caught = true;
    }
    return true;
}

static void release(Trace *trace)
{
    target_clear_breakpoints(trace->target, 0, UINT64_MAX);
}

static void run_freely(Trace *trace, Thread *thread)
{
    target_continue(trace->target, thread->id);
}

static const Platform fake_platform = {
    .backend = &fake_backend,
    .knows_stacks = true,
    .begin = begin,
    .end = end,
    .start_thread = start_thread,
    .start_program = start_program,
    .find_modules = find_modules,
    .hook_module = hook_module,
    .find_stack = find_stack,
    .take_stop = take_stop,
    .release = release,
    .run_freely = run_freely,
};

typedef struct {
    const Scenario *scenario;
    GString *text;
    uint32_t thread, runs;
} Log;

static void describe_run(Log *log, const Run *run, GString *words)
{
    log->runs++;
    g_string_append_printf(words, " %s:%u%s", run->block->sites[0]->function->symbol,
                           run->block->length, run_is_taken(run) ? "+" : "");
    for (uint32_t i = 0; log->scenario->addresses && i < run->block->value_count; i++)
        g_string_append_printf(words, "%c%" PRIx64, i ? ',' : '@', run->values[i]);
}

static bool deliver(void *context, const Event *event)
{
    static const char *const region_words[] = {[EVENT_REGION_ENTER] = "enter",
                                               [EVENT_REGION_LEAVE] = "leave",
                                               [EVENT_REGION_SUSPEND] = "suspend",
                                               [EVENT_REGION_RESUME] = "resume"};
    Log *log = context;
    g_autoptr(GString) words = g_string_new(NULL);
    if (event->kind < G_N_ELEMENTS(region_words) && region_words[event->kind])
        g_string_printf(words, " %s#%" PRIu64, region_words[event->kind], event->region.id);
    for (size_t i = 0; event->kind == EVENT_RUNS && i < event->runs.count; i++)
        describe_run(log, &event->runs.items[i], words);
    if (event->kind == EVENT_SYSTEM_CALL)
        g_string_printf(words, " syscall(%" PRIu64 ")", event->system_call);
    if (event->kind == EVENT_FREE)
        g_string_printf(words, " free(%" PRIx64 ")", event->address);
    if (event->kind == EVENT_ALLOCATE)
        g_string_printf(words, " %s(%" PRIu64 ")=%" PRIx64, event->allocation.allocator,
                        event->allocation.size, event->allocation.address);
    if (words->len > 0 && event->thread != log->thread)
        g_string_append_printf(log->text, " [%u]", log->thread = event->thread);
    g_string_append(log->text, words->str);
    return !log->scenario->run_limit || log->runs < log->scenario->run_limit;
}

static void tick(void *context)
{
}

Outcome trace_scenario(Scenario scenario)
{
    program = assemble(scenario.program);
    const ProcessFacts *facts =
        fake_process_prepare(program, scenario.incident, binary_word_at(program, DATA_ADDRESS));
    g_autoptr(Code) code = code_new(decoder_new("x86-64", NULL), scenario.addresses);
    code_keep_binary(code, program);
    g_autoptr(Choice) kernel = choice_new("kernel", ROLE_CHOSEN, NULL);
    g_autoptr(GPtrArray) choices = g_ptr_array_new();
    if (!scenario.whole_program)
        g_ptr_array_add(choices, kernel);
    const TraceOptions options = {
        .launch.argv = (char *const[]){(char *)"app", NULL},
        .platform = &fake_platform,
        .new_engine = step_engine_new,
        .choices = choices,
        .heap = scenario.heap,
        .kill_at_limit = scenario.kill_at_limit,
        .interrupt_fd = -1,
        .tick = tick,
    };
    g_autoptr(GString) text = g_string_new(NULL);
    Log log = {&scenario, text, .thread = 1};
    TraceResult result;
    g_autoptr(GError) error = NULL;
    const bool succeeded = trace_run(&options, code, &(EventSink){deliver, &log}, &result, &error);
    assert_int_equal(succeeded, error == NULL);

    Outcome outcome = {.exit_status = result.exit_status, .process = *facts};
    g_strlcpy(outcome.log, g_strchug(text->str), sizeof outcome.log);
    g_strlcpy(outcome.error, error ? error->message : "", sizeof outcome.error);
    if (result.incomplete)
        g_strlcpy(outcome.incomplete, result.incomplete, sizeof outcome.incomplete);
    trace_result_clear(&result);
    return outcome;
}
