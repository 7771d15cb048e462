/* The table of hooks: the addresses in the program at which something of interest begins. */
#pragma once

#include "driver/program/choice/allocators.h"
#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"

typedef struct {
    uint64_t address;
    /* For engines to catch. */
    bool enters;  /* a region */
    bool is_call; /* entering here counts as a call */
    const Allocator *allocator;
    const SyscallWrapper *wrapper; /* of a system call that the trace may have to see */
    /* For the trace, which has a breakpoint there. */
    bool is_loader;
    bool is_program_entry;
    bool is_resolver;
    bool spawns;                    /* vfork and its like */
    bool reads_clock, reads_random; /* until the first time */
    bool checks_leaks;              /* LeakSanitizer goes on to trace the program itself. */
    bool exits;                     /* the C library's exit, in a program with that sanitizer */
    bool starts_thread;             /* new threads begin here, in a run of the whole program */
    /* Only of interest in a thread that is followed. */
    bool switches; /* to another stack */
    bool yields;   /* A goroutine gives way to Go's scheduler. */
    bool preempts; /* Go's handler has made a goroutine call this, which is not counted. */
    bool binds;    /* A PLT entry leads here until the dynamic linker has bound its symbol. */
} Hook;

/* Whether every thread that comes there has to stop for the trace. */
static inline bool hook_needs_stop(const Hook *hook)
{
    return hook->is_loader || hook->is_program_entry || hook->is_resolver || hook->spawns ||
           hook->reads_clock || hook->reads_random || hook->checks_leaks || hook->exits ||
           hook->switches || hook->yields || hook->preempts;
}

const Hook *hooks_find(const Trace *trace, uint64_t address);
Hook *hooks_at(Trace *trace, uint64_t address); /* made if there is none */
/* That of the function with this symbol, or NULL if the module has no such function. */
Hook *hooks_at_symbol(Trace *trace, const Module *module, const char *symbol);
/* Sets or clears one of the flags for which the trace keeps a breakpoint. */
void hooks_watch(Trace *trace, const Hook *hook, bool *flag, bool on);
/* To be called before a thread makes a system call that may create another, which starts at `pc`.
 */
void hooks_expect_thread(Trace *trace, uint64_t pc);

/* Other modules may have functions that share a name with the C library's, and do something else.
 */
bool module_is_c_library(const Module *module);
