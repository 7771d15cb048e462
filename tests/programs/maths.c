/* Calls of the C library's mathematical functions. No loop has a remainder in any vector width. */
#define _GNU_SOURCE
#include <math.h>

#define KERNEL __attribute__((noinline)) void

enum { N = 64 };

float x[N], y[N];
double a[N], b[N], c[N];
long double wide[N];

KERNEL softmax(void)
{
    float sum = 0;
    for (int i = 0; i < N; i++) {
        y[i] = expf(x[i]);
        sum += y[i];
    }
    for (int i = 0; i < N; i++)
        y[i] /= sum;
}

/* In most libraries, tanhf calls expm1f, sinh calls expm1, erf calls exp, and log10f calls logf. */
KERNEL mix(void)
{
    for (int i = 0; i < N; i++) {
        y[i] = tanhf(x[i]) * expm1f(x[i]) * log10f(x[i]) * powf(x[i], 1.7f) * sinf(x[i]);
        b[i] = sinh(a[i]) * erf(a[i]) * exp(a[i]) * atan2(a[i], 3) * hypot(a[i], 3);
    }
}

KERNEL longest(void)
{
    for (int i = 0; i < N; i++)
        wide[i] = logl(wide[i]);
}

/* glibc's cbrt calls frexp too. */
KERNEL sharing(void)
{
    int exponent = 0;
    for (int i = 0; i < N; i++) {
        b[i] = cbrt(a[i]);
        c[i] = frexp(a[i], &exponent);
    }
}

KERNEL vectors(void)
{
    for (int i = 0; i < N; i++)
        y[i] = expf(x[i]);
}

int main(void)
{
    for (int i = 0; i < N; i++)
        wide[i] = a[i] = x[i] = (float)(i + 1) / 16;
    softmax();
    mix();
    longest();
    sharing();
    vectors();
    return 0;
}
