/* Tells why stepcount cannot attach to a process. The kernel itself says only EPERM. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Looks at the process without disturbing it. */
bool attachable_check(GPid pid, GError **error);
/* Sets `error` for a process that the kernel has refused with the errno `code`. */
void attachable_explain_refusal(GPid pid, int code, GError **error);
