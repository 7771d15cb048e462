/* Each child gets a thread and a GDB of its own, since GDB 13 would put a breakpoint into all the
 * processes that it traces. */
#include "driver/cli/run/children.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/gdb/errors.h"
#include "driver/gdb/launch.h"
#include "driver/tracer/options.h"
#include "reports/profile/merge/merge.h"

enum { POLL_MS = 5 };

typedef struct {
    const RecordOptions *options;
    RecorderProgress progress;
    GMutex lock;
    GPtrArray *members; /* The FamilyProcess of each process, in order of creation. */
    Interrupt interrupt;
} Family;

typedef struct {
    Family *family;
    RecordOptions options;
    GThread *thread;
    /* The pipe that passes interrupts on. It is closed once the recording has ended. */
    int interrupts[2];
    Recording recording;
    GError *error;
} FamilyProcess;

static void pass_interrupt(const FamilyProcess *member)
{
    const Interrupt *interrupt = &member->family->interrupt;
    if (interrupt->signal && member->interrupts[1] >= 0)
        TEMP_FAILURE_RETRY(write(member->interrupts[1], interrupt, sizeof *interrupt));
}

static void *record_member(void *data)
{
    FamilyProcess *member = data;
    record_run(&member->options, &member->recording, &member->error);
    member->recording.is_empty |=
        g_error_matches(member->error, TARGET_ERROR, TARGET_ERROR_NOT_FOUND);
    if (member->error && !member->recording.is_empty)
        kill(member->options.trace.launch.child.pid, SIGCONT);
    g_mutex_lock(&member->family->lock);
    close(member->interrupts[0]);
    close(member->interrupts[1]);
    member->interrupts[1] = -1;
    g_mutex_unlock(&member->family->lock);
    return NULL;
}

static FamilyProcess *new_member(Family *family);

static void follow(void *data, const Child *child)
{
    Family *family = data;
    g_mutex_lock(&family->lock);
    FamilyProcess *member = new_member(family);
    member->options.trace.launch.child = *child;
    member->options.trace.launch.ordinal = family->members->len - 1;
    if (pipe2(member->interrupts, O_CLOEXEC | O_NONBLOCK) == 0)
        pass_interrupt(member);
    member->options.trace.interrupt_fd = member->interrupts[0];
    member->thread = g_thread_new("child", record_member, member);
    g_mutex_unlock(&family->lock);
}

static FamilyProcess *new_member(Family *family)
{
    FamilyProcess *member = g_new(FamilyProcess, 1);
    *member = (FamilyProcess){family, *family->options, .interrupts = {-1, -1}};
    member->options.trace.follow = follow;
    member->options.trace.follow_context = family;
    member->options.family_progress = &family->progress;
    g_ptr_array_add(family->members, member);
    return member;
}

static void free_member(void *data)
{
    FamilyProcess *member = data;
    g_clear_pointer(&member->recording.profile, profile_free);
    g_clear_pointer(&member->options.trace.launch.child.patches, g_array_unref);
    g_clear_error(&member->error);
    g_free(member);
}

/* Passes on a new interrupt and joins the threads that have finished. Returns whether any child is
 * still being recorded. */
static bool tend(Family *family, Interrupt interrupt)
{
    g_mutex_lock(&family->lock);
    const bool is_news = interrupt.signal && !family->interrupt.signal;
    if (is_news)
        family->interrupt = interrupt;
    bool is_busy = false;
    for (uint32_t i = 0; i < family->members->len; i++) {
        FamilyProcess *member = family->members->pdata[i];
        if (is_news)
            pass_interrupt(member);
        is_busy |= member->interrupts[1] >= 0;
        if (member->interrupts[1] < 0)
            g_clear_pointer(&member->thread, g_thread_join);
    }
    g_mutex_unlock(&family->lock);
    return is_busy;
}

static void await_children(Family *family, const FamilyProcess *program)
{
    struct pollfd watched = {family->options->trace.interrupt_fd, POLLIN};
    Interrupt interrupt = {program->recording.interrupt};
    if (program->error && !program->recording.is_empty)
        interrupt.signal = SIGTERM;
    while (tend(family, interrupt))
        if (poll(&watched, 1, POLL_MS) > 0)
            TEMP_FAILURE_RETRY(read(watched.fd, &interrupt, sizeof interrupt));
}

/* Returns the first real failure or, if nothing was counted, the most relevant reason for that.
 * Otherwise it returns NULL. */
static const GError *choose_error(const Family *family, bool counted)
{
    const GError *reason = ((const FamilyProcess *)family->members->pdata[0])->error;
    for (uint32_t i = 0; i < family->members->len; i++) {
        const FamilyProcess *member = family->members->pdata[i];
        if (member->error && !member->recording.is_empty)
            return member->error;
        if (member->recording.is_users)
            reason = member->error;
    }
    return counted ? NULL : reason;
}

bool children_run(const RecordOptions *options, Recording *recording, GError **error)
{
    Family family = {options, .members = g_ptr_array_new_with_free_func(free_member)};
    FamilyProcess *program = new_member(&family);
    record_run(&program->options, &program->recording, &program->error);
    await_children(&family, program);
    *recording = (Recording){.exit_status = program->recording.exit_status};

    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    for (uint32_t i = 0; i < family.members->len; i++) {
        const Recording *part = &((const FamilyProcess *)family.members->pdata[i])->recording;
        if (part->profile)
            g_ptr_array_add(profiles, part->profile);
    }
    const GError *failure = choose_error(&family, profiles->len > 0);
    const bool has_failed = program->error && !program->recording.is_empty;
    recording->interrupt = has_failed ? program->recording.interrupt : family.interrupt.signal;
    Profile *sum = recording->profile =
        profiles->len ? profile_merge((const Profile *const *)profiles->pdata, profiles->len,
                                      options->recorder.max_allocations, failure ? NULL : error)
                      : NULL;
    if (sum) {
        g_autofree char *note = g_strdup_printf("the counts are those of %u of %u processes",
                                                profiles->len, family.members->len);
        g_ptr_array_add(sum->notes, (void *)profile_string(sum, note));
        sum->run.exit_status = (uint32_t)recording->exit_status;
    }
    if (sum && sum->complete && (failure || recording->interrupt)) {
        sum->complete = false;
        sum->incomplete_reason = profile_string(sum, failure ? failure->message : "interrupted");
    }
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    g_ptr_array_unref(family.members);
    g_mutex_clear(&family.lock);
    return sum && !failure;
}
