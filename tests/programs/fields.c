/* Structs in every kind of place, accessed as often as the source says: usage is `fields N`, with N
 * a multiple of NODES. The barriers keep an optimiser from leaving accesses out. */
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define BARRIER() __asm__ volatile("" ::: "memory")
#define REPEAT(n) for (long round = 0; round < (n); round++, ({ BARRIER(); }))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { NODES = 10 };

struct point {
    int x, y;
};

struct node {
    struct node *next;
    long key;
    struct point at;
    char cold[40];
};

typedef struct {
    double mass;
    float speed;
    int id;
} Particle;

struct world {
    long count;
    Particle *particles;
};

struct packet {
    long length;
    struct point points[];
};

union value {
    long whole;
    struct {
        int low, high;
    } half;
};

struct flags {
    unsigned ready : 1, mode : 3;
    long apart;
    unsigned far : 8;
};

struct quad {
    int a, b, c, d;
    long after;
};

struct settings {
    long gain, unused, limit;
};

struct scratch {
    long first, second, third, fourth;
};

struct wide {
    long left, right;
} __attribute__((aligned(64)));

struct parcel {
    long to, from, weight, stamp;
};

struct secret {
    long code, uses;
};

struct shape {
    long kind;
};

struct circle {
    struct shape shape;
    long radius;
};

struct square {
    struct shape shape;
    long side;
};

union value value;
struct flags flags;
struct quad quads[4];
void *hidden[4];
long sink;

KERNEL void *allocate(size_t size)
{
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

KERNEL void walk_list(struct node *head, long n)
{
    REPEAT(n / NODES)
    {
        for (struct node *node = head; node; node = node->next) {
            sink += node->key;
            node->at.y = 1;
            BARRIER();
        }
    }
}

KERNEL void move_particles(struct world *world, long n)
{
    Particle *particles = world->particles;
    REPEAT(n)
    {
        particles[round].speed += (float)particles[round].mass;
    }
}

KERNEL void fill_packet(struct packet *packet, long n)
{
    REPEAT(n)
    {
        packet->points[round].x = 1;
        packet->length++;
    }
}

KERNEL void use_globals(long n)
{
    REPEAT(n)
    {
        value.half.high = 1;
        BARRIER();
        sink += flags.mode;
        BARRIER();
        __asm__ volatile("movups %%xmm0, %0" : "=m"(*(char(*)[16]) & quads[round & 3]));
    }
}

KERNEL void read_settings(const struct settings *settings, long n)
{
    REPEAT(n)
    {
        sink += settings->limit;
    }
}

/* Its last two arguments go on the stack, which moves the caller's stack pointer. */
KERNEL void scribble(long a, long b, long c, long d, long e, long f, struct scratch *scratch,
                     long n)
{
    REPEAT(n)
    {
        scratch->second = a + b + c + d + e + f;
    }
}

KERNEL void use_local(long n)
{
    struct scratch scratch;
    ESCAPE(&scratch);
    scribble(n, n + 1, n + 2, n + 3, n + 4, n + 5, &scratch, n);
    REPEAT(n)
    {
        scratch.fourth = round;
    }
    ESCAPE(&scratch);
}

KERNEL void use_aligned(long n)
{
    struct wide wide;
    ESCAPE(&wide);
    REPEAT(n)
    {
        wide.right = round;
    }
    ESCAPE(&wide);
}

KERNEL void weigh(struct parcel parcel, long n)
{
    ESCAPE(&parcel);
    REPEAT(n)
    {
        sink += parcel.weight;
    }
}

KERNEL void use_secret(struct secret *secret, long n)
{
    REPEAT(n)
    {
        secret->uses++;
    }
}

KERNEL void use_raw(long n)
{
    REPEAT(n)
    {
        __asm__ volatile("movq %%rax, 8(%0); movl 20(%0), %%eax"
                         :
                         : "r"(hidden[1])
                         : "rax", "memory");
    }
}

KERNEL void use_circle(struct circle *circle)
{
    circle->radius = 1;
}

KERNEL void use_square(struct square *square)
{
    square->side = 1;
}

KERNEL void use_shape(struct shape *shape)
{
    shape->kind = 1;
}

int main(int argc, char **argv)
{
    const long n = atol(argv[1]);
    struct node *head = NULL;
    for (int i = 0; i < NODES; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){head};
        head = node;
    }
    struct world *world = allocate(sizeof *world);
    world->particles = allocate(n * sizeof(Particle));
    struct packet *packet = allocate(sizeof *packet + n * sizeof(struct point));
    hidden[0] = allocate(16); /* secret */
    hidden[1] = allocate(32); /* raw */
    for (volatile int i = 2; i < 4; i++)
        hidden[i] = allocate(16); /* shapes */
    BARRIER();
    struct settings settings = {1, 2, 3};
    ESCAPE(&settings); /* Otherwise Clang makes it a constant with no name or type. */

    walk_list(head, n);
    move_particles(world, n);
    fill_packet(packet, n);
    use_globals(n);
    read_settings(&settings, n);
    use_local(n);
    use_aligned(n);
    weigh((struct parcel){n, n, n, n}, n);
    use_secret(hidden[argc - 2], n); /* no reading of the code can tell which block this is */
    use_raw(n);
    use_circle(hidden[2]);
    use_square(hidden[3]);
    use_shape(hidden[2]);
    use_shape(hidden[3]);
    return 0;
}
