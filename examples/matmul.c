/* The product of two N x N matrices: N^3 multiplications and N^3 additions.
 *
 *     stepcount --func matmul build/examples/matmul [N]
 */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void matmul(const double *a, const double *b, double *product, size_t n)
{
    for (size_t row = 0; row < n; row++) {
        for (size_t column = 0; column < n; column++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            product[row * n + column] = sum;
        }
    }
}

int main(int argc, char **argv)
{
    const size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 12;
    if (n == 0 || n > 10000) {
        fputs("usage: matmul [N], with N from 1 to 10000\n", stderr);
        return 2;
    }
    double *a = calloc(n * n, sizeof *a);
    double *b = calloc(n * n, sizeof *b);
    double *product = calloc(n * n, sizeof *product);
    if (!a || !b || !product)
        abort();
    for (size_t i = 0; i < n * n; i++) {
        a[i] = (double)(i % n + 1);
        b[i] = 2;
    }

    matmul(a, b, product, n);

    printf("first element: %g\n", product[0]); /* 2 (1 + ... + N) */
    free(product);
    free(b);
    free(a);
    return 0;
}
