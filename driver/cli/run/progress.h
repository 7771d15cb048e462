/* One line on the terminal that says how a long run is going. */
#pragma once

#include "driver/record/recorder.h"

typedef struct {
    int64_t started;
    bool shown;
    GPid group; /* The progress is only shown while this process group has the terminal. */
} Progress;

void progress_tick(Progress *progress, RecorderProgress now);
void progress_erase(Progress *progress);
