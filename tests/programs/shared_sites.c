/* Calls that allocate blocks of several types, and blocks that no pointer to their struct reaches.
 */
#include <stddef.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline))
#define LOAD(place) (sink = *(volatile __typeof__(place) *)&(place))

enum { N = 100 };

struct account {
    long balance, flags, audit, spare;
};
struct order {
    long price, amount;
};
#define HEADER long tag, mark
struct object {
    HEADER;
};
struct pair {
    HEADER, left, right;
};
struct string {
    HEADER, hash;
    char *outside; /* A short string has its characters here. */
};
struct record {
    long length;
    struct order orders[];
};
struct cell {
    long value;
};
struct job {
    unsigned char mode[4];
    double in[N], out[N];
};
struct plane {
    double x, y;
} origin;

volatile long sink;
volatile size_t sizes[] = {sizeof(struct account), sizeof(struct account), sizeof(struct order)};
void *mixed[3 * N], *alike[N];
struct object *objects[2 * N];

KERNEL void kernel_account(struct account *account)
{
    LOAD(account->balance);
}

KERNEL void kernel_order(struct order *order)
{
    LOAD(order->amount);
}

KERNEL void kernel_word(void *block, int index)
{
    LOAD(((long *)block)[index]);
}

KERNEL void kernel_object(struct object *object)
{
    LOAD(object->tag);
}

KERNEL void kernel_pair(struct pair *pair)
{
    LOAD(pair->left);
}

KERNEL void kernel_job(volatile unsigned char *mode, volatile double *in, volatile double *out)
{
    const double gain = mode[0];
    for (int i = 0; i < N; i++)
        out[i] = in[i] * gain;
}

KERNEL void kernel_numbers(volatile double *first, volatile double *second)
{
    *first = *second;
}

KERNEL void kernel_string(struct string *string)
{
    LOAD(string->hash);
    LOAD(*(char *)&string->outside);
}

KERNEL void kernel_record(struct record *record)
{
    LOAD(record->length);
}

/* The cells are followed by a tag for each. */
KERNEL void kernel_cells(struct cell *cells, unsigned char *tags)
{
    for (volatile int i = 0; i < 3; i++) {
        LOAD(cells[i].value);
        LOAD(tags[i]);
    }
}

int main(void)
{
    for (volatile int i = 0; i < 3 * N; i++)
        mixed[i] = calloc(1, sizes[i % 3]); /* mixed */
    for (int i = 0; i < 3 * N; i += 3) {
        kernel_account(mixed[i]);
        kernel_word(mixed[i], 3);
        kernel_word(mixed[i + 1], 1);
        kernel_order(mixed[i + 2]);
    }
    for (volatile int i = 0; i < N; i++) {
        alike[i] = calloc(1, sizes[2]); /* alike */
        kernel_word(alike[i], 0);
        kernel_order(alike[i]);
    }
    for (volatile int i = 0; i < 2 * N; i++) {
        objects[i] = calloc(1, sizes[0]); /* objects */
        kernel_object(objects[i]);
        if (i % 2)
            kernel_pair((struct pair *)objects[i]);
        else
            kernel_word(objects[i], 3);
    }
    void *raw = calloc(1, sizeof(struct job)); /* job */
    kernel_job(raw, ((struct job *)raw)->in, ((struct job *)raw)->out);
    void *numbers = calloc(2, sizeof(double)); /* numbers */
    kernel_numbers(numbers, (double *)numbers + 1);
    objects[0] = calloc(1, offsetof(struct string, outside) + 1);
    kernel_object(objects[0]);
    kernel_string((struct string *)objects[0]);
    mixed[0] = calloc(1, sizeof(struct record) + sizeof(struct object));
    kernel_record(mixed[0]);
    kernel_object((struct object *)((struct record *)mixed[0])->orders);
    mixed[0] = calloc(3, sizeof(struct cell) + 1);
    kernel_cells(mixed[0], (unsigned char *)((struct cell *)mixed[0] + 3));
    return 0;
}
