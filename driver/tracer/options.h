/* What a trace is asked to do, and what it gives back. */
#pragma once

#include "driver/gdb/launch.h"
#include "driver/program/choice/choice.h"

typedef struct Trace Trace;
typedef struct Engine Engine;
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
    GPtrArray *choices; /* Choice; if none is ROLE_CHOSEN, the whole program is counted */
    bool heap;
    bool counts_binding; /* Count the dynamic linker's lookup at a symbol's first call. */
    bool kill_at_limit;
    int interrupt_fd;            /* does not block; an Interrupt read from it ends the run */
    void (*tick)(void *context); /* called several times a second */
    void *tick_context;
    /* If set, is given each child of the program, stopped, and has to have it traced. */
    void (*follow)(void *context, const Child *child);
    void *follow_context;
} TraceOptions;

/* What a program can read that differs from run to run. */
typedef enum { VARIATION_CLOCK, VARIATION_RANDOM, VARIATION_DEVICE, VARIATION_COUNT } Variation;

typedef struct {
    const char *engine;
    int exit_status;  /* the program's, or 128+N */
    int interrupt;    /* the signal that ended the run, or 0 */
    char *incomplete; /* why the counts are cut short, or NULL; limits are the sink's to explain */
    bool ended_in_call;           /* it was a thread's end that reached the limit on calls */
    bool has_children;            /* that were not followed */
    bool varies[VARIATION_COUNT]; /* It was read before the counting ended. */
    GPtrArray *notes;             /* char * */
    GPtrArray *modules; /* Module: all that were ever loaded, the last executable's first */
} TraceResult;
