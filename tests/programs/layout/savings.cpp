// Structs that are walked in different ways. -DREORDERED and -DSPLIT apply the advice to them all.
#include <algorithm>
#include <list>
#include <random>

#define KERNEL extern "C" __attribute__((noinline))
enum { N = 1500, ROUNDS = 4 };

#if defined SPLIT
#define STRUCT(Name, gap, tail)                                                                    \
    struct Name {                                                                                  \
        volatile long a, b;                                                                        \
        char *rest[tail == 128]; /* Only a list's nodes need a pointer. */                         \
    }
#elif defined REORDERED
#define STRUCT(Name, gap, tail)                                                                    \
    struct Name {                                                                                  \
        volatile long a, b;                                                                        \
        char c[gap], d[tail];                                                                      \
    }
#else
#define STRUCT(Name, gap, tail)                                                                    \
    struct Name {                                                                                  \
        volatile long a;                                                                           \
        char c[gap];                                                                               \
        volatile long b;                                                                           \
        char d[tail];                                                                              \
    }
#endif

STRUCT(InOrder, 96, 88);
STRUCT(Small, 8, 16);
STRUCT(Shuffled, 128, 56);
STRUCT(TwoLoops, 128, 48);
STRUCT(Listed, 120, 128);

// The arrays are too large for D1 even after a split, except the last.
alignas(64) InOrder in_order[4 * N];
alignas(64) Shuffled shuffled[32 * N];
alignas(64) TwoLoops two_loops[2 * N];
alignas(64) Small small[N];
int order[2 * N];

KERNEL long kernel_large(std::list<Listed> &list)
{
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (auto &element : in_order)
            sum += element.a + element.b;
        for (int i : order)
            sum += shuffled[i].a + shuffled[i].b;
        for (auto &element : two_loops)
            sum += element.a;
        for (auto &element : two_loops)
            sum += element.b;
        for (auto &element : list)
            sum += element.a + element.b;
    }
    return sum;
}

// `seen` has under 5% of the accesses, but every visit uses it, so a split would save nothing.
struct visited {
    volatile long x, y, seen;
    char name[40];
};
alignas(64) visited all_visited[N];

// A better layout would save three misses, in a run that has 6,000.
struct rare {
    volatile long a;
    char gap[112];
    volatile long b;
};
alignas(64) rare all_rare[2];

KERNEL long kernel_visited()
{
    long sum = all_rare[0].a + all_rare[0].b + all_rare[1].a + all_rare[1].b;
    for (int round = 0; round < ROUNDS; round++) {
        for (auto &element : all_visited) {
            for (int i = 0; i < 12; i++)
                sum += element.x + element.y;
            sum += element.seen;
        }
    }
    return sum;
}

KERNEL long kernel_small()
{
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (auto &element : small)
            sum += element.a + element.b;
    return sum;
}

int main()
{
    std::list<Listed> list(1000);
    std::minstd_rand random;
    std::generate(order, order + 2 * N, [&] { return random() % (32 * N); });
    return kernel_visited() + kernel_small() + kernel_large(list);
}
