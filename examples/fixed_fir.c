/* A fixed-point filter for the samples of a 12-bit converter. Its products need far fewer bits than
 * its types have.
 *
 *     stepcount --func filter --ranges --dataflow --model asic-45nm build/examples/fixed_fir
 */
#include <stdint.h>
#include <stdio.h>

enum { SAMPLES = 1000, TAPS = 5, FRACTION_BITS = 8 };

int32_t taps[TAPS] = {-20, 70, 120, 70, -20};
int32_t samples[SAMPLES], filtered[SAMPLES];

__attribute__((noinline)) void filter(void)
{
    for (int i = 0; i + TAPS <= SAMPLES; i++) {
        int32_t sum = 0;
        for (int k = 0; k < TAPS; k++)
            sum += taps[k] * samples[i + k];
        filtered[i] = sum >> FRACTION_BITS;
    }
}

int main(void)
{
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = i * 37 % 4096 - 2048;
    filter();
    printf("%d\n", filtered[SAMPLES / 2]);
    return 0;
}
