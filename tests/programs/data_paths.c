/* Kernels whose data paths can be read off the source, and that compilers spell in many ways. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
enum { N = 256, ROWS = 16, LONG = 3000000 };

int16_t a16[N], b16[N], c16[N];
int8_t a8[N], b8[N];
uint8_t u8[N], v8[N], w8[N];
int32_t a32[N], b32[N], c32[N], starts[ROWS + 1];
int64_t a64[N], b64[N], c64[N];
float x[N], y[N], z[N];

KERNEL void widening_product(void)
{
    for (int i = 0; i < N; i++)
        c32[i] = a16[i] * b16[i];
}

KERNEL int dot16(void)
{
    int sum = 0;
    for (int i = 0; i < N; i++)
        sum += a16[i] * b16[i];
    return sum;
}

KERNEL int dot8(void)
{
    int sum = 0;
    for (int i = 0; i < N; i++)
        sum += a8[i] * b8[i];
    return sum;
}

KERNEL void high_product(void)
{
    for (int i = 0; i < N; i++)
        c16[i] = (int16_t)(a16[i] * b16[i] >> 16);
}

KERNEL void scaled_product(void)
{
    for (int i = 0; i < N; i++)
        c32[i] = (int32_t)((int64_t)a32[i] * b32[i] >> 12);
}

KERNEL void long_product(void)
{
    for (int i = 0; i < N; i++)
        c64[i] = a64[i] * b64[i];
}

KERNEL void byte_mixture(void)
{
    for (int i = 0; i < N; i++)
        w8[i] = (uint8_t)((u8[i] * v8[i]) ^ u8[i]);
}

KERNEL void distances(void)
{
    for (int i = 0; i < N; i++)
        c32[i] = __builtin_abs(a32[i] - b32[i]);
}

KERNEL void rotations(void)
{
    for (int i = 0; i < N; i++)
        c32[i] = (int32_t)((uint32_t)a32[i] << 7 | (uint32_t)a32[i] >> 25);
}

/* A quarter of the elements are positive. */
KERNEL void either(void)
{
    for (int i = 0; i < N; i++)
        c32[i] = a32[i] > 0 ? a32[i] * b32[i] : a32[i] ^ b32[i];
}

KERNEL void complex_products(void)
{
    for (int i = 0; i < N; i += 2) {
        y[i] = x[i] * z[i] - x[i + 1] * z[i + 1];
        y[i + 1] = x[i] * z[i + 1] + x[i + 1] * z[i];
    }
}

KERNEL void roots(void)
{
    for (int i = 0; i < N; i++)
        y[i] = sqrtf(fabsf(x[i]));
}

/* The rows' bounds are loaded, and still only control the loop. */
KERNEL void ragged_sums(void)
{
    for (int row = 0; row < ROWS; row++) {
        float sum = 1;
        for (int i = starts[row]; i < starts[row + 1]; i++)
            sum += x[u8[i]];
        y[row] = sum;
    }
}

KERNEL unsigned euclid(unsigned a, unsigned b)
{
    while (a != b) {
        if (a > b)
            a -= b;
        else
            b -= a;
    }
    return a;
}

KERNEL void modulator(int level)
{
    int sum = 0;
    for (int i = 0; i < N; i++) {
        sum += level;
        if (sum >= 65536) {
            sum -= 65536;
            w8[i] = 1;
        }
    }
}

KERNEL float largest(void)
{
    float most = x[0];
    for (int i = 1; i < N; i++)
        if (x[i] > most)
            most = x[i];
    return most;
}

/* No input reaches the limit. */
KERNEL void limited(float gain)
{
    float state = 0;
    for (int i = 0; i < N; i++) {
        state = gain * state + x[i];
        if (state > 1e9F)
            state = 1e9F;
        y[i] = state;
    }
}

/* Each element takes a branch, and depends on no other. */
KERNEL void piecewise(void)
{
    for (int i = 0; i < N; i++) {
        if (x[i] > 0)
            y[i] = x[i] * 2.5F;
        else
            y[i] = x[i] + z[i];
    }
}

/* Which element is loaded next depends on the last comparison. */
KERNEL void merge(void)
{
    for (int i = 0, j = 0; i + j < N / 2;) {
        if (a16[i] <= b16[j]) {
            c16[i + j] = a16[i];
            i++;
        } else {
            c16[i + j] = b16[j];
            j++;
        }
    }
}

/* No element is that large. */
KERNEL int search(float limit)
{
    for (int i = 0; i < N; i++)
        if (x[i] * z[i] > limit)
            return i;
    return -1;
}

KERNEL void schmitt_trigger(int count)
{
    int is_on = 0;
    for (int i = 0; i < count; i++) {
        if (is_on) {
            if (z[i] * z[i] < 900)
                is_on = 0;
        } else if (z[i] * (float)b8[i] > 2000) {
            is_on = 1;
        }
        c32[i] = is_on;
    }
}

/* The index goes up and down, and never reaches its limits. */
KERNEL void adaptive_step(int count)
{
    int index = N / 2;
    for (int i = 0; i < count; i++) {
        if (z[i] > y[index]) {
            if (index < N - 1)
                index++;
        } else if (index > 0) {
            index--;
        }
        w8[i] = (uint8_t)index;
    }
}

KERNEL void debounce(int count)
{
    int run = 0;
    for (int i = 0; i < count; i++) {
        if (z[i] < 0)
            run++;
        else
            run = 0;
        if (run >= 3)
            w8[i] = 1;
    }
}

KERNEL void insertion_sort(int32_t *values, int count)
{
    for (int i = 1; i < count; i++) {
        const int32_t value = values[i];
        int k = i;
        for (; k && values[k - 1] > value; k--)
            values[k] = values[k - 1];
        values[k] = value;
    }
}

KERNEL void with_cleared_scratch(int count)
{
    volatile float *scratch = calloc(count, sizeof *scratch);
    for (int i = 0; i < count; i++)
        scratch[i] += z[i];
    scratch = realloc((void *)scratch, 1000 * count * sizeof *scratch);
    for (int i = 0; i < count; i++)
        y[i] = scratch[i] * z[i];
    free((void *)scratch);
}

KERNEL float one_pole(float state, float sample)
{
    return 0.7F * state + sample;
}

static inline float inlined_pole(float *state, float sample)
{
    *state = 0.6F * *state + sample;
    return *state;
}

KERNEL float stateless(float sample)
{
    return 0.8F * sample + 1;
}

KERNEL void read_sample(float *sample, int index)
{
    *sample = z[index];
}

KERNEL void filter_samples(int count)
{
    float state = 0, sample = 0;
    for (int i = 0; i < count; i++)
        y[i] = state = one_pole(state, z[i]);
    for (int i = 0; i < count; i++)
        y[i] = inlined_pole(&state, z[i]);
    for (int i = 0; i < count; i++) {
        read_sample(&sample, i);
        y[i] = sample = stateless(sample);
    }
}

KERNEL void hysteresis(int count)
{
    int is_on = 0;
    for (int i = 0; i < count; i++) {
        is_on = is_on ? x[i] > -20 : x[i] > 20;
        c32[i] = is_on;
    }
}

KERNEL void ramp(int count)
{
    for (int i = 0; i < count; i++)
        y[i] = x[i] * (float)i;
}

KERNEL void decimate(int count, int factor)
{
    for (int i = 0; i < count; i++)
        if (i % factor == 0)
            y[i] = x[i] * z[i];
}

KERNEL void alternate(int count)
{
    for (int i = 0; i < count; i++)
        y[i] = i & 1 ? x[i] * z[i] : x[i] + z[i];
}

KERNEL void with_scratch(int count)
{
    volatile float *scratch = malloc(count * sizeof *scratch);
    for (int i = 0; i < count; i++)
        scratch[i] = x[i] * z[i];
    for (int i = 0; i < count; i++)
        y[i] = scratch[count - 1 - i];
    free((void *)scratch);
}

KERNEL void look_up(void)
{
    for (int i = 0; i < N / 4; i++)
        y[i] = x[u8[i]] * z[i];
}

KERNEL void through_pointers(const float *from, float *to, float *total)
{
    for (int i = 0; i < N; i++) {
        to[i] = from[i] * from[i];
        *total += to[i];
    }
}

/* The second loop begins long after the graph has ended. */
KERNEL int two_phases(const int16_t *shorts, const int8_t *bytes, int32_t *restrict products)
{
    for (int i = 0; i < LONG; i++)
        products[i] = shorts[i] * shorts[i + 1];
    int sum = 0;
    for (int i = 0; i < LONG; i++)
        sum += bytes[i] * bytes[i + 1];
    return sum;
}

static inline float inlined_energy(const float *samples, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += samples[i] * samples[i];
    return sum;
}

volatile float sink;

int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++) {
        a8[i] = b8[i] = (int8_t)(u8[i] = v8[i] = (uint8_t)(i * 37));
        a16[i] = (int16_t)(5 * i);
        b16[i] = (int16_t)(3 * i + 1);
        a64[i] = b64[i] = b32[i] = i;
        x[i] = z[i] = (float)(a32[i] = i % 4 ? -i : i + 1);
        starts[i % (ROWS + 1)] = i % (ROWS + 1) * (i % (ROWS + 1) - 1) / 2;
    }
    widening_product();
    high_product();
    scaled_product();
    long_product();
    byte_mixture();
    distances();
    rotations();
    either();
    complex_products();
    roots();
    ragged_sums();
    modulator(16384 * argc);
    limited(0.5F * (float)argc);
    piecewise();
    merge();
    ramp(N * argc);
    decimate(N * argc, 4 * argc);
    with_scratch(N * argc);
    look_up();
    alternate(N * argc);
    hysteresis(N * argc);
    schmitt_trigger(N * argc);
    adaptive_step(N / 2 * argc);
    for (int i = 0; i < 2 * ROWS; i++)
        c32[i] = -i;
    insertion_sort(c32, 2 * ROWS * argc);
    with_cleared_scratch(N * argc);
    debounce(N * argc);
    filter_samples(N * argc);
    sink = inlined_energy(x, N * argc);
    sink = (float)search(1e9F * (float)argc);
    sink = largest() + (float)(dot16() + dot8()) + (float)euclid(1000U * argc + 3, 10U * argc);

    float *samples = calloc(N, sizeof *samples), squares[N], total = 0;
    through_pointers(samples, squares, &total);
    sink = total + squares[argc];
    free(samples);
    if (argc > 1) {
        int16_t *shorts = calloc(LONG + 1, sizeof *shorts);
        int8_t *bytes = calloc(LONG + 1, sizeof *bytes);
        int32_t *products = calloc(LONG, sizeof *products);
        sink = (float)two_phases(shorts, bytes, products) + (float)products[argc];
        free(shorts);
        free(bytes);
        free(products);
    }
    return 0;
}
