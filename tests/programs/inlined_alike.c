/* Nine calls of an inlined function, each with one load and two stores. */
static volatile unsigned input, output, calls = 9;

static inline __attribute__((always_inline)) void scale(void)
{
    output = input * 3 + 1;
    output = 0;
}

int main(void)
{
    for (unsigned i = 0; i < calls; i++)
        scale();
    return 0;
}
