/* Operands in each place that the x86-64 engines capture them from. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

int32_t elements[8] = {-3, 1, 2, 3, 4, 5, 6, 700};
__thread int32_t own = 77;
double near_one[2] = {1 + 0x1p-30, 1 - 0x1p-30};

void in_places(void), horizontal_sum(void), cancelling(double addend), faulting(int32_t *page);
void choosing(int32_t *results);

__asm__(".intel_syntax noprefix\n"
        ".macro function name\n"
        "    .text; .globl \\name; .type \\name, @function; \\name:\n"
        ".endm\n"

        "function in_places\n"
        "    mov eax, 5\n"
        "    imul eax, [rip + elements]\n"
        "    sub eax, fs:own@tpoff\n"
        "    lea rsi, [rip + elements]\n"
        "    mov edx, 2\n"
        "    imul dx, [rsi + 28]\n"
        "    mov cl, -100\n"
        "    sub cl, [rsi + 4]\n"
        "    movq mm1, [rsi]\n"
        "    paddd mm1, mm1\n"
        "    emms\n"
        /* These take more words than one of the fast engine's records has. */
        "    vmovdqu ymm9, [rsi]\n"
        "    vpmulld ymm1, ymm9, [rsi]\n"
        "    vpsubd ymm2, ymm9, ymm1\n"
        "    vpabsd ymm3, ymm2\n"
        "    vpmaxsd ymm4, ymm3, ymm9\n"
        "    vpminsd ymm5, ymm2, ymm9\n"
        "    ret\n"
        "    .size in_places, . - in_places\n"

        /* Only the lowest lane of the sum is stored, and the others have 2 * 700 in them. */
        "function horizontal_sum\n"
        "    movdqu xmm8, [rip + elements + 16]\n"
        "    pshufd xmm9, xmm8, 0xfd\n"
        "    jmp 1f\n"
        "1:  paddd xmm8, xmm9\n"
        "    jmp 2f\n"
        "2:  movd fs:own@tpoff, xmm8\n"
        "    pxor xmm8, xmm8\n"
        "    ret\n"
        "    .size horizontal_sum, . - horizontal_sum\n"

        /* Of the scalar products, the first is kept and the second discarded. Of the others, the
         * blend keeps lane 0, whose element is negative, and the lookup keeps lane 1 of 4. */
        "function choosing\n"
        "    lea rsi, [rip + elements]\n"
        "    mov eax, [rsi]\n"
        "    mov ecx, [rsi + 4]\n"
        "    mov edx, [rsi + 8]\n"
        "    imul ecx, ecx\n"
        "    imul edx, edx\n"
        "    cmp eax, [rsi + 12]\n"
        "    cmovge ecx, [rsi + 16]\n"
        "    cmovl edx, [rsi + 20]\n"
        "    mov [rdi], ecx\n"
        "    mov [rdi + 4], edx\n"
        "    vmovdqu ymm1, [rsi]\n"
        "    vpmulld ymm2, ymm1, ymm1\n"
        "    vblendvps ymm2, ymm1, ymm2, ymm1\n"
        "    vmovdqu [rdi + 32], ymm2\n"
        "    vpmulld xmm3, xmm1, [rsi + 16]\n"
        "    vpermilps xmm3, xmm3, [rsi + 4]\n"
        "    vmovd [rdi + 8], xmm3\n"
        "    ret\n"
        "    .size choosing, . - choosing\n"

        "function cancelling\n"
        "    vmovsd xmm1, [rip + near_one]\n"
        "    vfmadd231sd xmm0, xmm1, [rip + near_one + 8]\n"
        "    ret\n"
        "    .size cancelling, . - cancelling\n"

        "function faulting\n"
        "    mov eax, 9\n"
        "    imul eax, eax, -2\n"
        "    mov ecx, [rip + elements]\n"
        "    add [rdi], eax\n"
        "    sub ecx, [rdi]\n"
        "    ret\n"
        "    .size faulting, . - faulting\n"
        ".att_syntax");

static int32_t *page;

/* The fault must be that of the program's own write, and not that of a read for the capture. */
static void unprotect(int number, siginfo_t *info, void *context)
{
    enum { WAS_WRITE = 2 };
    if (!(((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & WAS_WRITE))
        _exit(1);
    mprotect(page, sizeof *page, PROT_READ | PROT_WRITE);
}

int main(void)
{
    in_places();
    horizontal_sum();
    cancelling(-1);
    static int32_t results[16];
    choosing(results);
    page = mmap(0, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1000;
    mprotect(page, sizeof *page, PROT_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, 0);
    faulting(page);
    return 0;
}
