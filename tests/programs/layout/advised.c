/* Structs whose advice depends on more than their counts. Each kernel_ function works on one. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "third_party/theirs.h"

#define KERNEL __attribute__((noinline))
enum { N = 300 };

struct value {
    long tag;
    union {
        long whole;
        double real;
        void *pointer;
        struct {
            int low, high;
        } halves;
        unsigned char bytes[8];
    } as;
} values[N];

KERNEL long kernel_union(const volatile struct value *all)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += all[i].as.whole + (i % 10 ? 0 : all[i].tag);
    return sum;
}

/* Each thread writes one member. */
volatile struct queue {
    long head;
    char gap[120];
    long tail;
} queue;

/* One thread writes what the other does not read. */
volatile struct meter {
    long count;
    char gap[120];
    long limit;
} meter;

/* Each thread writes one element. */
volatile struct counter {
    long count;
    char gap[56];
} counters[2];

/* Each thread writes one half of the array. */
volatile struct cell {
    long a;
    char gap[112];
    long b;
} cells[2 * N];

/* The same as a queue, but on the first thread's stack. */
struct local {
    long head;
    char gap[120];
    long tail, count;
};

/* The threads only read this, but kernel_fill() writes it before they start. */
volatile struct setting {
    long a;
    char gap[112];
    long b;
} settings[N];

/* kernel_fill() writes this too, and then again while the other thread reads it. */
volatile struct refilled {
    long a;
    char gap[112];
    long b;
} refilled;

KERNEL void kernel_fill(int count)
{
    for (int i = 0; i < count; i++)
        settings[i].a = settings[i].b = i;
    refilled.a = 1;
}

/* A pointer to `owner` would take as much room as `owner` does. */
struct link {
    struct link *next;
    long value;
    void *owner;
};

KERNEL long kernel_links(const volatile struct link *link, const volatile struct theirs *theirs)
{
    long sum = 0;
    for (; link; link = link->next)
        sum += link->value + theirs->a + theirs->b;
    return sum;
}

KERNEL struct link *make_links(void)
{
    struct link *first = NULL;
    for (int i = 0; i < N; i++) {
        struct link *link = malloc(sizeof *link);
        *link = (struct link){first};
        first = link;
    }
    return first;
}

KERNEL void *kernel_thread(void *which)
{
    const int id = which != NULL;
    if (which)
        ((volatile struct local *)which)->tail = 1;
    for (int i = 0; i < N; i++) {
        if (id) {
            queue.head = i;
            meter.count = i;
        } else {
            queue.tail = meter.limit;
        }
        counters[id].count = i;
        cells[id * N + i].a =
            cells[id * N + i].b + settings[i].a + settings[i].b + refilled.a + refilled.b;
    }
    return NULL;
}

KERNEL void kernel_local(volatile struct local *local)
{
    local->head = local->count;
}

KERNEL long kernel_library(const volatile FILE *file)
{
    return file->_flags + file->_mode;
}

struct header {
    struct header *next;
    int kind;
};

struct object {
    struct header *next;
    int kind;
    long first;
    char gap[200];
    long second;
};

struct header *objects;

KERNEL long kernel_header(void)
{
    long sum = ((volatile struct header *)objects)->kind;
    const volatile struct object *object = (struct object *)objects;
    for (int i = 0; i < N; i++)
        sum += object->first + object->second;
    return sum;
}

KERNEL void make_object(void)
{
    struct object *object = calloc(1, sizeof *object);
    objects = (struct header *)object;
}

FILE unopened;
struct theirs theirs;

int main(void)
{
    pthread_t thread;
    struct local local = {0};
    kernel_fill(N);
    pthread_create(&thread, NULL, kernel_thread, &local);
    kernel_fill(0);
    kernel_local(&local);
    kernel_thread(NULL);
    pthread_join(thread, NULL);
    make_object();
    return (int)(kernel_union(values) + kernel_library(&unopened) + kernel_header() +
                 kernel_links(make_links(), &theirs));
}
