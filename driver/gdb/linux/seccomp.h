/* Tells whether the program's seccomp filters allow a system call that stepcount would have it
 * make. A forbidden call might kill the program. */
#pragma once

#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>

/* `filter` is an array of struct sock_filter. What cannot be worked out counts as forbidden. */
bool seccomp_allows(const GArray *filter, const struct seccomp_data *call);
