/* The stubs through which threads enter and leave the runtime. runtime.h describes the labels. */
#include <sys/syscall.h>

#include "driver/engine/fast/runtime/shared.h"

#define SLOT(number) qword ptr gs:[8 * (number)]
#define FIELD(offset) qword ptr gs:[offset]

    .intel_syntax noprefix
    .section .note.GNU-stack, "", @progbits
    .section stepcount_runtime, "ax", @progbits

/* The section is copied to ARENA_CODE, so the rest of the arena is at a fixed distance from it. */
#define IN_ARENA(address) [rip + __start_stepcount_runtime + ((address) - ARENA_CODE)]
#define PRIVATE(offset) IN_ARENA(ARENA_PRIVATE + (offset))

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

/* The flags are saved through ax, since popf takes twenty cycles. */
.macro save_flags
    lahf
    seto al
.endm

.macro restore_flags
    add al, 127
    sahf
.endm

.macro count_entry_or_exit
    mov rcx, FIELD(CONTEXT_ENTRIES_AND_EXITS)
    lea rcx, [rcx + 1]
    mov FIELD(CONTEXT_ENTRIES_AND_EXITS), rcx
.endm

/* Asks the kernel for an id, and leaves rcx and r11 as they were. */
.macro ask_id number
    mov [rsp + HOOK_CONTEXT], rcx
    mov [rsp + HOOK_LAST], r11
    mov eax, \number
    syscall
    mov rcx, [rsp + HOOK_CONTEXT]
    mov r11, [rsp + HOOK_LAST]
.endm

/* Until the thread has found its context, it may only use its stack. It tries the contexts from rcx
 * down to r11: just the one that gs points to, or all of them if gs is the program's own. */
label runtime_hook
    mov [rsp + HOOK_RAX], rax
    mov [rsp + HOOK_RCX], rcx
    mov [rsp + HOOK_R11], r11
label runtime_hook_registers_saved
    save_flags
    mov [rsp + HOOK_FLAGS], rax
label runtime_hook_flags_saved
    cmp dword ptr PRIVATE(PRIVATE_PID), 0
    je .Lpass
    rdgsbase rcx
    mov [rsp + HOOK_GS], rcx
    mov r11, rcx
    lea rax, IN_ARENA(ARENA_CONTEXTS)
    cmp rcx, rax
    jb .Lsearch
    cmp rcx, PRIVATE(PRIVATE_CONTEXTS_END)
    jae .Lsearch
.Ltry:
    rdfsbase rax
    cmp rax, [rcx + CONTEXT_OWNER]
    jne .Lnext
    mov rax, [rcx + CONTEXT_TAG_ADDRESS]
    mov eax, dword ptr [rax]
    cmp rax, [rcx + CONTEXT_TAG]
    jne .Lnext
    /* A child process in the same memory has the same thread pointer, so check for one. */
    cmp word ptr PRIVATE(PRIVATE_BREAKPOINT), OPCODE_INT3
    jne .Ldoubt
    cmp rsp, [rcx + CONTEXT_STACK_LOW]
    jb .Ldoubt
    cmp rsp, [rcx + CONTEXT_STACK_HIGH]
    jb .Lowner
.Ldoubt:
    cmp byte ptr PRIVATE(PRIVATE_HAS_SECCOMP), 0
    jne .Lseccomp
    ask_id SYS_gettid
    cmp rax, [rcx + CONTEXT_TAG]
    je .Lowner
    test eax, eax
    jg .Lnext
.Lseccomp:
    cmp byte ptr PRIVATE(PRIVATE_BREAKPOINT), OPCODE_INT3
    je .Lowner
    jmp .Lpass

.Lsearch:
    mov r11, rax
    mov rcx, PRIVATE(PRIVATE_CONTEXTS_END)
.Lnext:
    sub rcx, CONTEXT_SIZE
    cmp rcx, r11
    jae .Ltry

    /* No context is this task's. A child that GDB has let go must not trap, which would kill it. */
    cmp byte ptr PRIVATE(PRIVATE_HAS_SECCOMP), 0
    jne .Lunnamed
    ask_id SYS_getpid
    cmp eax, dword ptr PRIVATE(PRIVATE_PID)
    je .Lclaim
    test eax, eax
    jg .Lpass
.Lunnamed:
    cmp byte ptr PRIVATE(PRIVATE_BREAKPOINT), OPCODE_INT3
    jne .Lpass
.Lclaim:
    test dword ptr IN_ARENA(ARENA_SHARED + SHARED_HOST_LOCK), HOST_HAS_DIED
    jnz .Lpass
    int3
label runtime_claimed
.Lpass:
    mov rax, [rsp + HOOK_FLAGS]
    restore_flags
    mov r11, [rsp + HOOK_R11]
    mov rcx, [rsp + HOOK_RCX]
    mov rax, [rsp + HOOK_RAX]
    ret

.Lowner:
    xor eax, eax
    mov r11, [rsp + HOOK_GS]
    cmp r11, rcx
    cmovne rax, r11
    mov [rcx + CONTEXT_PROGRAM_GS], rax
label runtime_hook_gs_saved
    je 1f
    wrgsbase rcx
1:  mov r11, [rsp + HOOK_R11]
    mov rax, [rsp + HOOK_RCX]
    mov SLOT(1), rax
    mov rax, [rsp + HOOK_RAX]
    mov SLOT(0), rax
    /* rcx becomes 0 if this call can continue the region whose exit was deferred. */
    mov rcx, [rsp]
    mov rcx, [rcx - TRAMPOLINE_HOOK]
    xor rcx, FIELD(CONTEXT_DEFERRED_PC)
    lea rax, [rsp + 8 + RED_ZONE_SIZE]
    xor rax, FIELD(CONTEXT_DEFERRED_SP)
    or rcx, rax
    or rcx, FIELD(CONTEXT_PROGRAM_GS)
    mov rax, FIELD(CONTEXT_ENTRIES_AND_EXITS)
    not eax
    and eax, 1
    or rcx, rax
    mov rax, [rsp + HOOK_FLAGS]
    restore_flags
    mov rax, [rsp]
    mov rax, [rax - TRAMPOLINE_HOOK]
    lea rsp, [rsp + 8 + RED_ZONE_SIZE]
label runtime_hook_end
    jrcxz 1f
    mov ecx, REASON_HOOK
    jmp runtime_enter
1:  count_entry_or_exit
    movabs rcx, ARENA_SHARED / 8 /* This is the jump table of FAST_COUNTED. */
    mov cx, ax
    jmp [8 * rcx]

label runtime_miss
    mov ecx, REASON_MISS
    jmp runtime_enter

label runtime_leave
    mov rcx, FIELD(CONTEXT_DEFERRED_EXIT)
    lea rcx, [rsp + rcx]
    jrcxz 1f
    mov ecx, REASON_LEAVE
    jmp runtime_enter
1:  count_entry_or_exit
    mov FIELD(CONTEXT_PC), rax
label runtime_exit_deferred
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
    /* A thread outside all scopes has come by a trampoline's call, which will not return. This
     * takes that call off the processor's stack of return addresses, as it would otherwise make
     * every later return of the program's callers be mispredicted. */
    cmp dword ptr [rbx + CONTEXT_DEPTH], 0
    jne 1f
    lea rax, [rip + 1f]
    push rax
    ret
1:  mov rdi, rbx
    call runtime_dispatch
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

/* The address to go on at is kept below the red zone, as no register is free and gs no longer
 * points to the context. */
label runtime_restore_gs
    mov rax, FIELD(CONTEXT_NATIVE_PC)
    mov [rsp - RED_ZONE_SIZE - 8], rax
    mov rax, SLOT(0)
    mov [rsp - RED_ZONE_SIZE - 16], rax
    mov rax, FIELD(CONTEXT_PROGRAM_GS)
    wrgsbase rax
    mov rax, [rsp - RED_ZONE_SIZE - 16]
    jmp [rsp - RED_ZONE_SIZE - 8]

/* The call that began the scope was native, so the processor expects a return that matches it. */
label runtime_return
    lea rsp, [rsp - 8]
    ret

label runtime_trap
    int3
    ud2
