/* The fast engine goes first, so that a mistake in the command shows before the long wait. If the
 * profiles differ, each engine runs again, and an engine is blamed only if both repeat their own
 * results. */
#include "driver/cli/run/verify.h"

#include <string.h>

#include "driver/cli/run/stdio_replay.h"
#include "driver/tracer/options.h"
#include "reports/diff/first_difference.h"
#include "reports/util/display.h"

typedef struct {
    RecordOptions options;
    Replay *replay;
    int interrupt;
} Verifier;

typedef struct {
    Recording recording;
    /* The reason why nothing was counted, or NULL. It is held back, since the other engine may
     * disagree. */
    GError *emptiness;
    char *digest; /* The checksum of the program's output. */
} Attempt;

static void clear_attempt(Attempt *attempt)
{
    profile_free(attempt->recording.profile);
    g_clear_error(&attempt->emptiness);
    g_free(attempt->digest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, clear_attempt)

static void take_back_output(void *replay)
{
    replay_restore(replay);
}

/* Returns false if the run failed or was interrupted. */
static bool run_once(Verifier *verifier, EngineChoice engine, Attempt *attempt, GError **error)
{
    GError *failure = NULL;
    verifier->options.engine = engine;
    if (replay_begin(verifier->replay, &failure))
        record_run(&verifier->options, &attempt->recording, &failure);
    replay_restore(verifier->replay);
    attempt->digest = replay_digest(verifier->replay);
    verifier->interrupt = attempt->recording.interrupt;
    if (verifier->interrupt) {
        g_clear_error(&failure);
        g_set_error(&failure, CLI_ERROR, 0, "not verified: interrupted by SIG%s",
                    sigabbrev_np(verifier->interrupt));
    } else if (attempt->recording.is_empty) {
        attempt->emptiness = g_steal_pointer(&failure);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static char *compare(const Attempt *first, const char *first_label, const Attempt *second,
                     const char *second_label)
{
    g_autoptr(Profile) nothing = profile_new();
    const Profile *a = first->recording.profile, *b = second->recording.profile;
    return compare_profiles(a ? a : nothing, first_label, b ? b : nothing, second_label);
}

/* Runs again, and sets `variation` to how that run differs from `earlier`, or to NULL. */
static bool repeat(Verifier *verifier, EngineChoice engine, const Attempt *earlier,
                   char **variation, GError **error)
{
    g_auto(Attempt) later = {0};
    if (!run_once(verifier, engine, &later, error))
        return false;
    *variation = compare(earlier, "in one run", &later, "in the next");
    return true;
}

/* Finds out why the profiles differ, and always sets `error` to say so. */
static void find_cause(Verifier *verifier, const Attempt *fast, const Attempt *stepped,
                       GError **error)
{
    g_autofree char *variation = NULL;
    cli_say("running again, to see whether the program varies by itself");
    if (!repeat(verifier, ENGINE_STEP, stepped, &variation, error))
        return;
    if (variation) {
        cli_say("two stepped runs differ: %s", variation);
        g_set_error(error, CLI_ERROR, 0,
                    "not verified: the program varies by itself; fix its seeds, clocks and "
                    "threads, or choose a function that does not depend on them");
        return;
    }
    if (!repeat(verifier, ENGINE_FAST, fast, &variation, error))
        return;
    if (variation) {
        cli_say("two stepped runs agree, but two fast runs differ: %s", variation);
        g_set_error(error, CLI_ERROR, 0,
                    "not verified: the program may vary by itself, with timing or with what its "
                    "first run left behind; if it cannot, the fast engine is at fault");
        return;
    }
    g_set_error(error, CLI_ERROR, 0,
                "the engines disagree, and each repeats its own result; use --engine step, and "
                "report this as a bug unless the program examines its own code, mappings or speed");
}

/* --trace brings data objects into the profile, so the later runs need a trace too, and discard
 * it. */
static void ignore_row(void *context, const TraceRow *row)
{
}

static bool check(Verifier *verifier, Attempt *fast, GError **error)
{
    g_auto(Attempt) stepped = {0};
    verifier->options.recorder.on_allocation = NULL;
    if (verifier->options.recorder.on_trace)
        verifier->options.recorder.on_trace = ignore_row;
    if (!run_once(verifier, ENGINE_STEP, &stepped, error))
        return false;
    g_autofree char *difference = compare(&stepped, "when stepped", fast, "with the fast engine");
    const Profile *reference = stepped.recording.profile, *checked = fast->recording.profile;
    if (difference && reference && checked && checked->complete && !reference->complete) {
        g_set_error(error, CLI_ERROR, 0, "not verified: stepping cannot follow this run: %s",
                    reference->incomplete_reason);
        g_clear_pointer(&fast->recording.profile, profile_free);
        return false;
    }
    if (difference) {
        cli_say("the profiles differ: %s", difference);
        find_cause(verifier, fast, &stepped, error);
        g_clear_pointer(&fast->recording.profile, profile_free);
        return false;
    }
    if (!fast->recording.profile) {
        g_propagate_error(error, g_steal_pointer(&fast->emptiness));
        return false;
    }
    g_autofree char *instructions =
        display_quantity(fast->recording.profile->totals.instructions, "instruction");
    cli_say("verified: both engines give the same profile of %s", instructions);
    /* Different output is no failure, since programs print times and process ids. */
    if (strcmp(fast->digest, stepped.digest) != 0)
        cli_say("the program printed something else when stepped; the fast run's output is shown");
    return true;
}

bool verify_run(const RecordOptions *options, Recording *recording, GError **error)
{
    *recording = (Recording){0};
    g_autoptr(Replay) replay = replay_new(error);
    if (!replay)
        return false;
    Verifier verifier = {*options, replay};
    verifier.options.on_start = take_back_output;
    verifier.options.on_start_context = replay;

    g_auto(Attempt) fast = {0};
    const bool ran = run_once(&verifier, ENGINE_FAST, &fast, error);
    const bool shown = replay_show(replay, ran ? error : NULL);
    const bool verified = ran && shown && check(&verifier, &fast, error);
    *recording = fast.recording;
    recording->interrupt = verifier.interrupt;
    fast.recording.profile = NULL;
    return verified;
}
