/* What the translators of all instruction sets share: matching encodings, and appending Ops.
 *
 * A translating function returns false for an encoding that it does not know, or that is undefined
 * or unpredictable. Whatever it has appended is then dropped, and QEMU executes the instruction. */
#pragma once

#include "driver/cpu/op.h"
#include "driver/decode/bits.h"

enum { INSTRUCTION_MAX_OPS = 32 };

typedef struct {
    CpuModel model;
    uint32_t word; /* A wide Thumb instruction has its first halfword on top. */
    uint64_t address;
    uint64_t next; /* The location of the next instruction. */
    DecodeMode mode;
    uint32_t bits;     /* Integer operations work on so many bits. */
    uint32_t features; /* The Features that the instruction needs. */
    Op *ops;
    uint32_t count;
} Translator;

/* A pattern has a character for each bit, from the top. Spaces are for the eye, and anything but 0
 * and 1 matches both. So do the bits that it leaves out at the end. */
typedef struct {
    const char *pattern;
    bool (*translate)(Translator *t);
    uint32_t features;
} Encoding;

bool pattern_matches(uint32_t word, const char *pattern);
/* Translates by the first encoding that matches. The list ends with a NULL pattern. */
bool translate_by(Translator *t, const Encoding *encodings);

/* Extracts bits `high` down to `low` of the instruction. */
static inline uint32_t field(const Translator *t, uint32_t high, uint32_t low)
{
    return t->word >> low & (uint32_t)bits_low(high - low + 1);
}

static inline bool bit(const Translator *t, uint32_t place)
{
    return t->word >> place & 1;
}

static inline uint64_t signed_field(const Translator *t, uint32_t high, uint32_t low)
{
    return (uint64_t)bits_signed(field(t, high, low), high - low + 1);
}

/* Each of these returns the Op that it has appended, whose other fields may then be set. */
Op *append(Translator *t, OpFunction *run, uint32_t d, uint32_t a, uint32_t b);
Op *append_immediate(Translator *t, OpFunction *run, uint32_t d, uint32_t a, uint64_t constant);
Op *append_alone(Translator *t, OpFunction *run, uint64_t constant);
Op *append_move(Translator *t, uint32_t d, uint32_t a);
Op *append_constant(Translator *t, uint32_t d, uint64_t constant);
/* Extracts `width` bits of x[a] from bit `low` on. Its `count` may then shift them left. */
Op *append_field(Translator *t, uint32_t d, uint32_t a, uint32_t low, uint32_t width,
                 bool is_signed);
/* Returns the register that has x[a] shifted, which is `spare` unless the amount is 0. A shift to
 * the right may be by all the bits. */
uint32_t append_shift(Translator *t, uint32_t spare, uint32_t a, ShiftKind kind, uint32_t amount);
Op *append_branch(Translator *t, OpFunction *run, uint32_t a, uint32_t b, uint64_t location);

typedef struct {
    uint32_t base, index;
    uint64_t offset;
    uint32_t shift;
    uint32_t alignment; /* The address must be a multiple of this, unless it is 0. */
} Address;

static inline Address address_at(uint32_t base, uint64_t offset)
{
    return (Address){base, X_ZERO, offset};
}

static inline Address address_plus(Address address, uint64_t offset)
{
    address.offset += offset;
    return address;
}

Op *append_access(Translator *t, OpFunction *run, uint32_t d, Address address, uint32_t size);
void append_load(Translator *t, uint32_t d, Address address, uint32_t size, bool is_signed);
void append_store(Translator *t, uint32_t d, Address address, uint32_t size);
void append_vector_load(Translator *t, uint32_t d, Address address, uint32_t size, uint32_t width);
void append_vector_store(Translator *t, uint32_t d, Address address, uint32_t size);
/* Checks that a load and a store that follow will be one atomic access. */
void append_atomic_check(Translator *t, uint32_t base, uint32_t size);

typedef struct {
    uint32_t base;
    uint64_t offset;
    uint32_t size; /* The bytes of each register. */
    uint32_t low, high;
    bool is_pair, is_signed;
} ExclusiveAccess;

void append_load_exclusive(Translator *t, const ExclusiveAccess *access);
void append_store_exclusive(Translator *t, const ExclusiveAccess *access, uint32_t status);
/* Reads a system register that only changes when the program writes it. */
void append_system_read(Translator *t, uint32_t d, uint32_t copy);
/* Leaves the instruction to QEMU, and notes that it changes that register. */
void append_system_write(Translator *t, uint32_t copy);
