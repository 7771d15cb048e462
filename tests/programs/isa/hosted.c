/* Cortex-M firmware that calls sum() twice, prints, and exits with status 7. With SEMIHOSTING, its
 * C library reaches the host; with RESETS, it resets the board instead of exiting. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char stack_top[], data_start[], data_end[], data_image[], bss_start[], bss_end[];
void initialise_monitor_handles(void);

static volatile int numbers[4] = {1, 2, 3, 4};

__attribute__((noinline)) int sum(int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += numbers[i];
    return total;
}

void _fini(void)
{
}

void on_reset(void)
{
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
#ifdef SEMIHOSTING
    initialise_monitor_handles();
#endif
    printf("first %d\n", sum(3));
    printf("second %d\n", sum(4));
#ifdef RESETS
    *(volatile uint32_t *)0xe000ed0c = 0x05fa0004;
    for (;;)
        continue;
#endif
    exit(7);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void);
} vectors = {stack_top, on_reset};
