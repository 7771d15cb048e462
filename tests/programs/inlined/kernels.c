/* Ordinary kernels k_*, each with a host h_* that calls it in its own way. Built with -DCALLED the
 * kernels are real functions, whose calls and FLOPs the inlined ones must have too. No operation
 * of a kernel can be shared between its calls, and the hosts have FLOPs of their own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { SIZE = 12 };
volatile int rounds = 5, size = SIZE;
volatile double sink;
double x[SIZE * SIZE], y[SIZE * SIZE], z[SIZE * SIZE];
int keys[SIZE], terms[SIZE * SIZE], sums[SIZE * SIZE];

__attribute__((noinline)) void change(void)
{
    __asm__ volatile("" ::: "memory");
}

KERNEL void k_roots(int n)
{
    for (int i = 0; i < n; i++)
        x[i] = sqrt(x[i]);
}

HOST h_roots(void)
{
    k_roots(4 * size);
    sink = x[7] * 3;
}

KERNEL void k_relax(double p[SIZE][SIZE], int n)
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                p[i][j] -= p[i][k] * p[k][j];
}

HOST h_relax(void)
{
    for (int r = 0, n = rounds; r < n; r++) {
        k_relax((void *)z, size / 4);
        change();
    }
}

KERNEL double k_dot(const double *a, const double *b, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

HOST h_dot(void)
{
    const int n = size / 3;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            z[i * n + j] = 3 * k_dot(x + i * n, y + j * n, n);
}

KERNEL double k_norm(const double *v)
{
    return sqrt(v[0] * v[0] + v[1] * v[1]) * 0.75;
}

HOST h_norm(void)
{
    for (int i = 0, n = size; i < n; i++)
        sink = k_norm(x + 2 * i);
}

KERNEL double k_root(double v)
{
    return 1 / sqrt(v);
}

HOST h_root(void)
{
    for (int i = 0; i < size; i++)
        sink = k_root(x[i] + 1) * 3;
}

KERNEL void k_axpy(double *restrict to, const double *restrict from, double a, int n)
{
    for (int i = 0; i < n; i++)
        to[i] += a * from[i];
}

HOST h_axpy(void)
{
    const int n = size;
    for (int i = 0; i < n; i++)
        k_axpy(z + i * n, x, y[i] * 3, n - i);
}

KERNEL double k_newton(double v)
{
    double guess = v;
    do
        guess = (guess + v / guess) * 0.5;
    while (guess * guess > v + 1e-6);
    return guess;
}

HOST h_newton(void)
{
    for (int i = 0, n = size; i < n; i++)
        z[i] = k_newton(x[i]);
}

KERNEL double k_rare(double v)
{
    return v / (v + 1);
}

HOST h_rare(void)
{
    for (int i = 0; i < size; i++)
        if (keys[i] % 3 == 0)
            sink = k_rare(x[i]);
}

KERNEL int k_find(const double *v, int n, double limit)
{
    for (int i = 0; i < n; i++)
        if (v[i] * v[i] > limit)
            return i;
    return -1;
}

HOST h_find(void)
{
    for (int i = 0, n = size; i < n; i++)
        if (k_find(x, n, 30 * i) >= 0)
            sink = sink * 3;
}

KERNEL double k_pick(int key, double v)
{
    switch (key % 6) {
    case 0:
        return v * v;
    case 1:
        return v + 3;
    case 2:
        return 3 / v;
    case 3:
        return sqrt(v);
    case 4:
        return 7 - v;
    default:
        return v;
    }
}

HOST h_pick(void)
{
    for (int i = 0, n = size; i < n; i++)
        sink = k_pick(keys[i], x[i]);
}

KERNEL void k_case(double *v, int n)
{
    while (n--)
        v[n] = v[n] * 0.75;
}

HOST h_case(void)
{
    for (int i = 0, n = size; i < n; i++) {
        switch (keys[i] % 6) {
        case 0:
            k_case(z, i);
            break;
        case 1:
            sink = sink + 3;
            break;
        case 2:
            change();
            break;
        case 3:
            k_case(y, n);
            change();
            break;
        case 4:
            sink = 5 / x[i];
            break;
        }
    }
}

KERNEL double k_horner(const double *c, double v)
{
    double sum = c[0];
    for (int i = 1; i < 5; i++)
        sum = sum * v + c[i];
    return sum;
}

HOST h_horner(void)
{
    for (int i = 0; i < size; i++)
        sink = k_horner(y, x[i]);
}

KERNEL int k_step(double *v)
{
    *v = *v * 1.5 + 1;
    return *v < 1000;
}

HOST h_step(void)
{
    double v = x[0];
    while (k_step(&v))
        sink = v;
}

KERNEL void k_stencil(double *restrict to, const double *restrict from, int n)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] = (from[i * n + j - 1] + from[(i + 1) * n + j]) * 0.4;
}

HOST h_stencil(void)
{
    const int n = size / 2 - 1;
    for (int t = 0, steps = rounds; t < steps; t++) {
        k_stencil(z, y, n);
        k_stencil(y, z, n);
    }
}

KERNEL double k_guarded(const double *v, int n)
{
    if (v[n] < 6)
        return 0;
    double sum = 1;
    for (int i = 0; i < n; i++) {
        change();
        sum *= v[i];
    }
    return sum / n;
}

HOST h_guarded(void)
{
    for (int i = 0, n = size; i < n; i++)
        sink = k_guarded(x, i) + 3;
}

KERNEL void k_repeat(double *v, int n)
{
    for (int i = 0; i < n; i++)
        v[i] = v[i] * 0.5 + 1;
}

HOST h_repeat(void)
{
    const int n = size;
    for (int r = 0; r < 3; r++)
        k_repeat(z, n);
}

KERNEL double k_mix(double a, double b)
{
    return a * b + a;
}

HOST h_mix(void)
{
    double state = x[0];
    for (int i = 0, n = size - 1; i < n; i++)
        state = k_mix(y[i], state);
    sink = state;
}

KERNEL double k_few(double v)
{
    return v * v - 3;
}

HOST h_few(void)
{
    for (int i = 0; i < 3; i++)
        sink = k_few(sink);
}

KERNEL double k_lanes(double v)
{
    return v * v + 3;
}

HOST h_lanes(void)
{
    for (int i = 0, n = size * 3 + 1; i < n; i++)
        z[i] = k_lanes(x[i]);
}

KERNEL int k_scramble(int v)
{
    return (v ^ 5) + 3;
}

HOST h_scramble(void)
{
    for (int i = 0, n = size * 3 + 1; i < n; i++)
        sums[i] = k_scramble(terms[i]);
}

KERNEL void k_put(int i)
{
    sums[i] += terms[i];
}

HOST h_put(void)
{
    for (int i = 0, n = size * 3 + 3; i < n; i++)
        k_put(i);
}

KERNEL int k_hash(int v)
{
    for (int i = 0; i < 3; i++)
        v = (v << 3) ^ (v >> 2);
    return v;
}

HOST h_hash(void)
{
    for (int i = 0, n = size * 3 + 3; i < n; i++)
        sums[i] = k_hash(terms[i]);
}

KERNEL void k_grow(double *to)
{
    double v = *to;
    for (int i = 0; i < 5; i++)
        v = v * 1.25 + 1;
    *to = v;
}

HOST h_grow(void)
{
    for (int i = 0, n = size * 3 + 1; i < n; i++)
        k_grow(z + i);
}

/* Each call is vector code by itself, and Clang unrolls the host's loop. */
KERNEL void k_shift(double *restrict to, const double *restrict by)
{
    to[0] += by[0];
    to[1] += by[1];
    to[2] += by[2];
    to[3] += by[3];
}

HOST h_shift(void)
{
    for (int i = 0, n = size * 2 + 1; i < n; i++)
        k_shift(z + 4 * i, x + 4 * i);
}

KERNEL void k_clamp(double *v, int n)
{
    for (int i = 0; i < n; i++)
        if (v[i] > 6)
            sink = v[i] * 0.75;
}

HOST h_clamp(void)
{
    const int n = size;
    k_clamp(x, n);
    change();
    k_clamp(y, n);
}

/* Clang 14 merges these two copies and leaves no trace of either. */
#if defined __clang__ && __clang_major__ < 15
__attribute__((noinline))
#else
KERNEL
#endif
void k_either(double *to, double v)
{
    change();
    *to = v * 3 + 1;
}

HOST h_either(void)
{
    for (int i = 0; i < size; i++) {
        if (keys[i] & 1)
            k_either(z, x[i]);
        else
            k_either(y, y[i] / 3);
    }
}

KERNEL float k_sum(const float *v, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += v[i] < 0 ? v[i] * v[i] : sqrtf(v[i]);
    return sum;
}

HOST h_sum(void)
{
    static float v[SIZE];
    for (int r = 0; r < rounds; r++) {
        v[r] = (float)(r - 2);
        sink = k_sum(v, size);
    }
}

KERNEL void k_sort(double *v, int n)
{
    for (int i = 1; i < n; i++) {
        const double key = v[i] * -1.5;
        int j = i;
        for (; j > 0 && v[j - 1] > key; j--)
            v[j] = v[j - 1];
        v[j] = key;
    }
}

HOST h_sort(void)
{
    int left = rounds;
    do
        k_sort(z, size);
    while (--left);
}

/* GCC tests for overlap inside the outer loop, at a position of the host's. */
KERNEL void k_smooth(double *a, double *b, int steps)
{
    int t, i;
    for (t = 0; t < steps; t++) {
        for (i = 1; i < 9; i++)
            b[i] = 0.3 * (a[i - 1] + a[i] + a[i + 1]);
        for (i = 1; i < 9; i++)
            a[i] = 0.3 * (b[i - 1] + b[i] + b[i + 1]);
    }
}

HOST h_smooth(void)
{
    static double *volatile a = x, *volatile b = y;
    k_smooth(a, b, rounds);
}

/* GCC tests n once for each row, and the later turns of the row bypass the entry. */
KERNEL void k_threaded(double add, int n)
{
    for (int i = 0; i < n; i++)
        z[i] = z[i] * 0.5 + add;
}

HOST h_threaded(void)
{
    const int n = size, side = rounds;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            k_threaded(row * side + column, n);
}

typedef struct Link {
    int key, hits;
    struct Link *next;
} Link;
Link links[] = {{0, 0, links + 1}, {1, 0, links + 2}, {2, 0, NULL}}, *head = links;

/* The first call leaves the loop at its first test. */
KERNEL void k_chase(int key)
{
    Link *link = head;
    while (link && link->key != key)
        link = link->next;
    if (link)
        link->hits++;
}

HOST h_chase(void)
{
    for (int i = 0, n = size; i < n; i++)
        k_chase(i);
}

/* Clang gives the branch of this host's loop no row of its own. */
KERNEL void k_odd(int i)
{
    if (keys[i] & 1)
        change();
}

HOST h_odd(void)
{
    int i = size;
    while (i--)
        k_odd(i);
}

int main(void)
{
    static void (*const hosts[])(void) = {
        h_roots, h_relax, h_dot,   h_norm,   h_root,  h_axpy,     h_newton,  h_rare,
        h_find,  h_pick,  h_case,  h_horner, h_step,  h_stencil,  h_guarded, h_repeat,
        h_mix,   h_few,   h_lanes, h_either, h_sum,   h_sort,     h_smooth,  h_scramble,
        h_put,   h_hash,  h_grow,  h_clamp,  h_shift, h_threaded, h_chase,   h_odd};
    for (size_t h = 0; h < sizeof hosts / sizeof *hosts; h++) {
        for (int i = 0; i < SIZE * SIZE; i++)
            x[i] = y[i] = z[i] = i + 2;
        for (int i = 0; i < SIZE; i++)
            keys[i] = i;
        hosts[h]();
    }
    return 0;
}
