#include "driver/gdb/signals.h"

#include <inttypes.h>
#include <string.h>

#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

static int signal_field(Target *target, uint32_t thread, const char *name)
{
    g_autoptr(MiRecord) result = target_query(
        target, thread, "-data-evaluate-expression --thread %u $_siginfo.%s", thread, name);
    const char *text = result ? mi_text(&result->results, "value") : NULL;
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

int target_signal_code(Target *target, uint32_t thread)
{
    return signal_field(target, thread, "si_code");
}

GPid target_signal_sender(Target *target, uint32_t thread)
{
    return signal_field(target, thread, "_sifields._kill.si_pid");
}

void target_save_signal(Target *target, uint32_t thread)
{
    target_command(target, thread, "-data-evaluate-expression --thread %u $signal%u=$_siginfo,0",
                   thread, thread);
}

void target_restore_signal(Target *target, uint32_t thread)
{
    target_command(target, thread, "-data-evaluate-expression --thread %u $_siginfo=$signal%u,0",
                   thread, thread);
}

void target_move_signal(Target *target, uint32_t thread, uint64_t from, uint64_t to)
{
    static const char field[] = "$_siginfo._sifields._sigfault.si_addr";
    target_command(target, thread,
                   "-data-evaluate-expression --thread %u %s==%#" PRIx64 "&&(%s=%#" PRIx64 ")",
                   thread, field, from, field, to);
}

void target_drop_signal(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (subject)
        subject->signal = 0;
    if (subject && subject->takes_trap)
        subject->takes_trap = false;
    else
        target_command(target, thread, "-interpreter-exec --thread %u console \"queue-signal 0\"",
                       thread);
}

void target_raise_trap(Target *target, uint32_t thread)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject)
        return;
    subject->takes_trap = true;
    const Stop stop = {.kind = STOP_SIGNAL, .thread = thread, .signal = SIGTRAP};
    g_array_prepend_val(target->stops, stop);
}

/* Returns GDB's name for a signal, without the SIG. */
static char *name_signal(int number)
{
    if (number == SIGIO)
        return g_strdup("IO");
    return sigabbrev_np(number) ? g_strdup(sigabbrev_np(number)) : g_strdup_printf("%d", number);
}

int target_signal_named(const char *name)
{
    for (int number = 1; name && g_str_has_prefix(name, "SIG") && number < NSIG; number++) {
        g_autofree char *candidate = name_signal(number);
        if (strcmp(name + 3, candidate) == 0)
            return number;
    }
    return SIGSTKFLT; /* This is the only signal that GDB has no name for. */
}

void target_stop_on_signal(Target *target, int signal_number, bool stop)
{
    g_autofree char *name = name_signal(signal_number);
    if (signal_number != SIGSTKFLT)
        target_command(target, 0, "-interpreter-exec console \"handle SIG%s %s\"", name,
                       stop ? "stop" : "nostop noprint");
}

void target_hold_signal(Target *target, uint32_t thread, int signal_number, bool hold)
{
    g_autofree char *name = name_signal(signal_number);
    target_command(target, 0, "-interpreter-exec console \"handle SIG%s %s\"", name,
                   hold ? "nostop noprint nopass" : "stop pass");
    if (!hold)
        target_command(target, thread,
                       "-interpreter-exec --thread %u console \"queue-signal SIG%s\"", thread,
                       name);
}
