/* Callgrind calls the columns of its files events. They have Callgrind's own names here, where it
 * has the same event. */
#pragma once

#include "reports/profile/profile.h"

enum { EVENT_COLUMNS = 17 };

/* This has a value for every event, whether or not it was recorded. */
typedef struct {
    uint64_t of[EVENT_COLUMNS];
} EventCounts;

typedef struct {
    bool cache, branch;
} EventChoice;

EventCounts events_count(const Cost *cost, const Counters *misses);
void events_add(EventCounts *sum, const EventCounts *part);
/* A difference that would be negative becomes zero. */
void events_subtract(EventCounts *sum, const EventCounts *part);
bool events_are_zero(const EventCounts *counts);

/* Appends the header lines that name the chosen events. */
void events_append_names(GString *out, EventChoice choice);
/* Appends the chosen counts, each after a space, and ends the line. */
void events_append_counts(GString *out, EventChoice choice, const EventCounts *counts);
