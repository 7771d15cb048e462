/* What a trace is asked to do, and what it gives back. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/program/choice/choice.h"

typedef struct Trace Trace;
typedef struct Engine Engine;
typedef struct Hook Hook;
typedef struct Platform Platform;

typedef struct {
    int signal;
    int from_terminal;
} Interrupt;

typedef struct {
    const char *gdb;
    Launch launch;
    const Platform *platform;
    Engine *(*new_engine)(Trace *trace);
    GPtrArray *choices; /* The Choices. If none has ROLE_CHOSEN, the whole program is counted. */
    bool heap;
    bool counts_binding; /* Count the dynamic linker's lookup at a symbol's first call. */
    bool kill_at_limit;
    /* An Interrupt that is read from this non-blocking descriptor ends the run. */
    int interrupt_fd;
    void (*tick)(void *context); /* This is called several times a second. */
    void *tick_context;
    /* If this is set, it is given each child of the program, stopped, and has to have it traced. */
    void (*follow)(void *context, const Child *child);
    void *follow_context;
} TraceOptions;

/* What a program can read that differs from run to run. */
typedef enum { VARIATION_CLOCK, VARIATION_RANDOM, VARIATION_DEVICE, VARIATION_COUNT } Variation;

typedef struct {
    const char *engine;
    int exit_status;  /* The program's exit status, or 128+N after signal N. */
    int interrupt;    /* The signal that interrupted the run, or 0. */
    char *incomplete; /* Why the counts are cut short, or NULL. The sink explains its own limits. */
    bool ended_in_call; /* The limit on calls was reached by a thread's end, and not by a return. */
    bool has_children;  /* The program had children that were not followed. */
    bool varies[VARIATION_COUNT]; /* The program read this before the counting ended. */
    GPtrArray *notes;             /* Sentences for the user. */
    GPtrArray *modules; /* Every Module that was ever loaded, starting with the last executable. */
} TraceResult;
