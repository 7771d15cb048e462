/* Kernels whose schedules can be worked out by hand. main() calls each of them. */
#include <math.h>
#include <stdint.h>

#define KERNEL __attribute__((noinline))

enum { N = 256, SAMPLES = 24 };
float x[N], y[N], z[N];
int32_t whole[N];

KERNEL void products(void)
{
    for (int i = 0; i < N; i++)
        y[i] = x[i] * 1.5F;
}

KERNEL float serial_sum(float sum)
{
    for (int i = 0; i < N; i++)
        sum += x[i];
    return sum;
}

KERNEL float tree(void)
{
    return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
}

KERNEL int32_t integer_sum(void)
{
    int32_t sum = 0;
    for (int i = 0; i < N; i++)
        sum += whole[i];
    return sum;
}

KERNEL void recurrence(float state, float pole)
{
    for (int i = 0; i < N; i++)
        y[i] = state = state * pole + x[i];
}

KERNEL void halves(void)
{
    for (int i = 0; i < N / 2; i++)
        z[i] = x[i] + x[N / 2 + i];
}

float smoothed;

/* This is called once for each sample. Only the last product and sum depend on the call before. */
KERNEL float smooth(float sample, float gain, float pole)
{
    smoothed = smoothed * pole + sample * gain * gain * gain;
    return smoothed;
}

KERNEL void softmax(void)
{
    float sum = 0;
    for (int i = 0; i < N; i++) {
        y[i] = expf(x[i]);
        sum += y[i];
    }
    for (int i = 0; i < N; i++)
        y[i] /= sum;
}

float in[16], out[16];

KERNEL void scratchpad(void)
{
    float t[1024][16];
    for (int j = 0; j < 16; j++)
        t[0][j] = in[j];
    for (int i = 1; i < 1024; i++)
        for (int j = 0; j < 16; j++)
            t[i][j] = t[i - 1][j] * 0.5F + in[j];
    for (int j = 0; j < 16; j++) {
        float sum = 0;
        for (int i = 1023; i >= 0; i--)
            sum = sum * 0.25F + t[i][j];
        out[j] = sum;
    }
}

int main(int argc, char **argv)
{
    const float one = (float)argc;
    for (int i = 0; i < N; i++) {
        x[i] = (float)(i * 37 % 21 - 10) * one;
        whole[i] = i * argc;
    }
    products();
    recurrence(one, one / 3);
    halves();
    softmax();
    scratchpad();
    float sum = serial_sum(one) + tree() + (float)integer_sum();
    for (int i = 0; i < SAMPLES; i++)
        sum += smooth(x[i], one / 5, one / 3);
    return sum == 0.125F;
}
