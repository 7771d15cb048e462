/* Loops whose operations and bytes are the same at every level of optimisation. Tests find lines by
 * their text. */
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

enum { N = 64, DEGREE = 5 };

KERNEL void axpy(double *restrict y, const double *restrict x, double a)
{
    for (int i = 0; i < N; i++)
        y[i] += a * x[i];
}

KERNEL float energy(const float *samples)
{
    float sum = 0;
    for (int i = 0; i < N / 2; i++) {
        const float sample = samples[i];
        sum += sample * sample;
    }
    return sum;
}

KERNEL void roots(double *restrict out, const int *restrict in, double divisor, double bias)
{
    for (int i = 0; i < N / 4; i++)
        out[i] = __builtin_sqrt(in[i]) / divisor - bias;
}

KERNEL long double horner(const long double *terms, long double x)
{
    long double value = terms[0];
    for (int i = 1; i <= DEGREE; i++)
        value = value * x + terms[i];
    return value;
}

KERNEL void divide(int *numbers, int divisor)
{
    for (int i = 0; i < N / 8; i++)
        numbers[i] /= divisor;
}

KERNEL int tenth(int value)
{
    return value / 10;
}

int main(void)
{
    static volatile int three = 3; /* which the compiler cannot build into a kernel */
    double *x = calloc(N, sizeof *x);
    double *y = calloc(N, sizeof *y);
    float *samples = calloc(N / 2, sizeof *samples);
    int *in = calloc(N / 4, sizeof *in);
    double *out = calloc(N / 4, sizeof *out);
    long double *terms = calloc(DEGREE + 1, sizeof *terms);
    int *numbers = calloc(N / 8, sizeof *numbers);
    if (!x || !y || !samples || !in || !out || !terms || !numbers)
        abort();
    x[N - 1] = samples[1] = 2;
    in[N / 4 - 1] = numbers[0] = 81;
    terms[0] = 1;

    axpy(y, x, three);
    roots(out, in, three, three);
    divide(numbers, three);
    const int right = y[N - 1] == 6 && energy(samples) == 4 && out[N / 4 - 1] == 0 &&
                      horner(terms, three) == 243 && tenth(numbers[0]) == 2;
    free(numbers);
    free(terms);
    free(out);
    free(in);
    free(samples);
    free(y);
    free(x);
    return !right;
}
