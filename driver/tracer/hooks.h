/* The table of hooks: the addresses in the program at which something of interest begins. */
#pragma once

#include "driver/program/choice/allocator_signature.h"
#include "driver/tracer/options.h"
#include "driver/tracer/syscall_filter.h"

struct Hook {
    uint64_t address;

    /* ---- What the engine catches threads for ---- */
    bool enters;  /* A region begins here. */
    bool is_call; /* Entering the region here counts as a call. */
    const Allocator *allocator;
    /* This function makes a system call that the tracer may have to see. */
    const SyscallWrapper *wrapper;

    /* ---- What the tracer keeps a breakpoint of its own for ---- */
    bool is_loader; /* The dynamic linker calls this when it changes the list of libraries. */
    bool is_program_entry;
    bool is_resolver;
    bool spawns;                    /* This is vfork, or a function like it. */
    bool reads_clock, reads_random; /* These are cleared after the first such read. */
    bool checks_leaks;  /* LeakSanitizer's check begins, which traces the program itself. */
    bool exits;         /* This is the C library's exit, in a program with LeakSanitizer. */
    bool starts_thread; /* New threads begin here, when the whole program is counted. */
    bool opens_window, closes_window;
    bool creates_thread, joins_thread; /* This is pthread_create(), or pthread_join(). */

    /* ---- What only matters in a thread that is followed ---- */
    bool switches; /* This function switches to another stack. */
    bool yields;   /* A goroutine gives way to Go's scheduler. */
    /* Go's signal handler makes a goroutine call this function, which is not counted. */
    bool preempts;
    bool binds; /* A PLT entry leads here until the dynamic linker has bound its symbol. */
};

/* Returns whether a followed thread that reaches the hook has to stop for the tracer. */
static inline bool hook_needs_stop(const Hook *hook)
{
    return hook->is_loader || hook->is_program_entry || hook->is_resolver || hook->spawns ||
           hook->reads_clock || hook->reads_random || hook->checks_leaks || hook->exits ||
           hook->creates_thread || hook->joins_thread || hook->switches || hook->yields ||
           hook->preempts || hook->opens_window || hook->closes_window;
}

const Hook *hooks_find(const Trace *trace, uint64_t address);
/* Returns the hook at `address`, which is made if there is none. */
Hook *hooks_at(Trace *trace, uint64_t address);
/* Does the same for the function with this symbol. Returns NULL if the module has no such
 * function. */
Hook *hooks_at_symbol(Trace *trace, const Module *module, const char *symbol);
/* Sets or clears one of the flags for which the tracer keeps a breakpoint. */
void hooks_watch(Trace *trace, const Hook *hook, bool *flag, bool on);
/* Call this before a thread makes a system call that may create another, which would start at
 * `pc`. */
void hooks_expect_thread(Trace *trace, uint64_t pc);

/* Returns whether the module is the C library, or has it linked in. Other modules may have
 * functions of the same names that do something else. */
bool module_is_c_library(const Module *module);
