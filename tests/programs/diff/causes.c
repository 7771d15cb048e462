/* Pairs of functions that do alike work, of which the second is slower for one well-known reason.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
#define PAIR(name, result, parameters, body)                                                       \
    KERNEL result name##_fast parameters body KERNEL result name##_slow parameters body

enum { TURNS = 1 << 15, LINE = 64, PAGE = 4096, PAGES = 4096 };

static volatile double sink;
static uint64_t cell;
static _Alignas(2 * LINE) long counters[32];
static pthread_barrier_t start;
static uint8_t bytes[TURNS];

KERNEL double chain_fast(double step)
{
    double a = 1, b = 2, c = 3, d = 4;
    for (int i = 0; i < TURNS; i++)
        a /= step, b /= step, c /= step, d /= step;
    return a + b + c + d;
}

KERNEL double chain_slow(double step)
{
    double a = 1;
    for (int i = 0; i < TURNS; i++)
        a /= step, a /= step, a /= step, a /= step;
    return a;
}

KERNEL void forward_fast(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("movzbl %0, %%eax; movq %%rax, %0" : "+m"(cell) : : "rax");
}

KERNEL void forward_slow(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("movq %0, %%rax; movb %%al, %0" : "+m"(cell) : : "rax");
}

KERNEL void lock_fast(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("addq $1, %0" : "+m"(counters[i % 8]));
}

KERNEL void lock_slow(void)
{
    for (int i = 0; i < TURNS; i++)
        __asm__ volatile("lock addq $1, %0" : "+m"(counters[i % 8]));
}

PAIR(branch, void, (int limit), {
    for (int i = 0; i < TURNS; i++)
        if (bytes[i] < limit)
            __asm__ volatile("nop");
})

PAIR(denormal, double, (double value, double factor), {
    for (int i = 0; i < TURNS; i++)
        value *= factor;
    return value;
})

PAIR(tlb, double, (void **node), {
    for (int i = 0; i < TURNS; i++)
        node = *node;
    return node == NULL;
})

PAIR(prefetch, double, (void **node), {
    for (int i = 0; i < TURNS; i++)
        node = *node;
    return node == NULL;
})

/* The load of the value has the miss, and the load of the link then hits. */
PAIR(list, double, (void *volatile *node), {
    uintptr_t sum = 0;
    for (int i = 0; i < TURNS; i++) {
        sum += (uintptr_t)node[1];
        node = node[0];
    }
    return sum == 1;
})

/* Neither load needs an earlier one of its own. */
PAIR(gather, double, (void **volatile *nodes), {
    uintptr_t sum = 0;
    for (int i = 0; i < TURNS; i++)
        sum += (uintptr_t)*nodes[i * (LINE / sizeof *nodes)];
    return sum == 1;
})

KERNEL void divide_fast(double factor)
{
    for (int i = 0; i < TURNS / 8; i++)
        __asm__ volatile(".rept 8; movapd %0, %%xmm7; mulsd %0, %%xmm7; .endr" ::"x"(factor)
                         : "xmm7");
}

KERNEL void divide_slow(double factor)
{
    for (int i = 0; i < TURNS / 8; i++)
        __asm__ volatile(".rept 8; movapd %0, %%xmm7; divsd %0, %%xmm7; .endr" ::"x"(factor)
                         : "xmm7");
}

/* Both wait for the same products. In the first, the counter's chain has more instructions. */
KERNEL void hidden_fast(double factor)
{
    double product = factor;
    long turn = 0;
    __asm__ volatile("1: mulsd %2, %0; inc %1; inc %1; cmp %3, %1; jne 1b"
                     : "+x"(product), "+r"(turn)
                     : "x"(factor), "i"(2 * TURNS));
}

KERNEL void hidden_slow(double factor)
{
    double product = factor;
    long turn = 0;
    __asm__ volatile("1: mulsd %2, %0; mulsd %2, %0; inc %1; cmp %3, %1; jne 1b"
                     : "+x"(product), "+r"(turn)
                     : "x"(factor), "i"(TURNS / 2));
}

/* The first of these to run has the array's first touches. */
PAIR(order, double, (const volatile char *array), {
    long sum = 0;
    for (int i = 0; i < TURNS; i++)
        sum += array[i * LINE];
    return sum == 1;
})

PAIR(share, void, (volatile long *counter), {
    for (int i = 0; i < TURNS; i++)
        ++*counter;
})

/* Links `count` nodes that lie `stride` bytes apart into a ring. */
static void **make_ring(size_t count, size_t stride, int shuffles)
{
    char *nodes = aligned_alloc(PAGE, count * stride);
    size_t *order = malloc(count * sizeof *order);
    for (size_t i = 0; i < count; i++) {
        const size_t other = shuffles ? (size_t)rand() % (i + 1) : i;
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        *(void **)(nodes + order[i] * stride) = nodes + order[(i + 1) % count] * stride;
    free(order);
    return (void **)nodes;
}

static void *share(void *is_second)
{
    pthread_barrier_wait(&start);
    share_fast(&counters[is_second ? 16 : 0]);
    pthread_barrier_wait(&start);
    share_slow(&counters[is_second ? 9 : 8]);
    return NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < TURNS; i++)
        bytes[i] = (uint8_t)rand();
    sink = chain_fast(argc) + chain_slow(argc);
    forward_fast();
    forward_slow();
    lock_fast();
    lock_slow();
    branch_fast(256 * argc);
    branch_slow(128 * argc);
    sink = denormal_fast(argc, argc) + denormal_slow(1e-310 * argc, argc);
    sink = tlb_fast(make_ring(PAGES, LINE, 1)) + tlb_slow(make_ring(PAGES, PAGE + LINE, 1));
    sink = prefetch_fast(make_ring(TURNS, LINE, 0)) + prefetch_slow(make_ring(TURNS, LINE, 1));
    sink = list_fast(make_ring(TURNS, LINE, 0)) + list_slow(make_ring(TURNS, LINE, 1));
    sink = gather_fast((void ***)make_ring(TURNS, LINE, 0)) +
           gather_slow((void ***)make_ring(TURNS, LINE, 1));
    divide_fast(argc);
    divide_slow(argc);
    hidden_fast(argc);
    hidden_slow(argc);
    const char *array = calloc(TURNS, LINE);
    sink = order_slow(array);
    sink = order_fast(array);

    pthread_t thread;
    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&thread, NULL, share, argv);
    share(NULL);
    return pthread_join(thread, NULL);
}
