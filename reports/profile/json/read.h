/* Loads a profile from its JSON. */
#pragma once

#include "reports/profile/profile.h"

/* Loading holds the whole text and its rows in memory, so there is a limit on the text. */
enum { PROFILE_MAX_MEBIBYTES = 1024, PROFILE_MAX_BYTES = PROFILE_MAX_MEBIBYTES << 20 };

/* Fails, with the remedy, if a profile of so many bytes is too large to load. */
bool profile_check_size(uint64_t bytes, const char *name, GError **error);

/* Loads a profile from a file, or from standard input if the path is "-". Either may be compressed
 * with gzip. It fails, naming the file and the cause, if that is unreadable, cut short, not a
 * profile, from a newer version, too large or inconsistent. Every index in a loaded profile is in
 * range. */
Profile *profile_load(const char *path, GError **error);
