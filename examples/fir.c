/* A 64-tap FIR filter: 64 multiplications and 64 additions for each output sample.
 *
 *     stepcount --func fir build/examples/fir [SAMPLES]
 */
#include <stdio.h>
#include <stdlib.h>

enum { TAPS = 64 };

__attribute__((noinline)) void fir(const float *taps, const float *in, float *out, size_t samples)
{
    for (size_t n = 0; n < samples; n++) {
        float sum = 0;
        for (size_t k = 0; k < TAPS; k++)
            sum += taps[k] * in[n + k];
        out[n] = sum;
    }
}

int main(int argc, char **argv)
{
    const size_t samples = argc > 1 ? strtoul(argv[1], NULL, 10) : 32;
    float *taps = malloc(TAPS * sizeof *taps);
    float *in = malloc((samples + TAPS) * sizeof *in);
    float *out = calloc(samples + 1, sizeof *out);
    if (!taps || !in || !out)
        abort();
    for (size_t k = 0; k < TAPS; k++)
        taps[k] = 1.0F / TAPS;
    for (size_t n = 0; n < samples + TAPS; n++)
        in[n] = (float)(n % 16);

    fir(taps, in, out, samples);

    printf("first output: %g\n", out[0]);
    free(out);
    free(in);
    free(taps);
    return 0;
}
