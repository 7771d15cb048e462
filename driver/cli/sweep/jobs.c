#include "driver/cli/sweep/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/cli/interrupts.h"
#include "driver/cli/output_file.h"
#include "driver/cli/sweep/parameter_values.h"
#include "driver/tracer/options.h"
#include "reports/profile/call_limit.h"
#include "reports/profile/json/read.h"
#include "reports/util/display.h"

enum { TAIL_SIZE = 4096, QUOTE_WIDTH = 200, LONGEST_NAME = 200, POLL_MS = 100 };

#define OUR_PREFIX "stepcount: "

typedef struct {
    uint32_t point;
    GPid pid;
    /* The pipe with the standard error of the run and its program, or -1 once that has ended. */
    int errors;
    GString *tail; /* The last TAIL_SIZE bytes from that pipe. */
} Job;

typedef struct {
    Sweep *sweep;
    const SweepPlan *plan;
    char *executable;
    char *scratch; /* A folder for the runs' profiles, and for whatever a killed run leaves. */
    GArray *jobs;  /* The Jobs that are running. */
    sigset_t ignored;
    int interrupt_fd, interrupt;
    GError *keep_error;
} Runner;

char *sweep_jobs_path(const Sweep *sweep, uint32_t point, const char *directory)
{
    g_autofree char *value = g_uri_escape_string(sweep_point(sweep, point)->value, NULL, false);
    g_autofree char *name = g_strconcat(sweep->parameter, "-", value, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return g_strdup_printf("%s/%.*s%.16s.json", directory, LONGEST_NAME, name,
                           strlen(name) > LONGEST_NAME ? digest : "");
}

/* This runs in the child, and makes it end with the sweep even if the sweep gets SIGKILL. */
static void prepare_child(gpointer data)
{
    const Runner *runner = data;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&runner->ignored, number) == 1)
            signal(number, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void start(Runner *runner, uint32_t point)
{
    g_autofree char *path = sweep_jobs_path(runner->sweep, point, runner->scratch);
    g_auto(GStrv) options = sweep_values_fill(runner->sweep, point, runner->plan->options);
    g_auto(GStrv) command = sweep_values_fill(runner->sweep, point, runner->plan->command);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, runner->executable, "--output", path, "--report", "/dev/null",
                            "--table", "summary", NULL);
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);

    Job job = {point};
    g_autoptr(GError) error = NULL;
    const GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                              G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES;
    if (!g_spawn_async_with_pipes(NULL, words, NULL, flags, prepare_child, runner, &job.pid, NULL,
                                  NULL, &job.errors, &error)) {
        sweep_fail(runner->sweep, point, error->message);
        return;
    }
    fcntl(job.errors, F_SETFL, O_NONBLOCK);
    job.tail = g_string_new(NULL);
    g_array_append_val(runner->jobs, job);
}

/* Reads a job's standard error. One read takes all that a pipe can hold. */
static void read_errors(Job *job)
{
    char text[1 << 16];
    const ssize_t count = job->errors < 0 ? -1 : read(job->errors, text, sizeof text);
    if (count == 0) {
        close(job->errors);
        job->errors = -1;
    }
    for (ssize_t i = MAX(count - TAIL_SIZE, 0); i < count; i++)
        g_string_append_c(job->tail, text[i] ? text[i] : ' ');
    if (job->tail->len > TAIL_SIZE)
        g_string_erase(job->tail, 0, (gssize)job->tail->len - TAIL_SIZE);
}

static char *explain_exit(int status, char *said)
{
    const char *line = strrchr(g_strchomp(said), '\n');
    g_autofree char *clean = display_clean(line ? line + 1 : said);
    g_autofree char *quote = display_elide(clean, QUOTE_WIDTH, ELIDE_END);
    return g_strdup_printf("the program exited with status %d%s%s", status,
                           *quote ? " after saying: " : "", quote);
}

/* Returns why the point does not count, or NULL if it does. `profile` may be NULL. */
static char *find_failure(const Runner *runner, const Job *job, int wait_status,
                          const Profile *profile)
{
    if (WIFSIGNALED(wait_status))
        return g_strdup_printf("the run was ended by signal %d (%s)", WTERMSIG(wait_status),
                               g_strsignal(WTERMSIG(wait_status)));
    const int status = WEXITSTATUS(wait_status);
    const bool is_programs = profile && profile->run.exit_status == (uint32_t)status;
    const char *message = g_strrstr(job->tail->str, OUR_PREFIX);
    if (!is_programs && message) {
        message += strlen(OUR_PREFIX);
        return g_strndup(message, strcspn(message, "\n"));
    }
    if (!profile)
        return g_strdup_printf("the run ended with status %d and no readable profile", status);
    /* A run that stopped at --calls counts, since the first N calls can be compared as well as
     * all. */
    const char *reason = profile->incomplete_reason;
    const bool at_limit = call_limit_is_only_reason(profile);
    if (!profile->complete && !at_limit)
        return g_strdup(reason ? reason : "the run is incomplete");
    if (status != 0 && !(at_limit && runner->plan->kills && status == 128 + SIGKILL))
        return explain_exit(status, job->tail->str);
    return NULL;
}

/* Moves a point's profile to the folder of -o. If the point has none, any profile from an earlier
 * sweep is removed, so that it is not taken for this one's. */
static void keep(Runner *runner, uint32_t point, const char *path, bool exists)
{
    g_autofree char *kept = sweep_jobs_path(runner->sweep, point, runner->plan->directory);
    const bool done = exists ? rename(path, kept) == 0 : unlink(kept) == 0 || errno == ENOENT;
    if (!done && !runner->keep_error)
        g_set_error(&runner->keep_error, CLI_ERROR, 0, "cannot write %s: %s", kept,
                    g_strerror(errno));
}

static void finish(Runner *runner, Job *job, int wait_status)
{
    read_errors(job);
    g_autofree char *path = sweep_jobs_path(runner->sweep, job->point, runner->scratch);
    g_autoptr(Profile) profile = profile_load(path, NULL);
    g_autofree char *failure = find_failure(runner, job, wait_status, profile);
    if (failure)
        sweep_fail(runner->sweep, job->point, runner->interrupt ? "interrupted" : failure);
    else
        sweep_take(runner->sweep, job->point, profile);
    if (runner->plan->directory && !(failure && runner->interrupt))
        keep(runner, job->point, path, profile);
    unlink(path);
    if (job->errors >= 0)
        close(job->errors);
    g_string_free(job->tail, true);
}

/* Passes an interrupt on to the runs, even one from the terminal, which a run that started just
 * after it has missed. It is sent as SIGTERM, which a run always catches, so that the run ends its
 * program first. */
static void take_interrupt(Runner *runner)
{
    Interrupt interrupt;
    while (read(runner->interrupt_fd, &interrupt, sizeof interrupt) == sizeof interrupt)
        runner->interrupt = runner->interrupt ? runner->interrupt : interrupt.signal;
    for (uint32_t i = 0; runner->interrupt && i < runner->jobs->len; i++)
        kill(g_array_index(runner->jobs, Job, i).pid, SIGTERM);
}

/* Waits for output, an interrupt or the end of a job, and handles them. SIGCHLD ends the wait, and
 * the time limit covers one that came just before the wait began. */
static void wait_for_jobs(Runner *runner)
{
    const uint32_t count = runner->jobs->len;
    g_autoptr(GArray) room = g_array_sized_new(false, false, sizeof(struct pollfd), count + 1);
    struct pollfd *waits = (struct pollfd *)g_array_set_size(room, count + 1)->data;
    for (uint32_t i = 0; i < count; i++)
        waits[i] = (struct pollfd){g_array_index(runner->jobs, Job, i).errors, POLLIN};
    waits[count] = (struct pollfd){runner->interrupt_fd, POLLIN};
    poll(waits, count + 1, POLL_MS);
    take_interrupt(runner);
    for (uint32_t i = count; i-- > 0;) {
        Job *job = &g_array_index(runner->jobs, Job, i);
        int status = 0;
        read_errors(job);
        if (waitpid(job->pid, &status, WNOHANG) == job->pid) {
            finish(runner, job, status);
            g_array_remove_index(runner->jobs, i);
        }
    }
}

static void run_points(Runner *runner)
{
    const uint32_t count = runner->sweep->points->len;
    const bool shows_progress = isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
                                g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    uint32_t next = 0, shown = UINT32_MAX;
    while (runner->jobs->len || (next < count && !runner->interrupt)) {
        while (next < count && !runner->interrupt && runner->jobs->len < runner->plan->jobs)
            start(runner, next++);
        if (shows_progress && shown != next - runner->jobs->len) {
            shown = next - runner->jobs->len;
            fprintf(stderr, "\r" OUR_PREFIX "%u of %u points done", shown, count);
        }
        wait_for_jobs(runner);
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
    for (; next < count; next++)
        sweep_fail(runner->sweep, next, "not run, as the sweep was interrupted");
}

/* Makes the scratch folder. It lies beside the kept profiles, if any, so that they can be renamed
 * into place. */
static char *make_scratch(const char *directory, GError **error)
{
    if (directory && !output_make_directory(directory, error))
        return NULL;
    const char *parent = directory ? directory : g_get_tmp_dir();
    g_autofree char *path = g_build_filename(parent, ".stepcount-XXXXXX", NULL);
    if (g_mkdtemp(path))
        return g_steal_pointer(&path);
    g_set_error(error, CLI_ERROR, 0, "cannot write in %s: %s; -o DIR names another folder", parent,
                g_strerror(errno));
    return NULL;
}

static void remove_scratch(const char *scratch)
{
    g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(scratch, name, NULL);
        unlink(path);
    }
    rmdir(scratch);
}

int sweep_jobs_run(Sweep *sweep, const SweepPlan *plan, GError **error)
{
    g_autofree char *executable = g_file_read_link("/proc/self/exe", error);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));
    Runner runner = {sweep, plan, executable, .jobs = jobs};
    runner.interrupt_fd = executable ? interrupts_catch(&runner.ignored, error) : -1;
    g_autofree char *scratch =
        runner.interrupt_fd < 0 ? NULL : make_scratch(plan->directory, error);
    if (!scratch)
        return -1;
    runner.scratch = scratch;
    run_points(&runner);
    remove_scratch(scratch);
    interrupts_release();
    if (runner.keep_error)
        g_propagate_error(error, runner.keep_error);
    return runner.interrupt;
}
