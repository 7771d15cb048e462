/* What a translation is made from, how it is laid out, and the program's state inside one. */
#pragma once

#include "driver/engine/fast/translation/emit.h"
#include "driver/program/code.h"
#include "driver/program/image/rseq_section.h"

enum { TRANSLATION_MAX_BYTES = 32768, TRANSLATION_MAX_EXITS = 3 };

typedef enum {
    LOG_NOTHING,
    LOG_RECORD,
    LOG_COUNTER, /* The basic block has two counters: for its branch not taken, and taken. */
} Logging;

typedef enum {
    PROLOGUE_NONE,
    PROLOGUE_HOOK,
    PROLOGUE_SYSTEM_CALL,
    PROLOGUE_SECTION,
    PROLOGUE_TRAP, /* The tracer has work to do at this address. */
} Prologue;

/* Everything that decides the bytes of a translation. The same spec always gives the same bytes. */
typedef struct {
    uint64_t address;
    const BasicBlock *block; /* This is NULL if the first instruction has to be stepped. */
    uint64_t start;          /* The address of the translation. */
    uint32_t counter;
    uint8_t mode, logging, prologue;
    bool addresses;  /* Records include the addresses of memory operands. */
    bool is_stamped; /* Records are stamped, to order them among threads. */
    bool is_guarded; /* The original code may change, so the translation checks it each time. */
    /* Bit 0 says that nothing reads the flags if the branch is not taken, and bit 1 if it is. */
    uint8_t dead_flags;
    /* Bit n says that instruction n has a breakpoint, so the guard skips its first byte. */
    uint64_t breakpoints;
    RseqSection section; /* The sequence that the basic block arms or lies in, or all 0. */
} TranslationSpec;

typedef struct {
    uint64_t target;
    Jump jump;
    uint64_t stub; /* The jump leads here while its target has no translation. */
} TranslationExit;

typedef struct {
    uint64_t pad, entry, body, end;
    TranslationExit exits[TRANSLATION_MAX_EXITS];
    uint32_t exit_count;
} TranslationLayout;

/* How to recover the program's state just before one instruction of a translation. */
typedef struct {
    uint64_t pc;
    bool pc_in_rax;
    uint16_t spilled; /* The program's values of these registers are in the context. */
    int32_t sp_shift; /* This has still to be added to rsp. */
    uint8_t done;     /* So many instructions have run, and are not logged yet. */
    bool taken;
    bool may_leave; /* The point follows a jump or return that can end a scope. */
    enum {
        POINT_PLAIN,
        POINT_CAPTURE,     /* The next instruction's memory operand is being captured. */
        POINT_MIDWAY,      /* A repeated instruction or a gather may be partly done. */
        POINT_SYSTEM_CALL, /* The point follows a system call, which may have been interrupted. */
        POINT_STALE,       /* The guard has found that the original code has changed. */
    } kind;
} RecoveryPoint;
