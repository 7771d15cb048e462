/* Kernels whose values are known, for --ranges. Each line that a test looks for has a comment. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

enum { N = 256 };

int32_t ints[2][N], int_products[N], ones[N];
int16_t shorts[2][N], short_products[N];
int64_t longs[N], long_sums[N];
float floats[2][N], float_results[N];
double doubles[3][N], double_results[N];
long double extended = 3;

KERNEL void multiply_ints(int count)
{
    for (int i = 0; i < count; i++)
        int_products[i] = ints[0][i] * ints[1][i]; /* int product */
}

KERNEL void widen_shorts(void)
{
    for (int i = 0; i < N; i++)
        int_products[i] = shorts[0][i] * shorts[1][i]; /* widened product */
}

KERNEL void multiply_shorts(void)
{
    for (int i = 0; i < N; i++)
        short_products[i] = (int16_t)(shorts[0][i] * shorts[1][i]); /* short product */
}

KERNEL int dot_shorts(void)
{
    int sum = 0;
    for (int i = 0; i < N; i++)
        sum += shorts[0][i] * shorts[1][i]; /* dot product */
    return sum;
}

KERNEL void subtract_longs(int64_t offset)
{
    for (int i = 0; i < N; i++)
        long_sums[i] = longs[i] - offset; /* long difference */
}

KERNEL void divide_ints(void)
{
    for (int i = 0; i < N; i++)
        int_products[i] = ints[0][i] / ones[i]; /* quotient */
}

KERNEL void multiply_floats(void)
{
    for (int i = 0; i < N; i++)
        float_results[i] = floats[0][i] * floats[1][i]; /* float product */
}

KERNEL void divide_doubles(void)
{
    for (int i = 0; i < N; i++)
        double_results[i] = doubles[0][i] / doubles[1][i]; /* double quotient */
}

KERNEL void square_extended(void)
{
    extended *= extended;
}

int main(int argc, char **argv)
{
    const int scale = argc > 1 ? atoi(argv[1]) : 1;
    for (int i = 0; i < N; i++) {
        ints[0][i] = (i - 100) * 20 * scale; /* from -2,000 to 3,100 */
        ints[1][i] = i % 16 - 8;             /* from -8 to 7 */
        ones[i] = i % 2 ? 1 : -4;
        shorts[0][i] = (int16_t)(i - 200);     /* from -200 to 55 */
        shorts[1][i] = (int16_t)(i % 32 - 11); /* from -11 to 20 */
        longs[i] = INT64_MAX - i;
        floats[0][i] = (float)i / 8; /* 0, and from 2^-3 to 31.875 */
        floats[1][i] = i % 2 ? -1024 : 0.5F;
        doubles[0][i] = i == 0 ? 0 : i == 1 ? 0x1p-1070 : 3;
        doubles[1][i] = i == 0 || i == 2 ? 0 : 2;
    }
    multiply_ints(N - argc);
    widen_shorts();
    multiply_shorts();
    const int sum = dot_shorts();
    subtract_longs(argc);
    divide_ints();
    multiply_floats();
    divide_doubles();
    square_extended();
    return sum == 0;
}
