#include "driver/cli/run/arguments.h"

#include <string.h>

#include "driver/gdb/machines.h"
#include "driver/util/host_facts.h"

static char *engine_names(void)
{
    GString *names = g_string_new(NULL);
    for (EngineChoice i = 0; i < ENGINE_COUNT; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", engine_choice_name(i));
    return g_string_free(names, FALSE);
}

void arguments_clear(Arguments *arguments)
{
    g_strfreev(arguments->functions);
    g_strfreev(arguments->skip);
    g_strfreev(arguments->pool_alloc);
    g_strfreev(arguments->pool_free);
    g_strfreev(arguments->remote_commands);
    g_free(arguments->from);
    g_free(arguments->to);
    g_free(arguments->pid);
    g_free(arguments->machine);
    g_free(arguments->remote);
    g_free(arguments->sysroot);
    g_free(arguments->complete);
    g_free(arguments->output);
    g_free(arguments->engine);
    g_free(arguments->gdb);
    g_free(arguments->calls);
    g_free(arguments->skip_calls);
    g_free(arguments->seed);
    g_free(arguments->max_instructions);
    g_free(arguments->allocation_rows);
    g_free(arguments->allocations_csv);
    analyses_clear(&arguments->analyses);
}

void arguments_add_options(Arguments *into, bool for_sweep, GOptionContext *context)
{
    const GOptionArg flag = G_OPTION_ARG_NONE;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const int single = for_sweep ? G_OPTION_FLAG_HIDDEN : 0;
    const GOptionEntry entries[] = {
        {"func", 'f', 0, texts, &into->functions,
         "Count this function: a name, glob, file.c:name or 0xOFFSET", "NAME"},
        {"from", 0, 0, text, &into->from, "Count all threads from each entry of this function",
         "NAME"},
        {"to", 0, 0, text, &into->to, "Count them up to the next entry of this function", "NAME"},
        {"pid", 0, single, text, &into->pid,
         "Attach to this running process, and leave it running afterwards", "PID"},
        {"list", 0, single, flag, &into->list,
         "List the functions and run nothing: --list [PATTERN] PROGRAM", NULL},
        {"complete", 0, single, text, &into->complete,
         "Print the function names that start with PREFIX, for a shell", "PREFIX"},
        {"output", 'o', 0, text, &into->output,
         for_sweep ? "Keep each run's profile in DIR"
                   : "Save the profile to FILE, as JSON; FILE.gz is compressed",
         for_sweep ? "DIR" : "FILE"},
        {"self", 0, 0, flag, &into->self, "Leave out what the chosen functions call", NULL},
        {"skip", 0, 0, texts, &into->skip, "Leave out this function and what it calls", "NAME"},
        {"skip-calls", 0, 0, text, &into->skip_calls,
         "Leave out the first N calls, which only warm the caches and predictors", "N"},
        {"calls", 0, 0, text, &into->calls, "Stop counting once N calls have returned", "N"},
        {"max-instructions", 0, 0, text, &into->max_instructions,
         "Stop counting after N instructions", "N"},
        {"kill", 0, 0, flag, &into->kill,
         "End the program when --calls or --max-instructions is reached", NULL},
        {"allocation-rows", 0, 0, text, &into->allocation_rows,
         "Keep the N most accessed heap blocks (default 10,000; 0 for all)", "N"},
        {"allocations-csv", 0, single, text, &into->allocations_csv,
         "Write a row for every heap block to FILE, as CSV", "FILE"},
        {"pool-alloc", 0, 0, texts, &into->pool_alloc,
         "Treat NAME as allocating SIZE bytes, such as arg2, arg1*arg2 or 64", "NAME=SIZE"},
        {"pool-free", 0, 0, texts, &into->pool_free,
         "Treat NAME as freeing its argument ARG, such as arg2", "NAME=ARG"},
        {"no-heap", 0, 0, flag, &into->no_heap, "Do not track allocations", NULL},
        {"counts-only", 0, 0, flag, &into->counts_only,
         "Record no allocations, addresses or call graph; the quickest run", NULL},
        {"follow-children", 0, 0, flag, &into->follow_children,
         "Count in the processes that the program starts, too", NULL},
        {"engine", 0, 0, text, &into->engine,
         "Use this engine; the default, auto, is fast wherever it can start", "ENGINE"},
        {"verify", 0, 0, flag, &into->verify, "Run both engines, and fail if their profiles differ",
         NULL},
        {"gdb", 0, 0, text, &into->gdb, "Use this GDB", "PATH"},
        {"machine", 0, 0, text, &into->machine,
         "Run firmware on this board of QEMU's, such as mps2-an386", "NAME"},
        {"remote", 0, single, text, &into->remote,
         "Trace through the GDB server at HOST:PORT, a socket or a device", "ENDPOINT"},
        {"remote-command", 0, single, texts, &into->remote_commands,
         "Give GDB a command, such as 'load', once it has connected", "COMMAND"},
        {"sysroot", 0, 0, text, &into->sysroot,
         "Find the libraries of an emulated or remote program in DIR", "DIR"},
        {"aslr", 0, 0, flag, &into->aslr, "Leave address randomisation on", NULL},
        {"seed", 0, 0, text, &into->seed,
         "Make the bytes from getrandom and AT_RANDOM the same in each run", "N"},
        {"lazy-binding", 0, 0, flag, &into->lazy_binding,
         "Also count the dynamic linker's lookup at a symbol's first call", NULL},
        {"version", 0, single, flag, &into->version,
         "Show the versions of stepcount, GDB and Capstone", NULL},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    analyses_add_options(&into->analyses, for_sweep, context);
    g_autofree char *names = engine_names();
    cli_add_list(context, "Engines", names);
}

static bool parse_engine(const char *name, EngineChoice *choice, GError **error)
{
    for (*choice = 0; *choice < ENGINE_COUNT; (*choice)++)
        if (g_ascii_strcasecmp(name, engine_choice_name(*choice)) == 0)
            return true;
    g_autofree char *names = engine_names();
    g_set_error(error, CLI_ERROR, 0, "no engine '%s'; the engines are %s", name, names);
    return false;
}

static const char *find_conflict(const Arguments *arguments, bool heap)
{
    if (!arguments->from != !arguments->to)
        return arguments->from ? "--from needs --to" : "--to needs --from";
    if (arguments->from && (arguments->functions || arguments->follow_children))
        return arguments->functions
                   ? "--from and --to count all that runs between them; leave out --func"
                   : "--from and --to work on only one process; leave out --follow-children";
    if (!arguments->functions && arguments->self)
        return "--self needs --func";
    if (!arguments->functions && !arguments->from && (arguments->calls || arguments->skip_calls))
        return arguments->calls ? "--calls needs --func" : "--skip-calls needs --func";
    if (arguments->kill && !arguments->calls && !arguments->max_instructions)
        return "--kill needs a limit: --calls or --max-instructions";
    if (!heap && (arguments->allocation_rows || arguments->allocations_csv))
        return "--allocation-rows and --allocations-csv need the allocations that --no-heap and "
               "--counts-only leave out";
    if (!heap && arguments->pool_alloc)
        return "--pool-alloc needs the allocations that --no-heap and --counts-only leave out";
    if (arguments->pool_free && !arguments->pool_alloc)
        return "--pool-free needs --pool-alloc";
    if (arguments->machine && (arguments->remote || arguments->sysroot))
        return "--machine starts a board of its own, with no libraries; leave out --remote and "
               "--sysroot";
    if (arguments->remote_commands && !arguments->remote)
        return "--remote-command needs --remote";
    /* GDB would take an endpoint that starts with '|' for a command, and give it to a shell. */
    if (arguments->remote && (strspn(arguments->remote, " \t|") > 0 || !*arguments->remote ||
                              strchr(arguments->remote, '\n')))
        return "--remote takes HOST:PORT, or the path of a socket or a serial device";
    if (arguments->verify && arguments->engine)
        return "--verify runs both engines; leave out --engine";
    if (arguments->verify && arguments->aslr)
        return "--verify needs the same addresses in every run; leave out --aslr";
    if (arguments->follow_children &&
        (arguments->verify || arguments->allocations_csv || arguments->analyses.trace_path))
        return "--verify, --trace and --allocations-csv work on only one process; leave out "
               "--follow-children";
    return NULL;
}

static bool parse_pid(const Arguments *arguments, Launch *launch, GError **error)
{
    const struct {
        bool is_given;
        const char *option, *reason;
    } conflicts[] = {
        {arguments->kill, "--kill", "never ends the process"},
        {arguments->verify, "--verify", "cannot run the process again"},
        {arguments->seed != NULL, "--seed", "does not change what the process reads"},
        {arguments->aslr, "--aslr", "finds the process at the addresses that it has"},
        {arguments->follow_children, "--follow-children", "counts in only one process"},
        {arguments->remote != NULL, "--remote", "is for a native process on this machine"},
        {arguments->machine != NULL, "--machine", "is for a native process on this machine"},
        {arguments->sysroot != NULL, "--sysroot", "is for a native process on this machine"},
    };
    if (!arguments->pid)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        if (conflicts[i].is_given) {
            g_set_error(error, CLI_ERROR, 0, "--pid %s; leave out %s", conflicts[i].reason,
                        conflicts[i].option);
            return false;
        }
    }
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(arguments->pid, 10, 1, INT32_MAX, &pid, NULL)) {
        g_set_error(error, CLI_ERROR, 0, "--pid takes the id of one process, not '%s'",
                    arguments->pid);
        return false;
    }
    launch->pid = (GPid)pid;
    launch->randomise = true; /* A program that the process executes keeps its own stack. */
    return true;
}

static bool check_constant_time(const Arguments *arguments, const RecorderOptions *options,
                                GError **error)
{
    if (!options->parts[PART_CONSTANT_TIME] ||
        (arguments->functions && !arguments->follow_children))
        return true;
    g_set_error(error, CLI_ERROR, 0, "--constant-time %s",
                arguments->functions
                    ? "compares the calls of one process; leave out --follow-children"
                    : "needs --func");
    return false;
}

static bool parse_allocation_rows(const char *text, RecorderOptions *options, GError **error)
{
    uint64_t rows = DEFAULT_ALLOCATION_ROWS;
    const bool parsed = cli_parse_count("--allocation-rows", text, 0, &rows, error);
    options->max_allocations = rows == 0 || rows > UINT32_MAX ? UINT32_MAX : (uint32_t)rows;
    return parsed;
}

bool arguments_prepare(const Arguments *arguments, RecordOptions *options, GError **error)
{
    const bool heap = !arguments->no_heap && !arguments->counts_only;
    *options = (RecordOptions){
        .functions = arguments->functions,
        .skip = arguments->skip,
        .from = arguments->from,
        .to = arguments->to,
        .pool_alloc = arguments->pool_alloc,
        .pool_free = arguments->pool_free,
        .arch = HOST_ARCH,
        .recorder = {.parts = {[PART_ADDRESSES] = !arguments->counts_only,
                               [PART_CALLS] = !arguments->counts_only,
                               [PART_CALL_DETAILS] = !arguments->counts_only,
                               [PART_EACH_CALL] = !arguments->counts_only,
                               [PART_HEAP] = heap,
                               [PART_ORIGINS] = heap},
                     .self = arguments->self,
                     .skips = arguments->skip != NULL},
        .trace = {.gdb = arguments->gdb ? arguments->gdb : "gdb",
                  .launch = {.randomise = arguments->aslr,
                             .has_seed = arguments->seed != NULL,
                             .endpoint = arguments->remote,
                             .board = arguments->machine,
                             .sysroot = arguments->sysroot,
                             .commands = arguments->remote_commands},
                  .heap = heap,
                  .counts_binding = arguments->lazy_binding,
                  .kill_at_limit = arguments->kill},
    };
    if (!parse_pid(arguments, &options->trace.launch, error))
        return false;
    const char *conflict = find_conflict(arguments, heap);
    if (conflict)
        g_set_error_literal(error, CLI_ERROR, 0, conflict);
    return !conflict && analyses_prepare(&arguments->analyses, &options->recorder, error) &&
           check_constant_time(arguments, &options->recorder, error) &&
           parse_engine(arguments->engine ? arguments->engine : "auto", &options->engine, error) &&
           parse_allocation_rows(arguments->allocation_rows, &options->recorder, error) &&
           cli_parse_count("--seed", arguments->seed, 0, &options->trace.launch.seed, error) &&
           cli_parse_count("--skip-calls", arguments->skip_calls, 0, &options->recorder.skip_calls,
                           error) &&
           cli_parse_count("--calls", arguments->calls, 1, &options->recorder.max_calls, error) &&
           cli_parse_count("--max-instructions", arguments->max_instructions, 1,
                           &options->recorder.max_instructions, error);
}

static bool check_foreign_options(const Arguments *arguments, const RecordOptions *options,
                                  GError **error)
{
    const Launch *launch = &options->trace.launch;
    const char *how = arguments->remote ? "traced with --remote" : "emulated";
    if (arguments->follow_children || arguments->seed || arguments->from)
        g_set_error(error, CLI_ERROR, 0, "%s only works on a native program, and %s is %s",
                    arguments->seed   ? "--seed"
                    : arguments->from ? "--from"
                                      : "--follow-children",
                    launch->path, how);
    else if ((arguments->verify || options->engine == ENGINE_FAST) &&
             !engine_can_interpret(launch, options->arch))
        g_set_error(error, CLI_ERROR, 0,
                    "%s needs the fast engine, and there is none for %s code that is %s",
                    arguments->verify ? "--verify" : "--engine fast", options->arch, how);
    else
        return true;
    return false;
}

bool arguments_fit_program(const Arguments *arguments, Binary *program, RecordOptions *options,
                           GError **error)
{
    TraceOptions *trace = &options->trace;
    options->arch = machine_named(binary_arch(program))->arch;
    const bool is_foreign = strcmp(options->arch, HOST_ARCH) != 0;
    if (!is_foreign && !arguments->remote && !arguments->machine) {
        if (arguments->sysroot)
            g_set_error(
                error, CLI_ERROR, 0,
                "--sysroot applies only to a program for another processor, or with --remote");
        return !arguments->sysroot;
    }
    if (!check_foreign_options(arguments, options, error))
        return false;
    if (arguments->remote && trace->launch.argv[1]) {
        g_set_error(error, CLI_ERROR, 0,
                    "with --remote the server has started the program; give its arguments there");
        return false;
    }
    if (is_foreign && !arguments->gdb)
        trace->gdb = "gdb-multiarch";
    return machine_find_tools(program, &trace->launch, error);
}
