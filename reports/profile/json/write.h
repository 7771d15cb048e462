/* Writes a profile as JSON. */
#pragma once

#include "reports/profile/profile.h"

/* Takes the next piece of the text, which is never empty. It returns false to stop the writing. */
typedef bool JsonSink(const char *data, size_t size, void *context);

/* Passes the profile to `sink` in small pieces. Returns false if the sink stopped it. */
bool profile_write_json(const Profile *profile, JsonSink *sink, void *context);
/* Appends the profile to `out`. */
void profile_to_json(const Profile *profile, GString *out);
/* Appends the profile without its closing brace, so that further keys can follow. The loops'
 * recurrences take `latencies`, which may be NULL, as recurrence_find() does. */
void profile_to_open_json(const Profile *profile, const uint32_t *latencies, GString *out);
