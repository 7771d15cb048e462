/* Heap blocks whose sizes mislead about their contents: usage is `blocks N`. */
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
#define EACH(i, n) for (long i = 0; i < (n); i++, ({ __asm__ volatile("" ::: "memory"); }))

struct shifted {
    long a, b, c, d;
};
struct rounded {
    long a, b, c;
};
struct text {
    long length, room;
};
struct table {
    long count, spare;
};
struct row {
    long key, value;
};
struct large {
    long a, b, c, d;
};
struct small {
    int x, y;
};
struct early {
    long a, b;
};

KERNEL void *allocate_with_size(size_t size)
{
    size_t *block = malloc(size + 16); /* prefixed */
    *block = size;
    return block + 2;
}

static char *unused;

KERNEL void *carve(size_t size)
{
    unused += size;
    return unused - size;
}

KERNEL void kernel_shifted(struct shifted *items, long n)
{
    EACH(i, n)
    items[i].a = i;
}

KERNEL void kernel_rounded(struct rounded *items, long n)
{
    EACH(i, n)
    items[i].b = i;
}

KERNEL void kernel_text(struct text *text, long n)
{
    char *letters = (char *)(text + 1);
    text->length = n;
    EACH(i, n)
    letters[i] = 'a';
}

KERNEL void kernel_table(struct table *table, long n)
{
    table->count = n;
}

KERNEL void kernel_rows(struct row *rows, long n)
{
    EACH(i, n)
    rows[i].value = i;
}

KERNEL void kernel_early(struct early *items, long n)
{
    EACH(i, n)
    items[i].a = i;
}

struct record {
    long length;
    char text[];
};

KERNEL void kernel_record(struct record *record)
{
    ((volatile struct record *)record)->length = 8;
}

KERNEL void kernel_number(double *number)
{
    *(volatile double *)number = 1;
}

struct first {
    long a;
};
struct second {
    long b;
};
volatile long kept = 1;

KERNEL void kernel_touch(void *block)
{
    *(volatile long *)block = 1;
}

KERNEL void kernel_large(struct large *large)
{
    ((volatile struct large *)large)->b = 1;
}

KERNEL void kernel_small(struct small *small)
{
    ((volatile struct small *)small)->y = 1;
}

#ifdef __OPTIMIZE__
#define SPILL() __asm__ volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15", "memory")
#else
#define SPILL()
#endif

/* With no register to spare, `first` and `second` take turns in one slot of the frame. */
KERNEL void share_a_slot(void)
{
    struct first *first = malloc(sizeof *first);
    kernel_touch(first);
    SPILL();
    kept = (long)malloc(kept);
    kernel_touch(first);
    struct second *second = malloc(sizeof *second);
    kept = (long)malloc(kept);
    SPILL();
    kernel_touch(second);
}

int main(int argc, char **argv)
{
    const long n = atol(argv[1]);
    kernel_shifted(allocate_with_size(n * sizeof(struct shifted)), n);
    kernel_rounded(aligned_alloc(64, (n * sizeof(struct rounded) + 4095) / 4096 * 4096), n);
    kernel_text(malloc(sizeof(struct text) + 16 * n), 16 * n);

    struct table *table = malloc(sizeof *table + n * sizeof(struct row)); /* table */
    unused = (char *)table; /* Otherwise Clang drops the next call, whose store nothing reads. */
    kernel_table(table, n);
    kernel_rows((struct row *)(table + 1), n);

    unused = malloc(4096); /* arena */
    EACH(i, argc * 10)
    {
        kernel_large(carve(sizeof(struct large)));
        kernel_small(carve(sizeof(struct small)));
    }

    unused = malloc((n + 1) * sizeof(struct early)); /* late */
    kernel_early(carve(n * sizeof(struct early)), n);
    kernel_small(carve(sizeof(struct small)));
    unused = malloc(64); /* records */
    kernel_record(carve(16));
    kernel_record(carve(16));

    void *either = malloc(sizeof(struct small)); /* either */
    kernel_small(either);
    kernel_number(either);
    share_a_slot();
    return 0;
}
