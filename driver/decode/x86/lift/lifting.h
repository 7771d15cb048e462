/* What the rules for lifting x86 instructions share: the operands as slices, and the writing of a
 * result. Each of the other files here has a table of rules. */
#pragma once

#include "driver/decode/lifter.h"
#include "driver/decode/x86/decoded.h"

enum { XMM_BYTES = 16 };

typedef struct X86Lifting X86Lifting;

/* The first rule that names a mnemonic applies. A table ends with a row that has no names. */
typedef struct {
    const char *names; /* They have the form that x86_is_among() takes. */
    void (*lift)(X86Lifting *lifting);
    MicroVariant variant;
    bool is_unsigned;
    uint8_t size; /* This is the size of an element, where the name's ending does not tell. */
} X86LiftRule;

extern const X86LiftRule x86_scalar_lifts[], x86_shuffle_lifts[], x86_vector_lifts[];

struct X86Lifting {
    Lifter *lifter;
    const X86Decoded *decoded;
    const Instruction *instruction;
    const X86LiftRule *rule;
    const char *name; /* The mnemonic has no leading v here. */
    /* These leave out a mask of AVX-512 and a final immediate, and end with the hidden ones. */
    const ZydisDecodedOperand *operands[ZYDIS_MAX_OPERAND_COUNT];
    uint32_t visible, count;
    bool has_immediate;
    uint64_t immediate;
    bool is_legacy; /* The encoding is not VEX or EVEX, so the destination is a source too. */
};

X86Lifting x86_lifting_make(const X86Decoded *decoded, const Instruction *instruction,
                            Lifter *lifter);

/* A vector register comes whole, and a register that the register file lacks is empty. */
Slice x86_register(ZydisRegister name);
/* An element that is broadcast from memory comes as a whole vector. */
Slice x86_read(X86Lifting *lifting, uint32_t operand);
/* Writes an operand that is in memory or in a general register. */
void x86_write(X86Lifting *lifting, uint32_t operand, Slice value);

/* These are the two sources of a vector instruction. One with a single source has it last. */
Slice x86_first(X86Lifting *lifting);
Slice x86_last(X86Lifting *lifting);
/* Returns the size of the destination. */
uint32_t x86_width(const X86Lifting *lifting);
/* The letter is b, w, d or q. */
uint32_t x86_size_of_letter(char letter);
/* Returns the size that the rule or the mnemonic's ending gives, such as 4 for "ps" or "d". */
uint32_t x86_element(const X86Lifting *lifting);

/* Writes the first operand under the instruction's mask, if any. The rest of an xmm register is
 * zeroed. */
void x86_write_vector(X86Lifting *lifting, Slice value);
/* Writes the low element of a vector register, and takes the rest from the first source. */
void x86_write_low(X86Lifting *lifting, Slice value);

/* These return the groups of flags that the instruction reads, and that it changes. */
uint8_t x86_flags_tested(const X86Lifting *lifting);
uint8_t x86_flags_changed(const X86Lifting *lifting);

/* Lifts any instruction from what Zydis says that it reads and writes. */
void x86_lift_by_operands(X86Lifting *lifting);
