#include "driver/cli/run/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "reports/util/display.h"

enum { QUIET_US = 2 * G_USEC_PER_SEC };

void progress_tick(Progress *progress, RecorderProgress now)
{
    const int64_t elapsed = g_get_monotonic_time() - progress->started;
    struct winsize size = {0};
    if (elapsed < QUIET_US || tcgetpgrp(STDERR_FILENO) != progress->group ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *instructions = display_quantity(now.instructions, "instruction");
    g_autofree char *allocations = display_quantity(now.allocations, "allocation");
    g_string_printf(line, "stepcount: %" PRId64 " s, %s, %s; Ctrl-C stops",
                    elapsed / G_USEC_PER_SEC, instructions, allocations);
    if (size.ws_col > 0)
        g_string_truncate(line, size.ws_col - 1U);
    /* The cursor goes back to the start, so that the program's own output covers the line. */
    fprintf(stderr, "\r%s\033[K\r", line->str);
    progress->shown = true;
}

void progress_erase(Progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
