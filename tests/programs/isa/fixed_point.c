/* Kernels that compilers give the DSP and vector instructions of Arm. Each takes 64 elements. */
#include <stdint.h>

#define KERNEL __attribute__((noinline))

enum { SIZE = 64 };
int16_t a[SIZE], b[SIZE], rounded[SIZE];
int8_t weights[SIZE], inputs[SIZE];
int32_t words[SIZE], fields[SIZE], scaled[SIZE];
float x[SIZE], y[SIZE], limit = 0.5F, gain = 3, offset = 7;

KERNEL void multiply(void)
{
    for (int i = 0; i < SIZE; i++)
        rounded[i] = (int16_t)((a[i] * b[i] + (1 << 14)) >> 15);
}

KERNEL int32_t dot(int32_t sum)
{
    for (int i = 0; i < SIZE; i++)
        sum += weights[i] * inputs[i];
    return sum;
}

KERNEL void extract(void)
{
    for (int i = 0; i < SIZE; i++)
        fields[i] = (words[i] >> 5 & 63) * words[i];
}

/* A 32-bit processor has each of these sums, products and shifts in two words. */
KERNEL int64_t wide(int64_t sum)
{
    for (int i = 0; i < SIZE; i++) {
        const int64_t product = (int64_t)words[i] * fields[i];
        scaled[i] = (int32_t)(product >> 31);
        sum += product;
    }
    return sum;
}

/* main() makes every fourth element greater than the limit. */
KERNEL void choose(void)
{
    for (int i = 0; i < SIZE; i++)
        y[i] = x[i] > limit ? x[i] * gain : x[i] + offset;
}

#ifdef __ARM_FEATURE_SIMD32
#include <arm_acle.h>

/* Two elements at a time, as CMSIS-DSP does it. */
KERNEL int32_t dual(int32_t sum)
{
    for (int i = 0; i < SIZE; i += 2) {
        int32_t pairs[2];
        __builtin_memcpy(&pairs[0], &a[i], sizeof pairs[0]);
        __builtin_memcpy(&pairs[1], &b[i], sizeof pairs[1]);
        sum = __smlad(__qadd16(pairs[0], pairs[1]), pairs[1], sum);
    }
    return __ssat(sum, 16);
}
#else
static int32_t dual(int32_t sum)
{
    return sum;
}
#endif

volatile int32_t result;
volatile int64_t total;

int main(void)
{
    for (int i = 0; i < SIZE; i++) {
        a[i] = b[i] = weights[i] = inputs[i] = (int8_t)(i * 37);
        words[i] = i * 1000;
        x[i] = (float)(i % 4 == 0);
    }
    multiply();
    extract();
    choose();
    result = dual(dot(result));
    total = wide(total);
    return 0;
}
