/* Kernels whose operations on data can be told from the rest by reading them. */
#include <stddef.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))

enum { N = 24 };

struct matrix {
    long rows;
    long *starts, *columns, *values;
};

/* N^3 multiplications and additions, among as many that only make indices. */
KERNEL void integer_product(const long *a, const long *b, long *product, long n)
{
    for (long row = 0; row < n; row++) {
        for (long column = 0; column < n; column++) {
            long sum = product[row * n + column];
            for (long k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            product[row * n + column] = sum;
        }
    }
}

/* One of each for every value. The bounds and the indices come from memory too. */
KERNEL void sparse_product(const struct matrix *matrix, const long *x, long *y)
{
    for (long row = 0; row < matrix->rows; row++)
        for (long i = matrix->starts[row]; i < matrix->starts[row + 1]; i++)
            y[row] += matrix->values[i] * x[matrix->columns[i]];
}

/* One comparison for each element. */
KERNEL long largest(const long *values, long n)
{
    long best = 0;
    for (long i = 0; i < n; i++)
        if (values[i] > best)
            best = values[i];
    return best;
}

/* No memory at all: 3 divisions for 1071 and 462. */
KERNEL long divisor(long a, long b)
{
    while (b != 0) {
        const long rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Its multiplication and division end in an address, but hardware must do them all the same. */
KERNEL void histogram(const unsigned long *keys, long n, long *bins, unsigned long size)
{
    for (long i = 0; i < n; i++)
        bins[keys[i] * 2654435761 % size]++;
}

/* A division for each candidate, though it only decides a branch. */
KERNEL long smallest_factor(long n, long first)
{
    for (long i = first; i < n; i++)
        if (n % i == 0)
            return i;
    return n;
}

/* Likewise two multiplications for each point. The one in the bound is the loop's. */
KERNEL long first_beyond(long x, long y, long limit, long n)
{
    for (long i = 0; i < n * n; i++)
        if ((x ^ i) * (y ^ i) * (y | i) > limit)
            return i;
    return -1;
}

/* The step of each subtraction is the other's result, so neither is a counter. The assembly keeps
 * compilers from doing both subtractions and selecting one. */
KERNEL long subtracting_divisor(long x, long y)
{
    while (x != y) {
        if (x > y) {
            __asm__ volatile("" : "+r"(x));
            x -= y;
        } else {
            __asm__ volatile("" : "+r"(y));
            y -= x;
        }
    }
    return x;
}

/* The accumulator only decides a branch, but it is all that the modulator computes. */
KERNEL void modulate(long level, long n, long *pulses)
{
    long sum = 0;
    for (long i = 0; i < n; i++) {
        sum += level;
        if (sum >= 1000) {
            sum -= 1000;
            pulses[i] = 1;
        }
    }
}

/* The phase decides a branch too, but keeps in step with the loop. */
KERNEL void mark_from(long phase, long step, long n, long *marks)
{
    for (long i = 0; i < n; i++, phase += step)
        if (phase >= 100)
            marks[i] = 1;
}

/* The row advances only in some turns, but it is still a position. */
KERNEL void mark_inner_rows(long width, long n, long *marks)
{
    for (long i = 0, x = 0, y = 0; i < n; i++) {
        if (y > 0 && y < width - 1)
            marks[i] = 1;
        if (++x == width) {
            x = 0;
            y++;
            __asm__ volatile("");
        }
    }
}

/* The last chunk's size is computed from the counter. */
KERNEL void mark_chunks(long size, long n, long *marks)
{
    for (long done = 0; done < n;) {
        long chunk = n - done;
        if (chunk > size) {
            chunk = size;
            __asm__ volatile("");
        }
        *(volatile long *)marks = 1;
        done += chunk;
    }
}

long a[N * N], b[N * N], product[N * N], starts[N + 1], columns[N * 3];

int main(int argc, char **argv)
{
    const long n = N + 1 - argc;
    for (long i = 0; i <= N; i++)
        starts[i] = 3 * i;
    for (long i = 0; i < 3 * N; i++)
        columns[i] = i % N;
    integer_product(a, b, product, n);
    sparse_product(&(struct matrix){n, starts, columns, a}, b, product);
    histogram((unsigned long *)columns, n, product, (unsigned long)n);
    modulate(10 * n + 10, n, product);
    mark_from(argc, n, n, product);
    mark_inner_rows(n / 4, n, product);
    mark_chunks(n / 4 + 1, n, product);
    if (subtracting_divisor(1070 + argc, 461 + argc) != 21)
        return 1;
    if (smallest_factor(28 + argc, 1 + argc) != 29 || first_beyond(n, n + 1, n << 40, n) != -1)
        return 1;
    return largest(columns, n) + divisor(1070 + argc, 461 + argc) != N - 1 + 21;
}
