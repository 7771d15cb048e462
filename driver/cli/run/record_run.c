#include "driver/cli/run/record_run.h"

#include <inttypes.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/cli/run/progress.h"
#include "driver/gdb/errors.h"
#include "driver/program/choice/known_allocators.h"
#include "driver/symbols/dwarf/debug_info.h"
#include "driver/tracer/options.h"
#include "driver/tracer/trace.h"
#include "reports/profile/software_operations.h"

typedef struct {
    const RecordOptions *options;
    const Recorder *recorder;
    Progress progress;
    /* The progress that has already been added to that of all processes. */
    RecorderProgress shared;
} TickState;

static RecorderProgress share_progress(TickState *state)
{
    RecorderProgress *total = state->options->total_progress;
    const RecorderProgress before = state->shared;
    const RecorderProgress now = state->shared = recorder_progress(state->recorder);
    if (!total)
        return now;
    return (RecorderProgress){
        .instructions = __atomic_add_fetch(
            &total->instructions, now.instructions - before.instructions, __ATOMIC_RELAXED),
        .allocations = __atomic_add_fetch(&total->allocations, now.allocations - before.allocations,
                                          __ATOMIC_RELAXED)};
}

static void tick(void *data)
{
    TickState *state = data;
    if (state->options->on_start)
        state->options->on_start(state->options->on_start_context);
    const RecorderProgress now = share_progress(state);
    if (!state->options->trace.launch.child.pid)
        progress_tick(&state->progress, now);
}

static bool add_choices(GPtrArray *choices, GStrv names, Role role, GError **error)
{
    for (char **name = names; name && *name; name++) {
        Choice *choice = choice_new(*name, role, error);
        if (!choice)
            return false;
        g_ptr_array_add(choices, choice);
    }
    return true;
}

static bool add_pools(GPtrArray *choices, const char *option, GStrv texts, AllocatorKind kind,
                      GError **error)
{
    for (char **text = texts; text && *text; text++) {
        Choice *choice = choice_new_pool(option, *text, kind, error);
        if (!choice)
            return false;
        g_ptr_array_add(choices, choice);
        for (uint32_t i = 0; i + 1 < choices->len; i++) {
            const char *name = ((const Choice *)choices->pdata[i])->allocator.name;
            if (g_strcmp0(name, choice->allocator.name) == 0) {
                g_set_error(error, CLI_ERROR, 0, "'%s' is given twice as a pool's function", name);
                return false;
            }
        }
    }
    return true;
}

static void add_strings(Profile *profile, GPtrArray *list, char *const *strings)
{
    for (; strings && *strings; strings++)
        g_ptr_array_add(list, (void *)profile_string(profile, *strings));
}

static bool has_run(const Choice *choice, const Recorder *recorder)
{
    for (uint32_t i = 0; i < choice->functions->len; i++)
        if (recorder_saw(recorder, choice->functions->pdata[i]))
            return true;
    for (uint32_t i = 0; i < choice->copies->len; i++)
        if (recorder_saw(recorder, choice->copies->pdata[i]))
            return true;
    return false;
}

/* Returns what the user should know about one name given to an option such as --func, or NULL. */
static char *remark_on(const Choice *choice, const Recorder *recorder, const TraceResult *result,
                       const char *program)
{
    if (!choice_is_found(choice))
        return choice_explain_missing(choice, result->modules, program);
    if (choice->role == ROLE_CHOSEN && !has_run(choice, recorder))
        return choice_explain_unused(choice);
    const RecorderProgress progress = recorder_progress(recorder);
    if (choice->role == ROLE_OPENS && progress.regions + progress.skipped_calls == 0)
        return choice_explain_unused(choice);
    return choice_explain_copies(choice);
}

static void add_remark(TraceResult *result, const TraceOptions *options, const char *remark)
{
    if (remark)
        g_ptr_array_insert(result->notes, 0,
                           g_strconcat(options->follow ? "in one process, " : "", remark, NULL));
}

/* Debug information is read as it is needed, so this must come after the analyses have finished. */
static void remark_on_unread(TraceResult *result, const TraceOptions *options)
{
    for (uint32_t i = 0; i < result->modules->len; i++) {
        const Module *module = result->modules->pdata[i];
        g_autofree char *unread = binary_explain_unread_debug_info(module->binary);
        if (!module->is_system || module->has_chosen)
            add_remark(result, options, unread);
    }
}

static void set_found(const Allocator *allocator, const Function *function, void *found)
{
    *(bool *)found = true;
}

/* Returns whether the program is stripped and no allocator was found. A program that has symbols
 * and no allocator simply has no heap. */
static bool hides_allocator(const GPtrArray *modules)
{
    Binary *executable = modules->len ? ((const Module *)modules->pdata[0])->binary : NULL;
    if (!executable || !binary_is_stripped(executable))
        return false;
    /* If the program is static, any other modules may be left from a program that it replaced by
     * exec. */
    const uint32_t count = binary_interpreter(executable) ? modules->len : 1;
    bool found = false;
    for (uint32_t m = 0; !found && m < count; m++)
        allocators_find(((const Module *)modules->pdata[m])->binary, set_found, &found);
    return !found;
}

static void explain_empty(const TraceResult *result, const Recorder *recorder, bool is_attached,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (result->incomplete)
        g_string_printf(text, "nothing was counted: %s", result->incomplete);
    else if (recorder_progress(recorder).regions > 0)
        g_string_assign(text, "nothing was counted: --skip leaves out all that ran");
    else if (recorder_progress(recorder).skipped_calls > 0)
        g_string_printf(
            text,
            "nothing was counted: --skip-calls leaves out all calls, of which there were %" PRIu64,
            recorder_progress(recorder).skipped_calls);
    else if (result->notes->len > 0)
        g_string_assign(text, result->notes->pdata[0]);
    else
        g_string_assign(text, "nothing was counted: the program did not reach its entry point");
    if (result->has_children && !result->incomplete && !is_attached)
        g_string_append(text, "; if a child process runs it, add --follow-children");
    if (result->exit_status != 0 && !result->incomplete)
        g_string_append_printf(text, " (the program exited with status %d)", result->exit_status);
    g_set_error_literal(error, CLI_ERROR, 0, text->str);
}

static bool has_opcode(const Profile *profile, const char *start)
{
    for (uint32_t i = 0; i < profile->opcodes->len; i++)
        if (g_str_has_prefix(g_array_index(profile->opcodes, ProfileCount, i).name, start))
            return true;
    return false;
}

static void note_variation(Profile *profile, const TraceResult *result, bool is_native)
{
    const struct {
        bool holds;
        const char *note;
    } causes[] = {
        {result->varies[VARIATION_CLOCK] || has_opcode(profile, "rdtsc"),
         "the program read the clock, so its counts may vary from run to run"},
        {result->varies[VARIATION_RANDOM] && !is_native,
         "the program called getrandom, so its counts may vary from run to run"},
        {result->varies[VARIATION_RANDOM] && is_native,
         "the program called getrandom, so its counts may vary from run to run; --seed N makes "
         "them repeat"},
        {result->varies[VARIATION_DEVICE] || has_opcode(profile, "rdrand") ||
             has_opcode(profile, "rdseed"),
         "the program read random bytes from a device or the processor, so its counts may vary "
         "from run to run"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (causes[i].holds)
            g_ptr_array_add(profile->notes, (void *)profile_string(profile, causes[i].note));
}

static void describe_run(Profile *profile, const RecordOptions *options, const TraceResult *result,
                         const GError *failure)
{
    profile->engine = profile_string(profile, result->engine);
    profile->arch = profile_string(profile, options->arch);
    /* This needs the instruction set, which decides the type of `long double`. */
    software_derive(profile);
    profile->run.stepcount_version = profile_string(profile, STEPCOUNT_VERSION);
    add_strings(profile, profile->run.command, options->trace.launch.argv);
    add_strings(profile, profile->run.functions, options->functions);
    add_strings(profile, profile->run.skip, options->skip);
    profile->run.skip_calls = options->recorder.skip_calls;
    profile->run.from = profile_string(profile, options->from);
    profile->run.to = profile_string(profile, options->to);
    profile->run.self = options->recorder.self;
    profile->run.exit_status = (uint32_t)result->exit_status;
    for (uint32_t i = 0; i < result->notes->len; i++)
        g_ptr_array_add(profile->notes, (void *)profile_string(profile, result->notes->pdata[i]));
    note_variation(profile, result,
                   !options->trace.launch.emulator && !options->trace.launch.endpoint);
    if (result->has_children)
        g_ptr_array_add(
            profile->notes,
            (void *)profile_string(
                profile, options->trace.launch.pid
                             ? "child processes ran uncounted"
                             : "child processes ran uncounted; --follow-children counts them"));
    const char *reason = failure ? failure->message : result->incomplete;
    /* A limit must not hide what went wrong before it. */
    if (reason && (profile->complete || result->incomplete || result->ended_in_call)) {
        profile->complete = false;
        profile->incomplete_reason = profile_string(profile, reason);
    }
}

/* Reports an option that the run showed to be wrong, though the counts are still good. With several
 * processes this is only a note, since the option may be meant for another of them. */
static void report_fault(Profile *profile, const char *fault, bool follows_children, GError **error)
{
    if (!fault)
        return;
    g_autofree char *note = g_strconcat(follows_children ? "in one process, " : "", fault, NULL);
    g_ptr_array_add(profile->notes, (void *)profile_string(profile, note));
    if (!follows_children)
        g_set_error_literal(error, CLI_ERROR, 0, fault);
}

/* That the interpreter cannot start shows before any of the program has run. */
static void run_engine(const RecordOptions *options, TraceOptions *trace, Code *code,
                       const EventSink *sink, TraceResult *result, GError **error)
{
    engine_choose(options->engine, options->arch, trace);
    if (trace_run(trace, code, sink, result, error) ||
        !g_error_matches(*error, TARGET_ERROR, TARGET_ERROR_NEEDS_STEPPING))
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    if (options->engine == ENGINE_FAST) {
        g_set_error(error, CLI_ERROR, 0, "the fast engine cannot start: %s; use --engine step",
                    cause->message);
        return;
    }
    trace_result_clear(result);
    engine_choose(ENGINE_STEP, options->arch, trace);
    trace_run(trace, code, sink, result, error);
    g_ptr_array_add(result->notes,
                    g_strconcat("the program was stepped, since the fast engine could not start: ",
                                cause->message, NULL));
}

bool record_run(const RecordOptions *options, Recording *recording, GError **error)
{
    *recording = (Recording){0};
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func((GDestroyNotify)choice_free);
    if (!add_choices(choices, options->functions, ROLE_CHOSEN, error) ||
        !add_choices(choices, (char *[]){(char *)options->from, NULL}, ROLE_OPENS, error) ||
        !add_choices(choices, (char *[]){(char *)options->to, NULL}, ROLE_CLOSES, error) ||
        !add_choices(choices, options->skip, ROLE_SKIPPED, error) ||
        !add_pools(choices, "--pool-alloc", options->pool_alloc, ALLOCATOR_RETURNS, error) ||
        !add_pools(choices, "--pool-free", options->pool_free, ALLOCATOR_FREES, error))
        return false;
    Decoder *decoder = decoder_new(options->arch, error);
    if (!decoder)
        return false;
    g_autoptr(Code) code = code_new(decoder, options->recorder.parts[PART_ADDRESSES]);
    code_capture(code, recorder_capture_level(&options->recorder));
    g_autoptr(Recorder) recorder = recorder_new(&options->recorder, code);
    const EventSink sink = recorder_sink(recorder);
    /* With --pid this is a worker, which is not in the group that has the terminal. */
    const GPid group = getpgid(options->trace.launch.pid ? getppid() : 0);
    TickState state = {options, recorder, {g_get_monotonic_time(), .group = group}};
    TraceOptions trace = options->trace;
    trace.choices = choices;
    trace.tick = tick;
    trace.tick_context = &state;

    TraceResult result;
    GError *failure = NULL;
    run_engine(options, &trace, code, &sink, &result, &failure);
    progress_erase(&state.progress);
    share_progress(&state);
    const Module *executable = result.modules->len ? result.modules->pdata[0] : NULL;
    const char *path = executable ? binary_path(executable->binary) : trace.launch.path;
    for (uint32_t i = choices->len; !failure && i-- > 0;) {
        g_autofree char *remark = remark_on(choices->pdata[i], recorder, &result,
                                            trace.follow ? path : trace.launch.argv[0]);
        const Choice *choice = choices->pdata[i];
        const bool matters = choice->role != ROLE_CHOSEN || has_run(choice, recorder);
        g_autofree char *sharing = matters ? choice_explain_sharing(choice) : NULL;
        add_remark(&result, &trace, sharing);
        add_remark(&result, &trace, remark);
    }
    *recording = (Recording){.exit_status = result.exit_status,
                             .interrupt = result.interrupt,
                             .is_users = !g_str_has_prefix(path, "/usr/") &&
                                         !g_str_has_prefix(path, "/bin/")};
    if (recorder_progress(recorder).instructions > 0) {
        if (trace.heap && hides_allocator(result.modules))
            add_remark(&result, &trace,
                       "the program is stripped and no allocator was found, so any heap accesses "
                       "count as 'other'; trace a build with symbols to see its heap blocks");
        recording->profile = recorder_finish(recorder);
        remark_on_unread(&result, &trace);
        describe_run(recording->profile, options, &result, failure);
        if (!failure)
            report_fault(recording->profile, recorder_fault(recorder), trace.follow != NULL,
                         &failure);
    } else if (!failure) {
        recording->is_empty = true;
        explain_empty(&result, recorder, trace.launch.pid, &failure);
    }
    trace_result_clear(&result);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
