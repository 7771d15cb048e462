/* The columns of a Callgrind file, under Callgrind's own names where it has them. */
#pragma once

#include "reports/profile/profile.h"

enum { EVENT_COLUMNS = 17 };

/* A value for every event, recorded or not. */
typedef struct {
    uint64_t of[EVENT_COLUMNS];
} EventCounts;

typedef struct {
    bool cache, branch;
} EventChoice;

EventCounts events_count(const Cost *cost, const Counters *misses);
void events_add(EventCounts *sum, const EventCounts *part);
/* Stops at zero. */
void events_subtract(EventCounts *sum, const EventCounts *part);
bool events_are_zero(const EventCounts *counts);

/* Appends the header lines that name the events; and the rest of a line, with a space in front. */
void events_append_names(GString *out, EventChoice choice);
void events_append_counts(GString *out, EventChoice choice, const EventCounts *counts);
