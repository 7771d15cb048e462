/* The ways into the runtime and out of it; runtime.h describes the labels. */
#include <sys/syscall.h>

#include "driver/fast/shared.h"

#define SLOT(number) qword ptr gs:[8 * (number)]
#define FIELD(offset) qword ptr gs:[offset]

    .intel_syntax noprefix
    .section .note.GNU-stack, "", @progbits
    .section stepcount_runtime, "ax", @progbits

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

/* Through ax, since popf takes twenty cycles. */
.macro save_flags
    lahf
    seto al
.endm

.macro restore_flags
    add al, 127
    sahf
.endm

.macro cross
    mov rcx, FIELD(CONTEXT_CROSSINGS)
    lea rcx, [rcx + 1]
    mov FIELD(CONTEXT_CROSSINGS), rcx
.endm

/* GDB has let the child of a vfork go, so a trap would kill it. */
.macro pass_if_child
    mov eax, SYS_getpid
    syscall
    mov r11, [rsp + ARRIVAL_R11]
    movabs rcx, ARENA_ALIVE
    cmp eax, dword ptr [rcx]
    jne .Lpass
.endm

/* Until the thread is known to own the context that gs points to, it may only use its stack. */
label runtime_arrive
    mov [rsp + ARRIVAL_RAX], rax
    mov [rsp + ARRIVAL_RCX], rcx
    mov [rsp + ARRIVAL_R11], r11
label runtime_arrival_registers_saved
    save_flags
    mov [rsp + ARRIVAL_FLAGS], rax
label runtime_arrival_flags_saved
    movabs rax, ARENA_ALIVE
    cmp dword ptr [rax], 0
    je .Lpass
    rdfsbase rax
    cmp rax, FIELD(CONTEXT_OWNER)
    jne .Lstranger
    mov rax, FIELD(CONTEXT_TAG_ADDRESS)
    mov eax, dword ptr [rax]
    cmp rax, FIELD(CONTEXT_TAG)
    jne .Lstranger
    cmp FIELD(CONTEXT_DOUBTS), 0
    je .Lowner
    pass_if_child
    dec FIELD(CONTEXT_DOUBTS)
    jmp .Lowner

.Lstranger:
    pass_if_child
    int3
label runtime_claimed
.Lpass:
    mov rax, [rsp + ARRIVAL_FLAGS]
    restore_flags
    mov rcx, [rsp + ARRIVAL_RCX]
    mov rax, [rsp + ARRIVAL_RAX]
    ret

.Lowner:
    mov rax, [rsp + ARRIVAL_RCX]
    mov SLOT(1), rax
    mov rax, [rsp + ARRIVAL_RAX]
    mov SLOT(0), rax
    /* rcx becomes 0 if this call can go on with a region that lingers. */
    mov rcx, [rsp]
    mov rcx, [rcx - TRAMPOLINE_HOOK]
    xor rcx, FIELD(CONTEXT_LINGER_PC)
    lea rax, [rsp + 8 + RED_ZONE_SIZE]
    xor rax, FIELD(CONTEXT_LINGER_SP)
    or rcx, rax
    mov rax, FIELD(CONTEXT_CROSSINGS)
    not eax
    and eax, 1
    or rcx, rax
    mov rax, [rsp + ARRIVAL_FLAGS]
    restore_flags
    mov rax, [rsp]
    mov rax, [rax - TRAMPOLINE_HOOK]
    lea rsp, [rsp + 8 + RED_ZONE_SIZE]
label runtime_arrived
    jrcxz 1f
    mov ecx, REASON_HOOK
    jmp runtime_enter
1:  cross
    movabs rcx, ARENA_SHARED / 8 /* the jump table of counted code */
    mov cx, ax
    jmp [8 * rcx]

label runtime_miss
    mov ecx, REASON_MISS
    jmp runtime_enter

label runtime_leave
    mov rcx, FIELD(CONTEXT_LINGER_EXIT)
    lea rcx, [rsp + rcx]
    jrcxz 1f
    mov ecx, REASON_LEAVE
    jmp runtime_enter
1:  cross
    mov FIELD(CONTEXT_PC), rax
label runtime_lingering
    mov rax, SLOT(0)
    mov rcx, SLOT(1)
    jmp FIELD(CONTEXT_PC)

label runtime_enter
    mov SLOT(2), rdx
    mov SLOT(3), rbx
    mov SLOT(4), rsp
    mov SLOT(5), rbp
    mov SLOT(6), rsi
    mov SLOT(7), rdi
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    mov SLOT(\number), r\number
    .endr
    mov FIELD(CONTEXT_PC), rax
    mov FIELD(CONTEXT_REASON), rcx
label runtime_registers_saved
    save_flags
    mov FIELD(CONTEXT_FLAGS), rax
label runtime_flags_saved
    mov rbx, FIELD(CONTEXT_SELF)
    lea rsp, [rbx + CONTEXT_RING]
    mov rdi, rbx
    call runtime_serve
    mov [rbx + CONTEXT_DESTINATION], rax
    mov rax, [rbx + CONTEXT_FLAGS]
    restore_flags
    mov rax, [rbx]
    mov rcx, [rbx + 8]
    mov rdx, [rbx + 16]
    mov rsp, [rbx + 32]
    mov rsi, [rbx + 48]
    mov rdi, [rbx + 56]
    .irp number, 8, 9, 10, 11
    mov r\number, [rbx + 8 * \number]
    .endr
    mov rbx, [rbx + 24]
    jmp FIELD(CONTEXT_DESTINATION)

label runtime_ask
    int3
    ud2
