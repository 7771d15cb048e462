/* Each child gets a thread and a GDB of its own, since GDB 13 would put a breakpoint into all the
 * processes that it traces. */
#include "driver/cli/run/follow_children.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/tracer/options.h"
#include "reports/profile/call_limit.h"
#include "reports/profile/merge/merge.h"

enum { POLL_MS = 5 };

typedef struct {
    const RecordOptions *options;
    RecorderProgress progress;
    GMutex lock;
    GPtrArray *members; /* The TreeProcess of each process, in order of creation. */
    Interrupt interrupt;
} ProcessTree;

typedef struct {
    ProcessTree *tree;
    RecordOptions options;
    GThread *thread;
    /* The pipe that passes interrupts on. It is closed once the recording has ended. */
    int interrupts[2];
    Recording recording;
    GError *error;
} TreeProcess;

static void pass_interrupt(const TreeProcess *member)
{
    const Interrupt *interrupt = &member->tree->interrupt;
    if (interrupt->signal && member->interrupts[1] >= 0)
        TEMP_FAILURE_RETRY(write(member->interrupts[1], interrupt, sizeof *interrupt));
}

static void *record_member(void *data)
{
    TreeProcess *member = data;
    record_run(&member->options, &member->recording, &member->error);
    member->recording.is_empty |=
        g_error_matches(member->error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND);
    if (member->error && !member->recording.is_empty)
        kill(member->options.trace.launch.child.pid, SIGCONT);
    g_mutex_lock(&member->tree->lock);
    close(member->interrupts[0]);
    close(member->interrupts[1]);
    member->interrupts[1] = -1;
    g_mutex_unlock(&member->tree->lock);
    return NULL;
}

static TreeProcess *new_member(ProcessTree *tree);

static void follow(void *data, const Child *child)
{
    ProcessTree *tree = data;
    g_mutex_lock(&tree->lock);
    TreeProcess *member = new_member(tree);
    member->options.trace.launch.child = *child;
    member->options.trace.launch.ordinal = tree->members->len - 1;
    if (pipe2(member->interrupts, O_CLOEXEC | O_NONBLOCK) == 0)
        pass_interrupt(member);
    member->options.trace.interrupt_fd = member->interrupts[0];
    member->thread = g_thread_new("child", record_member, member);
    g_mutex_unlock(&tree->lock);
}

static TreeProcess *new_member(ProcessTree *tree)
{
    TreeProcess *member = g_new(TreeProcess, 1);
    *member = (TreeProcess){tree, *tree->options, .interrupts = {-1, -1}};
    member->options.trace.follow = follow;
    member->options.trace.follow_context = tree;
    member->options.total_progress = &tree->progress;
    g_ptr_array_add(tree->members, member);
    return member;
}

static void free_member(void *data)
{
    TreeProcess *member = data;
    g_clear_pointer(&member->recording.profile, profile_free);
    g_clear_pointer(&member->options.trace.launch.child.patches, g_array_unref);
    g_clear_error(&member->error);
    g_free(member);
}

/* Passes on a new interrupt and joins the threads that have finished. Returns whether any child is
 * still being recorded. */
static bool update_children(ProcessTree *tree, Interrupt interrupt)
{
    g_mutex_lock(&tree->lock);
    const bool is_news = interrupt.signal && !tree->interrupt.signal;
    if (is_news)
        tree->interrupt = interrupt;
    bool is_busy = false;
    for (uint32_t i = 0; i < tree->members->len; i++) {
        TreeProcess *member = tree->members->pdata[i];
        if (is_news)
            pass_interrupt(member);
        is_busy |= member->interrupts[1] >= 0;
        if (member->interrupts[1] < 0)
            g_clear_pointer(&member->thread, g_thread_join);
    }
    g_mutex_unlock(&tree->lock);
    return is_busy;
}

static void await_children(ProcessTree *tree, const TreeProcess *program)
{
    struct pollfd watched = {tree->options->trace.interrupt_fd, POLLIN};
    Interrupt interrupt = {program->recording.interrupt};
    if (program->error && !program->recording.is_empty)
        interrupt.signal = SIGTERM;
    while (update_children(tree, interrupt))
        if (poll(&watched, 1, POLL_MS) > 0)
            TEMP_FAILURE_RETRY(read(watched.fd, &interrupt, sizeof interrupt));
}

/* Returns the first real failure or, if nothing was counted, the most relevant reason for that.
 * Otherwise it returns NULL. */
static const GError *choose_error(const ProcessTree *tree, bool counted)
{
    const GError *reason = ((const TreeProcess *)tree->members->pdata[0])->error;
    for (uint32_t i = 0; i < tree->members->len; i++) {
        const TreeProcess *member = tree->members->pdata[i];
        if (member->error && !member->recording.is_empty)
            return member->error;
        if (member->recording.is_users)
            reason = member->error;
    }
    return counted ? NULL : reason;
}

bool children_run(const RecordOptions *options, Recording *recording, GError **error)
{
    ProcessTree tree = {options, .members = g_ptr_array_new_with_free_func(free_member)};
    TreeProcess *program = new_member(&tree);
    record_run(&program->options, &program->recording, &program->error);
    await_children(&tree, program);
    *recording = (Recording){.exit_status = program->recording.exit_status};

    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    for (uint32_t i = 0; i < tree.members->len; i++) {
        const Recording *part = &((const TreeProcess *)tree.members->pdata[i])->recording;
        if (part->profile)
            g_ptr_array_add(profiles, part->profile);
    }
    const GError *failure = choose_error(&tree, profiles->len > 0);
    const bool has_failed = program->error && !program->recording.is_empty;
    recording->interrupt = has_failed ? program->recording.interrupt : tree.interrupt.signal;
    Profile *sum = recording->profile =
        profiles->len ? profile_merge((const Profile *const *)profiles->pdata, profiles->len,
                                      options->recorder.max_allocations, failure ? NULL : error)
                      : NULL;
    if (sum) {
        g_autofree char *note = g_strdup_printf("processes that ran counted code: %u of %u",
                                                profiles->len, tree.members->len);
        g_ptr_array_add(sum->notes, (void *)profile_string(sum, note));
        sum->run.exit_status = (uint32_t)recording->exit_status;
    }
    if (sum && (sum->complete || call_limit_is_only_reason(sum)) &&
        (failure || recording->interrupt)) {
        sum->complete = false;
        sum->incomplete_reason = profile_string(sum, failure ? failure->message : "interrupted");
    }
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    g_ptr_array_unref(tree.members);
    g_mutex_clear(&tree.lock);
    return sum && !failure;
}
