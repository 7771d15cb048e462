/* Writes the instrumented copy of a block, and tells where a thread in one stands.
 *
 * A copy leaves the flags, the stack and the vector registers alone, and pushes the original return
 * addresses. The registers that it borrows wait in the thread's context. */
#pragma once

#include "driver/engine/fast/translation/emit.h"
#include "driver/program/code.h"
#include "driver/program/image/idioms.h"

enum { TRANSLATION_MAX_BYTES = 32768, TRANSLATION_MAX_EXITS = 3 };

typedef enum {
    LOG_NOTHING,
    LOG_RECORD,
    LOG_COUNTER, /* two: for when its branch is not taken, and for when it is */
} Logging;

typedef enum {
    PROLOGUE_NONE,
    PROLOGUE_HOOK,
    PROLOGUE_SYSTEM_CALL,
    PROLOGUE_SECTION,
    PROLOGUE_TRAP, /* stepcount has business there */
} Prologue;

/* All that decides the bytes of a copy. */
typedef struct {
    uint64_t address;
    const BasicBlock *block; /* NULL if its first instruction has to be stepped */
    uint64_t start;          /* of the copy */
    uint32_t counter;
    uint8_t mode, logging, prologue;
    bool addresses;     /* a record has them */
    bool is_stamped;    /* for the order among threads */
    bool is_guarded;    /* the original may change, so the copy checks it */
    uint8_t dead_flags; /* bit n: nothing reads the flags after the way out that `taken` is n for */
    uint64_t breakpoints; /* bit n: the guard passes over the first byte of instruction n */
    RseqSection section;  /* that the block arms or lies in; else all 0 */
} TranslationSpec;

typedef struct {
    uint64_t target;
    Jump jump;
    uint64_t stub; /* where it leads while the target has no translation */
} TranslationExit;

typedef struct {
    uint64_t pad, entry, body, end;
    TranslationExit exits[TRANSLATION_MAX_EXITS];
    uint32_t exit_count;
} TranslationLayout;

/* The program's state just before one instruction of a copy. */
typedef struct {
    uint64_t pc;
    bool pc_in_rax;
    uint16_t spilled; /* these registers are in the context */
    int32_t sp_shift; /* still to be added */
    uint8_t done;     /* instructions that have run and are not logged */
    bool taken;
    bool may_leave; /* it follows a transfer that can end a scope */
    enum {
        POINT_PLAIN,
        POINT_MIDWAY,      /* at an instruction that may have done some of its elements */
        POINT_SYSTEM_CALL, /* after one, which may have been interrupted */
        POINT_STALE,       /* the guard has found the original changed */
    } kind;
} RecoveryPoint;

/* How many instructions from the start of a block one copy can hold; 0 if the first is declined. */
uint32_t translate_length(const BasicBlock *block, bool records, bool addresses);
bool translate_declines(const Site *site);

/* `bytes` has room for TRANSLATION_MAX_BYTES. */
TranslationLayout translate(const TranslationSpec *spec, uint8_t *bytes);
/* False if no instruction of the copy starts at `address`. */
bool translate_find_point(const TranslationSpec *spec, uint64_t address, RecoveryPoint *point);
