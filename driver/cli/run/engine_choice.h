/* Picks the engine, and the platform that goes with it, for what the user has asked for. */
#pragma once

#include "driver/tracer/options.h"

typedef enum { ENGINE_AUTO, ENGINE_FAST, ENGINE_STEP, ENGINE_COUNT } EngineChoice;

const char *engine_choice_name(EngineChoice choice);
/* Returns whether there is a fast engine for a program that is emulated or remote. */
bool engine_can_interpret(const Launch *launch, const char *arch);
void engine_choose(EngineChoice choice, const char *arch, TraceOptions *options);
