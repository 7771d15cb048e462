/* The program's code as events refer to it: modules, decoded instructions and basic blocks.
 *
 * All of these stay valid, and unchanged, until the Code is freed, even after the program has
 * unloaded or rewritten what they describe. */
#pragma once

#include "driver/decode/decoder.h"
#include "driver/program/capture_plan.h"
#include "driver/program/inlining/marked_copy.h"

enum {
    BLOCK_MAX_LENGTH = 64,
    EXCLUSIVE_MAX_LENGTH = 16, /* This counts from an exclusive load to its store. */
    BLOCK_MAX_VALUES = BLOCK_MAX_LENGTH * INSTRUCTION_MAX_OPERANDS + 1,
    BLOCK_MAX_WORDS = BLOCK_MAX_VALUES + BLOCK_MAX_LENGTH * CAPTURE_MAX_WORDS,
    /* A gather has the most values, and no captured operands. */
    IRREGULAR_MAX_WORDS = 1 + INSTRUCTION_MAX_OPERANDS + CAPTURE_MAX_WORDS,
};

G_STATIC_ASSERT((int)IRREGULAR_MAX_WORDS >= INSTRUCTION_MAX_VALUES);

typedef struct Module {
    Binary *binary; /* This is NULL for the one module that stands for all code from no file. */
    uint64_t bias;  /* An address in the program is the address in the file plus this. */
    uint64_t start, end;
    bool is_executable;
    bool is_system; /* The distribution installed it, so it is never "the user's code". */
    bool is_vdso;
    bool has_chosen; /* It holds a chosen function. */
    GArray *pieces;  /* The ranges of its inlined copies, for module_copy_at(), or NULL. */
    /* The CallMarks of those copies by address, ending with one at UINT64_MAX, or NULL. */
    GArray *marks;
} Module;

/* What the user's options, or the table of allocators, say of a function. */
typedef enum {
    ROLE_CHOSEN = 1,
    ROLE_SKIPPED = 2,
    ROLE_ALLOCATOR = 4,
    ROLE_SWITCH = 8, /* The function moves the thread to another stack. */
    ROLE_HOST = 16,  /* A chosen function was inlined into it. */
    ROLE_OPENS = 32, /* Its entry opens a window, for --from. No Site has this role, or the next. */
    ROLE_CLOSES = 64,
} Role;

/* One instruction at one address. */
typedef struct {
    uint32_t id;    /* Ids count from 0, without gaps. */
    uint32_t roles; /* The Role bits of its function. */
    uint64_t address;
    const Module *module;
    const Function *function;    /* This is NULL if no symbol covers the instruction. */
    const MarkedCopy *copy;      /* The innermost inlined copy that covers it, or NULL. */
    const CapturePlan *captures; /* This is NULL if none of its operands is captured. */
    Instruction instruction;
} Site;

/* Instructions of one function, and of one inlined copy, that run one after the other. Only the
 * first may have marks, and only the last may change the flow. An irregular or predicated
 * instruction is a basic block by itself. */
typedef struct {
    uint32_t id; /* Ids count from 0, without gaps. */
    uint16_t length;
    /* The number of values in a Run: those of each instruction in turn, and then the new stack
     * pointer (see convention_cfa()) if `has_sp`. That is set if the basic block ends in a call, a
     * return or an indirect jump. */
    uint16_t value_count;
    bool has_sp;
    bool irregular;
    /* These repeat what its sites say, for code that runs too often to read those. */
    uint8_t flow;            /* The Flow of the last instruction. */
    bool has_unknown_target; /* That instruction is indirect, or a return. */
    uint8_t roles, kind;     /* The Role bits and the FunctionKind of its function. */
    bool is_in_copy;
    /* So many more words follow the values: see operand_values.h. */
    uint16_t captured_count;
    const CallMark *marks; /* The first of the marks at its address, or NULL. */
    const Site *sites[];
} BasicBlock;

typedef struct Code Code;

/* Takes over the decoder. `addresses` says whether the values of a run include the addresses of
 * memory operands. */
Code *code_new(Decoder *decoder, bool addresses);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* Has the engines capture operands. This needs addresses, and comes before any site is made. */
void code_capture(Code *code, CaptureLevel level);
CaptureLevel code_capture_level(const Code *code);
/* At CAPTURE_NOTHING, has the engines capture what a load of up to 8 bytes reads, if `wants` says
 * so. That is asked when the site is made, and may be NULL. */
typedef bool LoadFilter(void *context, const Site *site);
void code_capture_loads(Code *code, LoadFilter *wants, void *context);
bool code_captures_any(const Code *code);

Decoder *code_decoder(const Code *code);
const char *code_arch(const Code *code);
bool code_has_addresses(const Code *code);
uint32_t code_block_count(const Code *code);

/* These hand ownership to the Code. A new site has only its id set. */
void code_keep_binary(Code *code, Binary *binary);
Module *code_add_module(Code *code, const Module *module);
Site *code_add_site(Code *code);
const BasicBlock *code_add_block(Code *code, const Site *const *sites, uint32_t length);
/* Sets the `captures` of a site that has been decoded, and is in no basic block yet. */
void code_plan_captures(Code *code, Site *site);

/* Gives a module its inlined copies, before it has any site. `roles` maps each InlinedCopy to Role
 * bits. */
void code_add_copies(Code *code, Module *module, GHashTable *roles);
const MarkedCopy *module_copy_at(const Module *module, uint64_t address);
/* Returns whether the site has marks, and so must start a basic block. */
bool site_enters_any(const Site *site);

/* Returns the basic block that is made of `length` instructions of another, from `first` on. */
const BasicBlock *code_slice(Code *code, const BasicBlock *block, uint32_t first, uint32_t length);

static inline const Site *block_last(const BasicBlock *block)
{
    return block->sites[block->length - 1];
}

/* Returns the number of words at Run.values. */
static inline uint32_t block_word_count(const BasicBlock *block)
{
    return (uint32_t)block->value_count + block->captured_count;
}

static inline uint64_t site_next(const Site *site)
{
    return site->address + site->instruction.length;
}

/* Returns where a direct branch, jump or call leads. */
static inline uint64_t site_target(const Site *site)
{
    return site->address + (uint64_t)site->instruction.target;
}

static inline bool module_contains(const Module *module, uint64_t address)
{
    return address >= module->start && address < module->end;
}
