/* Table look-ups, reduction of a huge argument, x87 code and the error paths that set errno. */
#include <math.h>
#include <stdio.h>

static volatile double inputs[] = {0.7, -3.25, 1e22};

__attribute__((noinline)) double work(void)
{
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        const double x = inputs[i];
        sum += sin(x) + atan2(x, 2) + fmod(x, 0.3) + cbrt(x) / x + tanhf((float)x);
        sum += isnan(log(x)) + isinf(exp(x)) + pow(fabs(x), -0.4) + (double)cosl(1 / x);
    }
    return sum;
}

int main(void)
{
    printf("%a\n", work());
    return 0;
}
