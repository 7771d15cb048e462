/* An optimiser gives variables that are never alive together one place in the frame. */
struct early {
    long first, second, rest[30];
};
struct late {
    long one, two, rest[6];
};

static __attribute__((noinline)) void keep(volatile void *variable)
{
    __asm__ volatile("" : : "r"(variable) : "memory");
}

static inline __attribute__((always_inline)) void use_early(int n)
{
    volatile struct early inlined;
    keep(&inlined);
    for (int i = 0; i < n; i++)
        inlined.second = i;
}

static __attribute__((noinline)) void fill(volatile long *number, int n)
{
    for (int i = 0; i < n; i++)
        *number = i;
}

__attribute__((noinline)) void kernel(int n)
{
    use_early(n);
    {
        long number;
        fill(&number, 4 * n);
    }
    {
        /* The debug information does not describe this array. */
        fill((long[8]){0}, 5 * n);
    }
    {
        volatile long numbers[16];
        keep(numbers);
        for (int i = 0; i < 2 * n; i++)
            numbers[1] = i;
    }
    volatile struct late outer;
    keep(&outer);
    for (int i = 0; i < 3 * n; i++)
        outer.one = i;
}

struct initialised {
    long one, rest[7];
};
struct in_one_line {
    long one, rest[7];
};

static inline __attribute__((always_inline)) long compute(int n)
{
    long result;
    fill(&result, n);
    return n;
}

__attribute__((noinline)) void kernel_initialiser(int n)
{
    struct initialised variable = {compute(6 * n)};
    keep(&variable);
}

__attribute__((noinline)) void kernel_line(int n)
{
    /* clang-format off */
    { long word; fill(&word, 7 * n); } { fill((long[8]){0}, 8 * n); } struct in_one_line variable;
    /* clang-format on */
    fill(&variable.one, 9 * n);
}

struct after_merge {
    long one, rest[7];
};
volatile int taken, not_taken;

/* Clang merges each pair of calls into one that has no line. */
__attribute__((noinline)) void kernel_merged(int n)
{
    {
#ifdef __clang__
        __attribute__((nodebug))
#endif
        long hidden[8];
        if (n > 50) {
            taken = 1;
            fill(hidden, 1000);
        } else {
            not_taken = 2;
            fill(hidden, 2000);
        }
    }
    struct after_merge variable;
    keep(&variable);
    if (taken) {
        taken = 3;
        fill(&variable.one, 300);
    } else {
        not_taken = 4;
        fill(&variable.one, 400);
    }
    taken = 5;
}

int main(int argc, char **argv)
{
    kernel(100 * argc);
    kernel_initialiser(100 * argc);
    kernel_line(100 * argc);
    kernel_merged(100 * argc);
    return 0;
}
