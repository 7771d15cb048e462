/* stepcount [options] PROGRAM [ARG...] */
#include "driver/cli/run/run.h"

#include <string.h>
#include <unistd.h>

#include "driver/cli/commands/complete.h"
#include "driver/cli/commands/list.h"
#include "driver/cli/commands/version.h"
#include "driver/cli/interrupts.h"
#include "driver/cli/output_file.h"
#include "driver/cli/run/arguments.h"
#include "driver/cli/run/csv_row_file.h"
#include "driver/cli/run/follow_children.h"
#include "driver/cli/run/record_run.h"
#include "driver/cli/run/verify.h"
#include "driver/cli/run/worker.h"
#include "driver/cli/show_report.h"
#include "driver/gdb/errors.h"
#include "driver/gdb/linux/attachable.h"
#include "driver/gdb/linux/executable.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/util/host_facts.h"

static GStrv parse(Arguments *into, Show *show, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new("[--] PROGRAM [ARG...]");
    g_option_context_set_summary(
        context,
        "Runs a program and counts exactly what the chosen functions did. Without --func,\n"
        "it counts the whole program. The tables go to standard error.");
    g_option_context_set_strict_posix(context, TRUE);
    arguments_add_options(into, false, context);
    show_add_options(show, context);
    GStrv command = cli_parse(context, argv, error);
    if (command && !into->list && !into->complete && !into->version)
        cli_mention_late_option(context, argv, command);
    return command;
}

/* No output may replace the program, a model or another output. */
static bool check_outputs(const Arguments *arguments, const Show *show, const char *program,
                          GError **error)
{
    enum { FIRST_FILE = 2 };
    const struct {
        const char *path, *what;
    } paths[] = {
        {program, "the program"},
        {show->plot_directory, "the folder for charts"},
        [FIRST_FILE] = {arguments->output, "the profile"},
        {show->report_path, "the report"},
        {arguments->allocations_csv, "the list of allocations"},
        {arguments->analyses.trace_path, "the trace"},
    };
    const GPtrArray *models = show->options.hardware.models;
    if (!output_check_file(arguments->output, error) ||
        !output_check_file(arguments->allocations_csv, error) ||
        !output_check_file(arguments->analyses.trace_path, error))
        return false;
    for (size_t i = FIRST_FILE; i < G_N_ELEMENTS(paths); i++) {
        for (size_t k = 0; k < i; k++)
            if (!output_check_distinct(paths[i].path, paths[k].path, paths[k].what, error))
                return false;
        for (uint32_t k = 0; models && k < models->len; k++)
            if (!output_check_distinct(paths[i].path, model_path(models->pdata[k]), "the model",
                                       error))
                return false;
    }
    return true;
}

/* `file` may be NULL. */
static bool finish_rows(RowFile *file)
{
    g_autoptr(GError) error = NULL;
    if (file && !row_file_finish(file, &error))
        cli_say("%s", error->message);
    return !error;
}

/* Each output is tried even if another fails, so that a long run is not lost. */
static bool deliver(const Profile *profile, const char *output, RowFile *allocations,
                    RowFile *trace, Show *show)
{
    g_autoptr(GError) save_error = NULL;
    g_autoptr(GError) show_error = NULL;
    const bool has_allocations = finish_rows(allocations);
    const bool has_trace = finish_rows(trace);
    if (output)
        show_save(profile, output, &save_error);
    if (!show_profile(show, profile, STDERR_FILENO, &show_error))
        cli_say("%s", show_error->message);
    if (save_error)
        cli_say("%s", save_error->message);
    return has_allocations && has_trace && !save_error && !show_error;
}

static int status_for(const GError *error)
{
    if (g_error_matches(error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND))
        return STATUS_NOT_FOUND;
    return g_error_matches(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN) ? STATUS_CANNOT_RUN
                                                                         : STATUS_FAILURE;
}

static int status_of_verdict(const Profile *profile, int own_status, GError **error)
{
    const ProfileConstantTime *result = &profile->constant_time;
    if (!result->reason)
        return result->difference.kind ? STATUS_CHECK_FAILED : own_status;
    g_set_error(error, CLI_ERROR, 0, "--constant-time gives no verdict: %s", result->reason);
    return STATUS_FAILURE;
}

static char *find_program(const Arguments *arguments, RecordOptions *options, GError **error)
{
    const char *name = options->trace.launch.argv[0];
    const bool is_loaded_elsewhere = arguments->remote || arguments->machine;
    g_autofree char *path =
        is_loaded_elsewhere ? g_strdup(name) : executable_find_path(name, error);
    options->trace.launch.path = path;
    if (!path || (arguments->follow_children && executable_is_script(path)))
        return g_steal_pointer(&path);
    if (executable_is_script(path)) {
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_CANNOT_RUN,
                    "%s is a script; add --follow-children to count in the programs that it runs",
                    path);
        return NULL;
    }
    g_autoptr(Binary) program = executable_open(path, is_loaded_elsewhere, error);
    return program && arguments_fit_program(arguments, program, options, error)
               ? g_steal_pointer(&path)
               : NULL;
}

/* The link leads to the executable even if that has been deleted, or lies in a container. */
static char *find_process(RecordOptions *options, GStrv *command, GError **error)
{
    Launch *launch = &options->trace.launch;
    if (!attachable_check(launch->pid, error))
        return NULL;
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", launch->pid);
    g_autoptr(Binary) program = binary_open(path, error);
    if (program && strcmp(binary_arch(program), HOST_ARCH) != 0)
        g_set_error(error, CLI_ERROR, 0,
                    "process %d runs a program for %s, and --pid needs one for " HOST_ARCH,
                    launch->pid, binary_arch(program));
    if (*error)
        return NULL;
    launch->argv = *command = procfs_arguments(launch->pid);
    launch->path = path;
    return g_steal_pointer(&path);
}

static bool find_latency(const void *model, const char *op, const char *type, uint32_t *cycles)
{
    return model_latency(model, op, type, cycles);
}

/* With a model, the critical path is measured in its cycles too. */
static void give_latencies(RecorderOptions *options, const Model *model)
{
    options->parts[PART_TIMED_PATH] = model && options->parts[PART_DATAFLOW];
    if (model)
        options->latencies =
            (Latencies){model_name(model), model_latency_digest(model), find_latency, model};
}

/* --dataflow also records the data path and its graph, unless no call comes. */
static bool check_report(const Show *show, const RecorderOptions *options, GError **error)
{
    bool has[PART_COUNT];
    memcpy(has, options->parts, sizeof has);
    has[PART_DATA_PATH] = has[PART_GRAPH] = has[PART_DATAFLOW];
    return report_check_recorded(&show->options, has, error);
}

static int trace_program(const Arguments *arguments, Show *show, char **command, GError **error)
{
    RecordOptions options;
    if (!arguments_prepare(arguments, &options, error) ||
        !show_prepare(show, STDERR_FILENO, error) || !check_report(show, &options.recorder, error))
        return STATUS_FAILURE;
    options.trace.launch.argv = command;
    g_auto(GStrv) own_command = NULL;
    g_autofree char *program = arguments->pid ? find_process(&options, &own_command, error)
                                              : find_program(arguments, &options, error);
    if (!program || !check_outputs(arguments, show, program, error))
        return status_for(*error);
    give_latencies(&options.recorder, show_model(show));
    options.trace.interrupt_fd = interrupts_catch(&options.trace.launch.ignored, error);
    if (options.trace.interrupt_fd < 0)
        return STATUS_FAILURE;
    GPid parent = 0;
    int status = 0;
    if (arguments->pid && !worker_fork(&parent, &status, error))
        return status;
    const char *csv = arguments->allocations_csv;
    g_autoptr(RowFile) allocations =
        csv ? row_file_for_allocations(csv, &options.recorder, error) : NULL;
    if (csv && !allocations)
        return STATUS_FAILURE;
    const char *trace_path = arguments->analyses.trace_path;
    g_autoptr(RowFile) trace =
        trace_path ? row_file_for_trace(trace_path, &options.recorder, error) : NULL;
    if (trace_path && !trace)
        return STATUS_FAILURE;

    Recording recording;
    const bool sound = (arguments->verify            ? verify_run
                        : arguments->follow_children ? children_run
                                                     : record_run)(&options, &recording, error);
    interrupts_release();
    if (parent)
        worker_rejoin(parent);
    g_autoptr(Profile) profile = recording.profile;
    if (profile && !deliver(profile, arguments->output, allocations, trace, show))
        return STATUS_FAILURE;
    if (recording.interrupt)
        return 128 + recording.interrupt;
    if (!sound)
        return status_for(*error);
    /* An attached process has a parent of its own to take its status. */
    status = arguments->pid ? 0 : recording.exit_status;
    return profile && profile->has[PART_CONSTANT_TIME] ? status_of_verdict(profile, status, error)
                                                       : status;
}

int run_command(int argc, char **argv, GError **error)
{
    g_auto(Arguments) arguments = {0};
    g_auto(Show) show = {0};
    g_auto(GStrv) command = parse(&arguments, &show, argv, error);
    if (!command)
        return STATUS_FAILURE;
    if (arguments.version)
        return version_print(arguments.gdb, error) ? 0 : STATUS_FAILURE;
    if (arguments.pid && (command[0] || arguments.list || arguments.complete)) {
        g_set_error(error, CLI_ERROR, 0, "--pid attaches to a process that is running already; %s",
                    arguments.list || arguments.complete
                        ? "to list its functions, give /proc/PID/exe as the program instead"
                        : "leave out the program's name");
        return STATUS_FAILURE;
    }
    if (!command[0] && !arguments.pid) {
        g_set_error(error, CLI_ERROR, 0,
                    "no program to run; try 'stepcount --func NAME ./program', or --help");
        return STATUS_FAILURE;
    }
    if (arguments.complete)
        return complete_functions(arguments.complete, command[0], error) ? 0 : STATUS_FAILURE;
    if (arguments.list)
        return list_functions(command, arguments.sysroot, error) ? 0 : status_for(*error);
    return trace_program(&arguments, &show, command, error);
}
