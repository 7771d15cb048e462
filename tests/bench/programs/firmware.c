/* The product of two 250 x 250 matrices, as firmware for a Cortex-M4 that exits through
 * semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { N = 250 };

extern char data_start[], data_end[], data_image[], stack_top[];
extern volatile uint32_t coprocessor_access;

__attribute__((noinline)) static void matmul(const float *a, const float *b, float *product)
{
    for (size_t row = 0; row < N; row++) {
        for (size_t column = 0; column < N; column++) {
            float sum = 0;
            for (size_t k = 0; k < N; k++)
                sum += a[row * N + k] * b[k * N + column];
            product[row * N + column] = sum;
        }
    }
}

__attribute__((noinline)) static int run(void)
{
    float *a = calloc(N * N, sizeof *a);
    float *b = calloc(N * N, sizeof *b);
    float *product = calloc(N * N, sizeof *product);
    if (!a || !b || !product)
        abort();
    for (size_t i = 0; i < N * N; i++) {
        a[i] = (float)(i % N + 1);
        b[i] = 2;
    }
    matmul(a, b, product);
    const int status = product[0] != N * (N + 1);
    free(product);
    free(b);
    free(a);
    return status;
}

void on_reset(void);

void on_reset(void)
{
    coprocessor_access |= 0xf << 20; /* turns the FPU on */
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    _Exit(run());
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void);
} vectors = {stack_top, on_reset};
