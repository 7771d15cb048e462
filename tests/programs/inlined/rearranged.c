/* Kernels k_* whose calls compilers merge, or whose host loops they hide. Each must have the calls
 * that it has with -DCALLED, or else a note. */
#include "kernels.h"

volatile int size = 12;
double x[100], z[100];
unsigned long state;

/* At -O3 GCC gives the branch of the host's loop a line in this kernel. */
KERNEL void k_row(int row)
{
    for (int i = 0; i < 4; i++)
        z[4 * row + i] += x[i];
}

HOST h_row(void)
{
    int row = 0;
    const int n = size * 2 + 1;
    do
        k_row(row);
    while (++row < n);
}

/* The host's counter becomes the kernel's, and the last call does nothing. */
KERNEL void k_triangle(int n)
{
    while (n--)
        z[n] = z[n] * 0.75;
}

HOST h_triangle(void)
{
    int n = size;
    while (n--)
        k_triangle(n);
}

/* The host's loop is vectorised, and then unrolled completely. */
KERNEL void k_square(int i)
{
    z[i] = x[i] * x[i] + 1;
}

HOST h_square(void)
{
    for (int i = 0; i < 25; i++)
        k_square(i);
}

/* Clang unrolls the host's loop, and some calls do no arithmetic. */
KERNEL void k_large(int i)
{
    if (x[i] > 6)
        z[i] = x[i] * 3;
}

HOST h_large(void)
{
    for (int i = 0, n = size; i < n; i++)
        k_large(i);
}

/* Clang does several calls with one multiplication. */
KERNEL void k_random(void)
{
    state = state * 6364136223846793005u + 1;
}

HOST h_random(void)
{
    for (int i = 0, n = size; i < n; i++)
        k_random();
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        x[i] = z[i] = i;
    h_row();
    h_triangle();
    h_square();
    h_large();
    h_random();
    return 0;
}
