/* Cortex-M firmware that depends on its interrupts and faults. USE names the function that it runs,
 * and it exits with that function's result. */
#include <stdint.h>

#define APART __attribute__((noipa))
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)
#define MPU_CONTROL REGISTER(0xe000ed94)
#define MPU_BASE REGISTER(0xe000ed9c)
#define MPU_ATTRIBUTES REGISTER(0xe000eda0)

enum { SET_PENDSV = 1 << 28, CLEAR_SYSTICK = 1 << 25, ALIAS_DISTANCE = 0x400000, FAULTED = 99 };

extern char stack_top[];
static volatile uint32_t ticks, switches;
static volatile float scale;
static volatile uint32_t guarded[256] __attribute__((aligned(1024)));

static void leave(uint32_t status)
{
    const uint32_t arguments[] = {0x20026, status};
    register uint32_t operation __asm__("r0") = 0x20;
    register const uint32_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : : "r"(operation), "r"(block) : "memory");
}

/* This is two instructions. */
APART int tiny(void)
{
    return 1;
}

static void on_tick(void)
{
    scale = scale * 0.5F;
    if (++ticks == 5) {
        SYSTICK_CONTROL = 0;
        INTERRUPT_CONTROL = CLEAR_SYSTICK;
    }
}

static uint32_t *volatile other_sp;

/* This switches between two tasks that use no floating point. */
__attribute__((naked)) static void switch_tasks(void)
{
    __asm__("push {r4-r11}; ldr r0, =other_sp; ldr r1, [r0]; str sp, [r0]; mov sp, r1\n"
            "pop {r4-r11}; bx lr");
}

static void on_pendsv(void)
{
    switches += (uint32_t)tiny();
}

static void on_fault(void)
{
    leave(FAULTED);
}

/* The sum is in a floating-point register while the handler uses them too. */
APART uint32_t wait_for_ticks(void)
{
    float sum = scale + 3;
    SYSTICK_RELOAD = 25000;
    SYSTICK_CONTROL = 7;
    while (ticks < 5)
        __asm__ volatile("" : "+t"(sum));
    return (uint32_t)sum + ticks;
}

APART uint32_t pend(void)
{
    uint32_t seen = 0;
    for (int i = 0; i < 3; i++) {
        INTERRUPT_CONTROL = SET_PENDSV;
        __asm__ volatile("dsb; isb" : : : "memory");
        seen += switches;
    }
    __asm__ volatile("cpsid i" : : : "memory");
    INTERRUPT_CONTROL = SET_PENDSV;
    seen += switches;
    __asm__ volatile("cpsie i; isb" : : : "memory");
    return seen + switches;
}

APART uint32_t call_supervisor(void)
{
    __asm__ volatile("svc 0; svc 0" : : : "memory");
    return switches;
}

/* The board has its first RAM at two addresses, and a word for each bit of its second. */
APART uint32_t use_aliases(void)
{
    volatile uint32_t *word = &REGISTER(0x30000);
    *word = 1;
    word[ALIAS_DISTANCE / sizeof *word] += 2;
    ticks = 4;
    REGISTER(0x22000000 + ((uint32_t)&ticks - 0x20000000) * 32 + 3 * 4) = 1;
    return *word + ticks;
}

APART uint32_t fill(void)
{
    for (int i = 255; i >= 0; i--)
        guarded[i] = 1;
    return 0;
}

/* 32 bytes in the middle of the array become read-only. */
APART uint32_t break_guard(void)
{
    MPU_BASE = (uint32_t)&guarded[64] | 0x10;
    MPU_ATTRIBUTES = 6 << 24 | 4 << 1 | 1;
    MPU_CONTROL = 5;
    return fill();
}

APART uint32_t run_forbidden(void)
{
    guarded[64] = 0x4770; /* bx lr */
    MPU_BASE = (uint32_t)&guarded[64] | 0x10;
    MPU_ATTRIBUTES = 1 << 28 | 3 << 24 | 4 << 1 | 1;
    MPU_CONTROL = 5;
    ((void (*)(void))((uint32_t)&guarded[64] | 1))();
    return 0;
}

#if __ARM_ARCH >= 8
/* Each call takes 8 bytes of the stack. */
__attribute__((naked, noipa)) void descend(void)
{
    __asm__("push {r4, lr}; bl descend; pop {r4, pc}");
}

APART uint32_t pass_limit(void)
{
    __asm__ volatile("sub r0, sp, #80; msr msplim, r0; bl descend" : : : "r0", "lr");
    return 0;
}

/* This adds 3 for each of 200,000 turns, and then skips a loop of none. */
__attribute__((naked, noipa)) uint32_t loop_cheaply(void)
{
    __asm__("push {lr}; movs r0, #0; ldr r1, =200000; dls lr, r1\n"
            "1: adds r0, #3; le lr, 1b\n"
            "movs r1, #0; wls lr, r1, 3f\n"
            "2: adds r0, #1; le lr, 2b\n"
            "3: cmp r1, #0; csinc r0, r1, r0, ne; pop {pc}");
}
#endif

APART uint32_t use_disabled_unit(void)
{
    scale = scale + 1;
    COPROCESSOR_ACCESS = 0;
    scale = scale + 1;
    return 0;
}

/* A variable lies between the two stacks. */
static struct {
    uint32_t stack[256];
    volatile uint32_t between;
} task __attribute__((aligned(8)));

APART void take_turns(void)
{
    volatile uint32_t own = 0;
    for (int i = 0; i < 10; i++) {
        own++;
        task.between++;
        INTERRUPT_CONTROL = SET_PENDSV;
        __asm__ volatile("dsb; isb" : : : "memory");
    }
}

static void run_task(void)
{
    take_turns();
    for (;;)
        INTERRUPT_CONTROL = SET_PENDSV;
}

APART uint32_t run_tasks(void)
{
    enum { THUMB = 1 << 24 };
    task.stack[255] = THUMB;
    task.stack[254] = (uint32_t)run_task & ~1U;
    other_sp = &task.stack[256 - 16];
    take_turns();
    INTERRUPT_CONTROL = SET_PENDSV;
    __asm__ volatile("dsb; isb" : : : "memory");
    return task.between;
}

void on_reset(void)
{
    COPROCESSOR_ACCESS = 0xf << 20;
    leave(USE());
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[15])(void);
} vectors = {
    stack_top,
    {on_reset, [2] = on_fault, [10] = on_pendsv, [13] = USE == run_tasks ? switch_tasks : on_pendsv,
     on_tick}};
