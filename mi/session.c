/* GDB's input, output and errors share one socket: unlike a pipe, it can be written without
 * raising SIGPIPE when GDB is gone. */
#include "mi/session.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mi/environment.h"

enum { FIRST_ANSWER_SECONDS = 15, ANSWER_SECONDS = 60, POLL_MS = 250, MAX_LINE = 16 << 20 };

struct MiSession {
    char *program;
    GPid pid;
    int socket;
    GString *input;
    size_t consumed; /* This many bytes of `input` have been parsed. */
    uint64_t token;
    bool answered, has_ended;
    uint32_t patience;
    GQueue pending;
    char *last_message;
};

G_DEFINE_QUARK(stepcount_mi_error, mi_error)

static void detach_from_terminal(void *death_signal)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, *(const int *)death_signal);
}

MiSession *mi_session_start(const char *program, const char *const *arguments, int death_signal,
                            GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        g_set_error(error, MI_ERROR, MI_ERROR_START, "cannot make a socket for GDB: %s",
                    g_strerror(errno));
        return NULL;
    }
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, "-nx", "-q", "--interpreter=mi3", NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    /* GDB announces some events only in prose, which must not be translated. */
    g_auto(GStrv) environment = g_environ_setenv(mi_environment_new(), "LANGUAGE", "C", TRUE);
    GPid pid = 0;
    g_autoptr(GError) cause = NULL;
    const bool started = g_spawn_async_with_fds(
        NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
        detach_from_terminal, &death_signal, &pid, ends[1], ends[1], ends[1], &cause);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        g_set_error(error, MI_ERROR, MI_ERROR_START, "cannot run GDB as '%s': %s", program,
                    cause->code == G_SPAWN_ERROR_NOENT ? "not found" : cause->message);
        return NULL;
    }
    MiSession *session = g_new(MiSession, 1);
    *session = (MiSession){
        .program = g_strdup(program), .pid = pid, .socket = ends[0], .input = g_string_new(NULL)};
    return session;
}

void mi_session_free(MiSession *session)
{
    if (!session)
        return;
    kill(session->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(session->pid, NULL, 0));
    close(session->socket);
    g_queue_clear_full(&session->pending, (GDestroyNotify)mi_record_free);
    g_string_free(session->input, TRUE);
    g_free(session->last_message);
    g_free(session->program);
    g_free(session);
}

GPid mi_session_pid(const MiSession *session)
{
    return session->pid;
}

void mi_session_set_patience(MiSession *session, uint32_t seconds)
{
    session->patience = seconds;
}

static void fail(const MiSession *session, const char *what, GError **error)
{
    g_autofree char *quote =
        session->last_message ? g_strdup_printf(" (it said: %.200s)", session->last_message) : NULL;
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    if (space.rlim_cur != RLIM_INFINITY && session->has_ended)
        g_set_error(error, MI_ERROR, MI_ERROR_LOST,
                    "GDB %s%s, and may be out of memory under 'ulimit -v %ju'", what,
                    quote ? quote : "", (uintmax_t)space.rlim_cur / 1024);
    else if (session->answered)
        g_set_error(error, MI_ERROR, MI_ERROR_LOST, "GDB %s%s", what, quote ? quote : "");
    else
        g_set_error(error, MI_ERROR, MI_ERROR_START, "'%s' is not a working GDB: it %s%s",
                    session->program, what, quote ? quote : "");
}

/* Waits for more input. Returns false, with no error, if none came. */
static bool read_more(MiSession *session, int timeout_ms, int wake_fd, GError **error)
{
    g_string_erase(session->input, 0, (gssize)session->consumed);
    session->consumed = 0;
    struct pollfd watched[] = {{session->socket, POLLIN, 0}, {wake_fd, POLLIN, 0}};
    if (poll(watched, G_N_ELEMENTS(watched), timeout_ms) <= 0 || !watched[0].revents)
        return false;
    char buffer[16384];
    const ssize_t size = TEMP_FAILURE_RETRY(read(session->socket, buffer, sizeof buffer));
    session->has_ended = size <= 0;
    if (size <= 0 || session->input->len > MAX_LINE) {
        fail(session, size <= 0 ? "ended unexpectedly" : "sent a line with no end", error);
        return false;
    }
    g_string_append_len(session->input, buffer, size);
    return true;
}

/* Queues the records read so far, up to the result of the latest command. Returns that result, or
 * NULL if it has not come yet. */
static MiRecord *queue_records(MiSession *session)
{
    for (;;) {
        const char *line = session->input->str + session->consumed;
        const char *end = memchr(line, '\n', session->input->len - session->consumed);
        if (!end)
            return NULL;
        session->consumed += (size_t)(end - line) + 1;
        MiRecord *record = mi_parse(line, (size_t)(end - line));
        if (record->kind == MI_RESULT && record->token == session->token)
            return record;
        /* An internal error is followed by a backtrace and a request to report it, which are not
         * worth quoting. */
        const bool is_dying =
            session->last_message && strstr(session->last_message, "internal-error");
        const bool has_message =
            record->kind == MI_LOG || record->kind == MI_TEXT ||
            (record->kind == MI_CONSOLE && strstr(record->text, "internal-error"));
        if (has_message && !is_dying && *g_strstrip(record->text)) {
            g_free(session->last_message);
            session->last_message = g_strdelimit(g_strdup(record->text), "\n", ' ');
        }
        if (record->kind == MI_EXEC || record->kind == MI_NOTIFY || record->kind == MI_CONSOLE ||
            record->kind == MI_LOG)
            g_queue_push_tail(&session->pending, record);
        else
            mi_record_free(record);
    }
}

MiRecord *mi_session_command(MiSession *session, const char *command, GError **error)
{
    g_autofree char *line = g_strdup_printf("%" PRIu64 "%s\n", ++session->token, command);
    /* If GDB is gone, the read below reports that, with GDB's last message. */
    TEMP_FAILURE_RETRY(send(session->socket, line, strlen(line), MSG_NOSIGNAL));

    /* No wait counts for longer than its timeout, so that time spent suspended is not held against
     * GDB. */
    const int64_t usual = session->answered ? ANSWER_SECONDS : FIRST_ANSWER_SECONDS;
    int64_t patience = G_USEC_PER_SEC * (session->patience ? session->patience : usual);
    MiRecord *result = NULL;
    for (int64_t before = g_get_monotonic_time(); !(result = queue_records(session));) {
        GError *lost = NULL;
        if (!read_more(session, POLL_MS, -1, &lost) && lost) {
            g_propagate_error(error, lost);
            return NULL;
        }
        const int64_t now = g_get_monotonic_time();
        patience -= MIN(now - before, POLL_MS * 1000);
        before = now;
        if (patience <= 0) {
            fail(session, "does not answer", error);
            return NULL;
        }
    }
    session->answered = true;
    g_clear_pointer(&session->last_message, g_free);
    if (!mi_record_is(result, MI_RESULT, "error"))
        return result;
    const char *message = mi_text(&result->results, "msg");
    g_set_error_literal(error, MI_ERROR, MI_ERROR_COMMAND, message ? message : "no reason given");
    mi_record_free(result);
    return NULL;
}

MiRecord *mi_session_next(MiSession *session, int timeout_ms, int wake_fd, GError **error)
{
    for (;;) {
        /* A second result for one command is how GDB reports that a resumed thread failed. */
        g_autoptr(MiRecord) late =
            g_queue_is_empty(&session->pending) ? queue_records(session) : NULL;
        if (late && mi_record_is(late, MI_RESULT, "error")) {
            const char *message = mi_text(&late->results, "msg");
            g_set_error_literal(error, MI_ERROR, MI_ERROR_COMMAND, message ? message : "");
            return NULL;
        }
        if (!g_queue_is_empty(&session->pending))
            return g_queue_pop_head(&session->pending);
        if (!late && !read_more(session, timeout_ms, wake_fd, error))
            return NULL;
    }
}
