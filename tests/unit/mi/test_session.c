/* These tests run the GDB on the PATH. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "mi/session.h"

static const char *const no_arguments[] = {NULL};

static void commands_get_their_own_answers(void **state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MiSession) session = mi_session_start("gdb", no_arguments, SIGKILL, NULL);
    g_autoptr(MiRecord) sum = mi_session_command(session, "-data-evaluate-expression 6*7", NULL);
    assert_string_equal(mi_text(&sum->results, "value"), "42");
    assert_null(mi_session_command(session, "-no-such-command", &error));
    assert_true(g_error_matches(error, MI_ERROR, MI_ERROR_COMMAND));

    /* GDB announces its first inferior before it answers anything. */
    g_autoptr(MiRecord) kept = mi_session_next(session, 0, -1, NULL);
    assert_true(mi_record_is(kept, MI_NOTIFY, "thread-group-added"));
}

static void quoted_text_reaches_gdb_unchanged(void **state)
{
    static const char text[] = "a \"b\" \\ `c` $d\n-gdb-exit\t\xc3\xa9";
    g_autoptr(MiSession) session = mi_session_start("gdb", no_arguments, SIGKILL, NULL);
    g_autofree char *quoted = mi_quote(text);
    g_autofree char *command = g_strconcat("-inferior-tty-set ", quoted, NULL);
    mi_record_free(mi_session_command(session, command, NULL));
    g_autoptr(MiRecord) shown = mi_session_command(session, "-inferior-tty-show", NULL);
    assert_string_equal(mi_text(&shown->results, "inferior_tty_terminal"), text);
}

static void a_dead_gdb_is_an_error(void **state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MiSession) session = mi_session_start("gdb", no_arguments, SIGKILL, NULL);
    mi_record_free(mi_session_command(session, "-gdb-version", NULL));
    kill(mi_session_pid(session), SIGKILL);
    assert_null(mi_session_command(session, "-gdb-version", &error));
    assert_true(g_error_matches(error, MI_ERROR, MI_ERROR_LOST));
}

static void other_programs_are_not_gdb(void **state)
{
    g_autoptr(GError) missing = NULL;
    assert_null(mi_session_start("/no/such/gdb", no_arguments, SIGKILL, &missing));
    assert_string_equal(missing->message, "cannot run GDB as '/no/such/gdb': not found");

    g_autoptr(GError) error = NULL;
    g_autoptr(MiSession) session = mi_session_start("echo", no_arguments, SIGKILL, NULL);
    assert_null(mi_session_command(session, "-gdb-version", &error));
    assert_true(g_error_matches(error, MI_ERROR, MI_ERROR_START));
    assert_non_null(strstr(error->message, "it said: -nx -q"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_get_their_own_answers),
        cmocka_unit_test(quoted_text_reaches_gdb_unchanged),
        cmocka_unit_test(a_dead_gdb_is_an_error),
        cmocka_unit_test(other_programs_are_not_gdb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
