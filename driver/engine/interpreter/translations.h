/* Keeps the Ops of each basic block that has run. */
#pragma once

#include "driver/cpu/op.h"
#include "driver/program/code.h"
#include "driver/qemu/emulator.h"
#include "driver/tracer/options.h"

typedef struct Translation {
    uint64_t location;
    /* The code was last seen to be unchanged at this code_epoch. It is 0 if the code can change at
     * any time. */
    uint64_t epoch;
    struct Translation *successors[2]; /* Where it last went without jumping, and with. */
    int64_t reach; /* The lowest offset from the stack pointer at its start that it may use. */
    /* The tracer may have something to do when a thread comes here. */
    bool is_watched;
    bool is_listed; /* It has `counts` that have not been reported. */
    struct {
        const BasicBlock *block;
        uint32_t outcome; /* See Run. */
        uint16_t word_count, sp_index;
        bool has_sp;
    } exits[EXIT_COUNT];
    uint64_t counts[EXIT_COUNT];
    uint64_t checked_at; /* The code_epoch at which the code was last seen to be executable. */
    Op ops[];
} Translation;

typedef struct Translations Translations;

/* Returns whether the code at the address, where the current thread stands, may run. */
typedef bool MayExecute(Emulator *emulator, uint64_t address, bool is_fixed);

Translations *translations_new(Trace *trace, Emulator *emulator, MayExecute *may_execute);
void translations_free(Translations *translations);
/* Frees all Translations. */
void translations_clear(Translations *translations);

/* Returns the Translation of the code that is at the location now, or NULL if that cannot run. */
Translation *translations_find(Translations *translations, uint64_t location);
void translations_watch(Translations *translations, uint64_t address);
/* Returns whether a Translation at the address has to be watched. */
bool translations_need_watch(const Translations *translations, uint64_t address);
