/* The recorder is the event sink that builds a profile. It decides which runs count, and passes the
 * events on to the analyses. */
#pragma once

#include "driver/program/event.h"
#include "driver/record/options.h"

typedef struct {
    uint64_t regions, instructions, allocations, skipped_calls;
} RecorderProgress;

typedef struct Recorder Recorder;

/* Returns the operands that the recorder's Code has to capture. */
CaptureLevel recorder_capture_level(const RecorderOptions *options);

Recorder *recorder_new(const RecorderOptions *options, Code *code);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

EventSink recorder_sink(Recorder *recorder);
RecorderProgress recorder_progress(const Recorder *recorder);

/* Returns whether any instruction of `code`, which is a Function or an InlinedCopy, has run in a
 * region, counted or not. */
bool recorder_saw(const Recorder *recorder, const void *code);

/* Ends the recording and hands over the profile, marked incomplete if a limit was reached. The
 * caller fills in the description of the run, such as its command and engine. */
Profile *recorder_finish(Recorder *recorder);
/* After recorder_finish(), returns the first thing that the run showed to be wrong with the
 * options, or NULL. */
const char *recorder_fault(const Recorder *recorder);
