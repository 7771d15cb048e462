/* What differs between the instruction sets in Linux's system calls and signal frames. The numbers
 * of signals, errors and flags that are used here are the same as on the host. */
#pragma once

#include "driver/cpu/cpu.h"

/* The system calls that stepcount makes, or has to know of. */
typedef enum {
    CALL_OTHER,
    CALL_OPENAT,
    CALL_READ,
    CALL_CLOSE,
    CALL_TGKILL,
    CALL_FUTEX,
    CALL_MMAP,
    CALL_CHANGE_MAPPINGS,
    CALL_FLUSH_CODE,
    CALL_CLONE,
    CALL_CLONE3,
    CALL_FORK,
    CALL_EXEC,
    CALL_EXIT,
    CALL_EXIT_GROUP,
    CALL_SET_TLS,
    CALL_SIGACTION,
    CALL_OLD_SIGACTION,
    CALL_SIGPROCMASK,
    CALL_OLD_SIGPROCMASK,
    CALL_SIGALTSTACK,
    CALL_SIGSUSPEND,
    CALL_PPOLL,
    CALL_PSELECT,
    CALL_EPOLL_PWAIT,
    CALL_SIGRETURN,
    CALL_OLD_SIGRETURN,
    CALL_READ_CLOCK,
    CALL_READ_CLOCK64,
    CALL_TIMER_CREATE,
    CALL_SETITIMER,
    CALL_TIMES,
    CALL_GETRUSAGE,
} CallKind;

CallKind abi_call_kind(Isa isa, uint64_t number);
uint32_t abi_call_number(Isa isa, CallKind kind);

/* Memory that a system call accesses. Its address is in an argument. */
typedef struct {
    uint8_t argument;
    uint8_t size; /* At most so many bytes, or as many as the next argument says if this is 0. */
} CallBuffer;

/* Returns the number of a system call's buffers, or -1 if it may access any memory. */
int abi_call_buffers(Isa isa, uint64_t number, const CallBuffer **buffers);

enum { SIGINFO_SIZE = 128, GUEST_SA_RESTORER = 0x04000000 };

typedef struct {
    uint64_t handler, flags, restorer, mask;
} GuestAction;

typedef struct {
    uint64_t base, flags, size;
} GuestStack;

/* These convert the kernel's structures. The first two return its size, and may write up to 32
 * bytes. */
size_t abi_put_action(const Cpu *cpu, bool is_old, const GuestAction *action, uint8_t *bytes);
size_t abi_put_stack(const Cpu *cpu, const GuestStack *stack, uint8_t *bytes);
GuestAction abi_get_action(const Cpu *cpu, bool is_old, const uint8_t *bytes);
GuestStack abi_get_stack(const Cpu *cpu, const uint8_t *bytes);
uint64_t abi_get_word(const Cpu *cpu, const uint8_t *bytes, size_t index);

/* Where a ucontext_t has its parts. */
typedef struct {
    uint32_t stack, mask, size;
} ContextLayout;

/* Finds them in a context that QEMU wrote while the alternate stack was at `stack_base`. Returns
 * false if the context is not laid out as expected. */
bool abi_find_layout(const Cpu *cpu, const uint8_t *context, uint64_t stack_base,
                     ContextLayout *layout);
void abi_put_registers(const Cpu *cpu, uint8_t *context);
void abi_get_registers(Cpu *cpu, const uint8_t *context);
