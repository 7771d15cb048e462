/* Loops whose iterations depend on each other, or only seem to. The trip counts are arguments, so
 * that no loop is unrolled completely. */
#define KERNEL __attribute__((noinline))

enum { SIZE = 600, TAPS = 4 };
float x[SIZE], y[SIZE], taps[TAPS], delays[TAPS + 1];
int numbers[SIZE];
volatile int size = SIZE;

KERNEL void independent(int n)
{
    for (int i = 0; i < n; i++)
        y[i] = (x[i] * x[i] + 1) / x[i];
}

KERNEL float serial_sum(int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] / y[i]; /* the serial sum */
    return sum;
}

KERNEL int integer_sum(int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += numbers[i];
    return sum;
}

KERNEL void two_back(int n, float divisor)
{
    for (int i = 2; i < n; i++)
        y[i] = y[i - 2] / divisor;
}

KERNEL void feedback(int n, float divisor)
{
    float decision = 1;
    for (int i = 0; i < n; i++) {
        const float error = x[i] - decision / divisor;
        y[i] = error;
        decision = error > 0 ? 3.0F : -5.0F;
    }
}

KERNEL int follow(int n, int at)
{
    for (int i = 0; i < n; i++)
        at = numbers[at];
    return at;
}

/* Each partial sum moves on by a tap with each sample, and so leaves after four. */
KERNEL void transposed(int n, int count)
{
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < count; k++)
            delays[k] = delays[k + 1] + taps[k] * x[i];
        y[i] = delays[0];
    }
}

int main(void)
{
    for (int i = 0; i < SIZE; i++) {
        x[i] = (float)(i * 7 % 11) - 4.5F;
        numbers[i] = (i + 7) % SIZE;
    }
    const float divisor = (float)size / (SIZE - 1);
    independent(size);
    const float sum = serial_sum(size) + (float)integer_sum(size);
    two_back(size, divisor);
    feedback(size, divisor);
    transposed(size, size / (SIZE / TAPS));
    return sum == 0 || follow(size, size - SIZE) != 0;
}
