/* Functions with frames of each kind. The deepest reads the stack pointer, so the program can print
 * how far each went below its entry. Build it without a red zone. */
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __x86_64__
#define READ_SP "mov %%rsp, %0"
enum { RETURN_ADDRESS = 8 };
#elif defined __riscv
#define READ_SP "mv %0, sp"
enum { RETURN_ADDRESS = 0 };
#else
#define READ_SP "mov %0, sp"
enum { RETURN_ADDRESS = 0 };
#endif

#define KERNEL __attribute__((noinline))
#define NOTE_SP(to, data) __asm__ volatile(READ_SP : "=r"(to) : "r"(data) : "memory")

static uintptr_t lowest;
static volatile int size = 1000;

KERNEL void small(void)
{
    char bytes[360];
    NOTE_SP(lowest, bytes);
}

KERNEL void large(void)
{
    char bytes[100000];
    NOTE_SP(lowest, bytes);
}

KERNEL void aligned(void)
{
    char bytes[300] __attribute__((aligned(256)));
    NOTE_SP(lowest, bytes);
}

KERNEL void variable(void)
{
    for (int i = 1; i <= 3; i++) {
        char bytes[size * i];
        NOTE_SP(lowest, bytes);
    }
}

KERNEL void allocated(void)
{
    for (int i = 0; i < 3; i++)
        NOTE_SP(lowest, alloca(size));
}

KERNEL void nested(void)
{
    char bytes[size];
    NOTE_SP(lowest, bytes);
    small();
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

KERNEL void tail(void)
{
    char bytes[size / 10];
    NOTE_SP(lowest, bytes);
    large();
}

int main(void)
{
    static void (*const volatile kernels[])(void) = {small,     large,  aligned, variable,
                                                     allocated, nested, tail};
    static const char *const names[] = {"small",     "large",  "aligned", "variable",
                                        "allocated", "nested", "tail"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++) {
        uintptr_t before;
        NOTE_SP(before, i);
        kernels[i]();
        printf("%s %u\n", names[i], (unsigned)(before - RETURN_ADDRESS - lowest));
    }
    return 0;
}
