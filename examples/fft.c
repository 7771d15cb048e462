/* A radix-2 FFT of N complex points: N/2 log2(N) butterflies, each of 4 multiplications,
 * 3 additions and 3 subtractions.
 *
 *     stepcount --func fft build/examples/fft [N]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Real and imaginary parts in arrays of their own, as signal processors keep them. */
typedef struct {
    double *re, *im;
} Signal;

static void swap(double *values, size_t i, size_t j)
{
    const double kept = values[i];
    values[i] = values[j];
    values[j] = kept;
}

static void reverse_index_bits(Signal x, size_t n)
{
    for (size_t i = 1, j = 0; i < n; i++) {
        size_t bit = n / 2;
        for (; j & bit; bit /= 2)
            j ^= bit;
        j |= bit;
        if (i < j) {
            swap(x.re, i, j);
            swap(x.im, i, j);
        }
    }
}

/* In place. Element k of `twiddles` is exp(-2 pi i k / n). */
__attribute__((noinline)) void fft(Signal x, Signal twiddles, size_t n)
{
    reverse_index_bits(x, n);
    for (size_t half = 1, stride = n / 2; half < n; half *= 2, stride /= 2) {
        for (size_t start = 0; start < n; start += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                const size_t top = start + k;
                const size_t bottom = top + half;
                const double w_re = twiddles.re[k * stride];
                const double w_im = twiddles.im[k * stride];
                const double re = w_re * x.re[bottom] - w_im * x.im[bottom];
                const double im = w_re * x.im[bottom] + w_im * x.re[bottom];
                x.re[bottom] = x.re[top] - re;
                x.im[bottom] = x.im[top] - im;
                x.re[top] += re;
                x.im[top] += im;
            }
        }
    }
}

static Signal new_signal(size_t n)
{
    double *values = calloc(2 * n, sizeof *values);
    if (!values)
        abort();
    return (Signal){values, values + n};
}

int main(int argc, char **argv)
{
    const size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 128;
    if (n < 8 || n > 1 << 28 || (n & (n - 1))) {
        fputs("usage: fft [N], with N a power of two from 8 to 2^28\n", stderr);
        return 2;
    }
    const Signal x = new_signal(n);
    const Signal twiddles = new_signal(n / 2);
    const double step = 2 * M_PI / (double)n;
    for (size_t k = 0; k < n / 2; k++) {
        twiddles.re[k] = cos(step * (double)k);
        twiddles.im[k] = -sin(step * (double)k);
    }
    for (size_t k = 0; k < n; k++)
        x.re[k] = cos(3 * step * (double)k);

    fft(x, twiddles, n);

    printf("magnitude of bin 3: %g\n", hypot(x.re[3], x.im[3])); /* N/2 */
    free(twiddles.re);
    free(x.re);
    return 0;
}
