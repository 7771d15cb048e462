/* A function that only has the name of the C library's. Build it with -fno-builtin. With -DCALLER
 * or -DCALLEE, the file has only that half. */
double exp(double x);

#ifndef CALLER
__attribute__((noinline)) double exp(double x)
{
    return x * x;
}
#endif

#ifndef CALLEE
volatile double value = 3;

__attribute__((noinline)) void kernel(void)
{
    value = exp(value);
}

int main(void)
{
    kernel();
    return 0;
}
#endif
